//! Records the answer to a consent form, so that one form makes one decision however often it is
//! sent.

use std::io;

use serde::{Deserialize, Serialize};

use super::form_token;
use crate::auth::sign_in::audit::{Event, RevocationReason, Subject};
use crate::auth::sign_in::quota::limit_codes;
use crate::auth::sign_in::records::{STORE_TIMEOUT, Stored, now, now_ms};
use crate::auth::sign_in::secret::{SecretKind, derive_id, derive_secret};
use crate::auth::sign_in::server::AuthorizationServer;
use crate::auth::sign_in::stored_grant::{Authorization, StoredGrant};

/// A consent form, as the user has sent it.
#[derive(Clone)]
pub(super) struct Answer {
    pub(super) seed: String,
    pub(super) user: String,
    pub(super) authorization: Authorization,
    pub(super) is_allowed: bool,
}

/// What has become of a form's first answer.
pub(super) enum Standing {
    /// The client has yet to exchange this code.
    Allowed {
        code: String,
    },
    Connected,
    Denied,
    /// The form made a grant, which has been revoked or has expired.
    Ended,
}

/// A form's first answer. It is kept for as long as the form can be sent, even if the grant ends.
#[derive(Serialize, Deserialize)]
struct Decision {
    grant_id: String,
    state: DecisionState,
    expires_at: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum DecisionState {
    /// The user has allowed the client, and the request that brought the answer is adding the grant.
    /// No other request ever adds it, so none can revive it.
    AddingGrant,
    Allowed,
    Denied,
}

impl Stored for Decision {
    const KEY_PREFIX: &str = "decision:";

    fn id(&self) -> &str {
        &self.grant_id
    }

    fn user(&self) -> &str {
        ""
    }

    fn expires_at(&self) -> i64 {
        self.expires_at
    }
}

impl Answer {
    fn grant_id(&self) -> String {
        derive_id(&self.seed, "grant id")
    }

    fn code(&self) -> String {
        SecretKind::Code.format(&self.grant_id(), &derive_secret(&self.seed, "code"))
    }
}

/// Records an answer unless its form has one, and returns how the form stands.
pub(super) async fn record(server: &AuthorizationServer, answer: Answer) -> io::Result<Standing> {
    // On a double click the browser abandons its first request, which must not stop halfway.
    let first = tokio::spawn(record_first(server.clone(), answer.clone()));
    match first.await.map_err(io::Error::other)?? {
        Some(standing) => Ok(standing),
        None => look_up(server, &answer).await,
    }
}

/// Returns `None` if the form has been answered before.
async fn record_first(server: AuthorizationServer, answer: Answer) -> io::Result<Option<Standing>> {
    let (records, grant_id, code) = (&server.records, answer.grant_id(), answer.code());
    let decision = Decision {
        grant_id: grant_id.clone(),
        state: if answer.is_allowed {
            DecisionState::AddingGrant
        } else {
            DecisionState::Denied
        },
        expires_at: now() + form_token::LIFETIME,
    };
    if !records.insert(&decision).await? {
        return Ok(None);
    }
    if !answer.is_allowed {
        Event::Denial { tool: None }.emit(&Subject::new(&answer.user, None, &answer.authorization));
        end_grants_of_request(&server, &answer).await?;
        return Ok(Some(Standing::Denied));
    }

    let grant = StoredGrant::new(grant_id, &code, answer.user, answer.authorization, now_ms());
    records.insert(&grant).await?;
    Event::Consent.emit(&grant.subject());
    if let Some(mut decision) = records.load::<Decision>(&grant.id).await? {
        decision.value.state = DecisionState::Allowed;
        records.save(&mut decision).await?;
    }
    limit_codes(&server, &grant.user).await?;
    Ok(Some(Standing::Allowed { code }))
}

/// Ends what the user has allowed on another form for the same authorization request. Going back in
/// the browser loads such a form, and its Deny tells the client that it has no access.
async fn end_grants_of_request(server: &AuthorizationServer, answer: &Answer) -> io::Result<()> {
    let denied = &answer.authorization;
    for grant in server.grants.readable(&answer.user).await? {
        let allowed = &grant.authorization;
        if (
            &allowed.resource,
            &allowed.client_id,
            &allowed.code_challenge,
        ) == (&denied.resource, &denied.client_id, &denied.code_challenge)
        {
            server.grants.end(&grant, RevocationReason::User).await?;
        }
    }
    Ok(())
}

/// Returns how a form stands that has been answered before.
async fn look_up(server: &AuthorizationServer, answer: &Answer) -> io::Result<Standing> {
    let (records, grant_id) = (&server.records, answer.grant_id());
    let is_unfinished = |decision: &Decision| decision.state == DecisionState::AddingGrant;
    let decision = records
        .load_when_finished(&grant_id, STORE_TIMEOUT, is_unfinished)
        .await?;
    if decision.is_some_and(|decision| decision.value.state == DecisionState::Denied) {
        return Ok(Standing::Denied);
    }
    let Some(mut loaded) = records.load::<StoredGrant>(&grant_id).await? else {
        return Ok(Standing::Ended);
    };
    let send_code_again = |grant: &mut StoredGrant| {
        if grant.is_connected() {
            return Standing::Connected;
        }
        grant.is_code_sent_twice |= answer.is_allowed;
        Standing::Allowed {
            code: answer.code(),
        }
    };
    Ok(records
        .update(&mut loaded, send_code_again)
        .await?
        .unwrap_or(Standing::Ended))
}
