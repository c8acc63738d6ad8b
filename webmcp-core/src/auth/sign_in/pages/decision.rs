//! Records the answer to a consent form, so that one form makes one decision however often it is
//! sent.

use std::io;

use serde::{Deserialize, Serialize};

use super::form_token;
use crate::auth::sign_in::audit::Subject;
use crate::auth::sign_in::quota::limit_codes;
use crate::auth::sign_in::records::{
    Loaded, Records, STORE_TIMEOUT, Stored, keeps_changing, now, now_ms, seconds,
};
use crate::auth::sign_in::secret::{SecretKind, derive_id, derive_secret};
use crate::auth::sign_in::server::AuthorizationServer;
use crate::auth::sign_in::stored_grant::{Authorization, StoredGrant};
use crate::call::event::{SignInKind, SignInReason};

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
#[derive(Clone, Serialize, Deserialize)]
struct Decision {
    grant_id: String,
    state: DecisionState,
    expires_at: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum DecisionState {
    /// The user has allowed the client, and the request that brought the answer is adding the grant.
    /// Nobody has its code yet. In no other state is the grant added, so no form can revive it.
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
    if !records.insert(&decision).await? && !replace_abandoned(records, decision).await? {
        return Ok(None);
    }
    if !answer.is_allowed {
        Subject::new(&answer.user, None, &answer.authorization).emit(
            SignInKind::Denial,
            None,
            &server.hooks,
        );
        end_grants_of_request(&server, &answer).await?;
        return Ok(Some(Standing::Denied));
    }

    let grant = StoredGrant::new(grant_id, &code, answer.user, answer.authorization, now_ms());
    records.insert(&grant).await?;
    let Some(mut decision) = records.load::<Decision>(&grant.id).await? else {
        return Ok(None);
    };
    let finish = |decision: &mut Decision| {
        let is_unfinished = decision.state == DecisionState::AddingGrant;
        if is_unfinished {
            decision.state = DecisionState::Allowed;
        }
        is_unfinished
    };
    if records.update(&mut decision, finish).await? != Some(true) {
        return Ok(None);
    }
    grant
        .subject()
        .emit(SignInKind::Consent, None, &server.hooks);
    limit_codes(&server, &grant.user).await?;
    Ok(Some(Standing::Allowed { code }))
}

/// Loads a form's decision, after waiting for any request that is still adding its grant.
async fn load_decision(records: &Records, grant_id: &str) -> io::Result<Option<Loaded<Decision>>> {
    let is_under_way = |decision: &Decision| {
        let started_at = decision.expires_at - form_token::LIFETIME;
        decision.state == DecisionState::AddingGrant && now() - started_at < seconds(STORE_TIMEOUT)
    };
    records
        .load_when_finished(grant_id, STORE_TIMEOUT, is_under_way)
        .await
}

/// Replaces a form's decision if the store has failed before its grant was added. Returns false for
/// any other decision.
async fn replace_abandoned(records: &Records, decision: Decision) -> io::Result<bool> {
    let earlier = load_decision(records, &decision.grant_id).await?;
    let Some(mut loaded) =
        earlier.filter(|earlier| earlier.value.state == DecisionState::AddingGrant)
    else {
        return Ok(false);
    };
    loaded.value = Decision {
        expires_at: now() + form_token::LIFETIME,
        ..decision
    };
    let is_replaced = records.save(&mut loaded).await?;
    if is_replaced {
        records
            .remove::<StoredGrant>(&loaded.value.grant_id)
            .await?;
    }
    Ok(is_replaced)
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
            server.grants.end(&grant, SignInReason::User).await?;
        }
    }
    Ok(())
}

/// Returns how a form stands that has been answered before.
async fn look_up(server: &AuthorizationServer, answer: &Answer) -> io::Result<Standing> {
    let (records, grant_id) = (&server.records, answer.grant_id());
    match load_decision(records, &grant_id)
        .await?
        .map(|loaded| loaded.value.state)
    {
        Some(DecisionState::Denied) => return Ok(Standing::Denied),
        Some(DecisionState::AddingGrant) => return Err(keeps_changing()),
        Some(DecisionState::Allowed) | None => {}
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
