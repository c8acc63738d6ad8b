//! The page on which a user sees and revokes their connected agents.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::form_token::{self, FormContent};
use super::visitor::Visitor;
use super::{PageOutcome, invalid_request};
use crate::auth::sign_in::page_content::{AgentsPage, ErrorPage, Page};
use crate::auth::sign_in::parameters::Parameters;
use crate::auth::sign_in::server::AuthorizationServer;
use crate::call::event::SignInReason;

#[derive(Serialize, Deserialize)]
struct AgentsForm;

impl FormContent for AgentsForm {
    const PURPOSE: &str = "agents";
}

/// The outcome of a revocation. It is sealed into the page's address, so that a link cannot make the
/// page claim anything.
#[derive(Serialize, Deserialize)]
struct Revoked {
    /// This is `None` if the grant was gone already, as after a double click.
    client: Option<String>,
}

impl FormContent for Revoked {
    const PURPOSE: &str = "revoked";
}

pub(super) async fn show(
    server: &AuthorizationServer,
    visitor: &Visitor,
    query: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let mut grants = server.grants.list(&visitor.account.id).await?;
    // In another tenant, the same id may be another person's.
    let tenant = server.tenant.decoded();
    grants.retain(|grant| grant.tenant == tenant);
    let mut history = server.grants.history(&visitor.account.id).await?;
    history.retain(|write| write.tenant == tenant);
    let revoked = match query.all("revoked").next() {
        Some(token) => form_token::open_token(server, visitor, token).await.ok(),
        None => None,
    };
    let notice = revoked.map(|Revoked { client }| match client {
        Some(client) => format!("You have revoked {client}. It can no longer use your account."),
        None => "That agent has been revoked. It can no longer use your account.".to_owned(),
    });
    let scopes: BTreeSet<_> = grants
        .iter()
        .flat_map(|grant| grant.scopes.clone())
        .collect();
    Ok(PageOutcome::Show(Page::Agents(AgentsPage {
        app: server.app_name.clone(),
        user: visitor.account.name.clone(),
        tenant,
        notice,
        switch_user_url: visitor.switch_user_url.clone(),
        scopes: server.describe(&Vec::from_iter(scopes)),
        grants,
        history,
        form_token: form_token::seal(server, visitor, &AgentsForm).await?,
    })))
}

pub(super) async fn submit(
    server: &AuthorizationServer,
    visitor: &Visitor,
    form: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let AgentsForm = form_token::open(server, visitor, form).await?;
    let grant_id = form.required("revoke").map_err(invalid_request)?;
    let grants = server.grants.readable(&visitor.account.id).await?;
    let grant = grants
        .iter()
        .find(|grant| grant.id == grant_id && grant.authorization.tenant == server.tenant);
    match grant {
        Some(grant) => server.grants.end(grant, SignInReason::User).await?,
        // This fails if the grant is there but in a newer format, and so has not been revoked.
        None => drop(server.grants.list(&visitor.account.id).await?),
    }
    let client = grant.map(|grant| grant.authorization.client_name.clone());
    let revoked = form_token::seal(server, visitor, &Revoked { client }).await?;
    Ok(PageOutcome::Redirect(format!(
        "{}?revoked={revoked}",
        server.url_of("/agents")
    )))
}
