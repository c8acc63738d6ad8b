//! The page on which a user allows or denies one call. Opening it changes nothing.

use serde::{Deserialize, Serialize};

use super::form_token::{self, FormContent};
use super::visitor::Visitor;
use super::{PageOutcome, invalid_request};
use crate::auth::sign_in::approval::{Approval, Argument, decide};
use crate::auth::sign_in::audit::Subject;
use crate::auth::sign_in::client::document_host;
use crate::auth::sign_in::page_content::{ApprovalPage, ErrorPage, Page};
use crate::auth::sign_in::parameters::Parameters;
use crate::auth::sign_in::records::Loaded;
use crate::auth::sign_in::secret::is_id;
use crate::auth::sign_in::server::AuthorizationServer;
use crate::auth::sign_in::stored_grant::StoredGrant;
use crate::auth::sign_in::visible::make_visible;
use crate::call::event::SignInKind;

#[derive(Serialize, Deserialize)]
struct ApprovalForm {
    id: String,
}

impl FormContent for ApprovalForm {
    const PURPOSE: &str = "approval";
}

pub(super) async fn show(
    server: &AuthorizationServer,
    visitor: &Visitor,
    query: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let id = query.required("id").map_err(invalid_request)?;
    let (
        Loaded {
            value: approval, ..
        },
        grant,
    ) = load(server, visitor, id).await?;
    let arguments = approval.arguments.iter().map(|argument| Argument {
        name: make_visible(&argument.name),
        json: make_visible(&argument.json),
    });
    Ok(PageOutcome::Show(Page::Approval(ApprovalPage {
        app: server.app_name.clone(),
        user: visitor.account.name.clone(),
        tenant: server.tenant.decoded(),
        client: make_visible(&grant.authorization.client_name),
        client_host: document_host(&grant.authorization.client_id),
        tool: approval.tool,
        title: approval.title,
        // The question quotes arguments. Its line breaks are the app's own.
        question: Vec::from_iter(approval.question.lines().map(make_visible)).join("\n"),
        arguments: arguments.collect(),
        state: approval.state,
        switch_user_url: visitor.switch_user_url.clone(),
        form_token: form_token::seal(server, visitor, &ApprovalForm { id: approval.id }).await?,
    })))
}

pub(super) async fn submit(
    server: &AuthorizationServer,
    visitor: &Visitor,
    form: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let ApprovalForm { id } = form_token::open(server, visitor, form).await?;
    let is_allowed = form.required("decision").map_err(invalid_request)? == "allow";
    let (mut loaded, grant) = load(server, visitor, &id).await?;
    if decide(&server.records, &mut loaded, is_allowed).await? {
        let kind = if is_allowed {
            SignInKind::Approval
        } else {
            SignInKind::Denial
        };
        Subject {
            tool: Some(&loaded.value.tool),
            ..grant.subject()
        }
        .emit(kind, None, &server.hooks);
    }
    // If this decision has come too late, the page says which one stands.
    Ok(PageOutcome::Redirect(format!(
        "{}?id={id}",
        server.url_of("/approve")
    )))
}

/// Loads an approval with its grant, if that is this user's grant for this resource.
async fn load(
    server: &AuthorizationServer,
    visitor: &Visitor,
    id: &str,
) -> Result<(Loaded<Approval>, StoredGrant), ErrorPage> {
    if is_id(id)
        && let Some(approval) = server.records.load::<Approval>(id).await?
        && approval.value.user == visitor.account.id
        && let Some(grant) = server
            .records
            .load::<StoredGrant>(&approval.value.grant_id)
            .await?
        && grant.value.authorization.resource == server.resource
    {
        return Ok((approval, grant.value));
    }
    Err(visitor.wrong_user(
        404,
        "This link is for another account, or has expired, or its agent has been revoked.",
    ))
}
