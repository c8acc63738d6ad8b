//! The page on which a user sees and revokes their connected agents.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::form_token::{self, FormContent};
use super::{PageOutcome, invalid_request};
use crate::sign_in::account::Account;
use crate::sign_in::grants::{Grant, Grants};
use crate::sign_in::page::{AgentsPage, ErrorPage, Page};
use crate::sign_in::parameters::Parameters;
use crate::sign_in::server::AuthorizationServer;

#[derive(Serialize, Deserialize)]
struct AgentsForm;

impl FormContent for AgentsForm {
    const PURPOSE: &str = "agents";
}

pub(super) async fn show(
    server: &AuthorizationServer,
    account: &Account,
) -> Result<PageOutcome, ErrorPage> {
    let grants = grants_of(server, account).await?;
    let scopes: BTreeSet<_> = grants
        .iter()
        .flat_map(|grant| grant.scopes.clone())
        .collect();
    Ok(PageOutcome::Show(Page::Agents(AgentsPage {
        app: server.app_name.clone(),
        user: account.name.clone(),
        tenant: server.tenant.decoded(),
        scopes: server.describe(&Vec::from_iter(scopes)),
        grants,
        form_token: form_token::seal(server, account, &AgentsForm).await?,
    })))
}

pub(super) async fn submit(
    server: &AuthorizationServer,
    account: &Account,
    form: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let AgentsForm = form_token::open(server, account, form).await?;
    let grant_id = form.required("revoke").map_err(invalid_request)?;
    if grants_of(server, account)
        .await?
        .iter()
        .any(|grant| grant.id == grant_id)
    {
        Grants(server.records.clone())
            .revoke(&account.id, grant_id)
            .await?;
    }
    Ok(PageOutcome::Redirect(server.url_of("/agents")))
}

/// Returns the user's grants in this tenant. In another tenant, the same id may be another
/// person's.
async fn grants_of(server: &AuthorizationServer, account: &Account) -> std::io::Result<Vec<Grant>> {
    let mut grants = Grants(server.records.clone()).list(&account.id).await?;
    let tenant = server.tenant.decoded();
    grants.retain(|grant| grant.tenant == tenant);
    Ok(grants)
}
