//! The page on which a user allows or denies one call. Opening it changes nothing.

use serde::{Deserialize, Serialize};

use super::form_token::{self, FormContent};
use super::{PageOutcome, invalid_request};
use crate::sign_in::account::Account;
use crate::sign_in::approval::Approval;
use crate::sign_in::page::{ApprovalPage, ApprovalState, ErrorPage, Page};
use crate::sign_in::parameters::Parameters;
use crate::sign_in::records::{Loaded, now};
use crate::sign_in::secret::is_id;
use crate::sign_in::server::AuthorizationServer;

#[derive(Serialize, Deserialize)]
struct ApprovalForm {
    id: String,
    /// The same call can be made again, and an old form must not approve that.
    request_id: String,
}

impl FormContent for ApprovalForm {
    const PURPOSE: &str = "approval";
}

pub(super) async fn show(
    server: &AuthorizationServer,
    account: &Account,
    query: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let id = query.required("id").map_err(invalid_request)?;
    let approval = load(server, account, id).await?.value;
    let form = ApprovalForm {
        id: id.to_owned(),
        request_id: approval.request_id,
    };
    Ok(PageOutcome::Show(Page::Approval(ApprovalPage {
        app: server.app_name.clone(),
        user: account.name.clone(),
        tenant: server.tenant.decoded(),
        client: approval.client,
        tool: approval.tool,
        title: approval.title,
        question: approval.question,
        arguments: approval.arguments,
        state: approval.state,
        form_token: form_token::seal(server, account, &form).await?,
    })))
}

pub(super) async fn submit(
    server: &AuthorizationServer,
    account: &Account,
    form: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let ApprovalForm { id, request_id } = form_token::open(server, account, form).await?;
    let is_allowed = form.required("decision").map_err(invalid_request)? == "allow";
    let mut loaded = load(server, account, &id).await?;
    let approval = &mut loaded.value;
    if approval.request_id == request_id && approval.state == ApprovalState::Waiting {
        approval.state = if is_allowed {
            ApprovalState::Allowed
        } else {
            ApprovalState::Denied
        };
        approval.expires_at = now().saturating_add(approval.timeout);
        // If another request has decided first, the page shows that decision.
        server.records.save(&loaded).await?;
    }
    Ok(PageOutcome::Redirect(format!(
        "{}?id={id}",
        server.url_of("/approve")
    )))
}

async fn load(
    server: &AuthorizationServer,
    account: &Account,
    id: &str,
) -> Result<Loaded<Approval>, ErrorPage> {
    let loaded = if is_id(id) {
        server.records.load::<Approval>(id).await?
    } else {
        None
    };
    loaded.filter(|loaded| loaded.value.user == account.id && loaded.value.tenant == server.tenant).ok_or_else(|| {
        ErrorPage::new(404, "This link has expired, or is for another user. Ask the agent to make the call again.")
    })
}
