//! A grant as the app sees it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::auth::sign_in::audit::Subject;
use crate::auth::sign_in::client::{document_host, return_address};
use crate::auth::sign_in::stored_grant::StoredGrant;

/// What a user has allowed one agent to do.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Grant {
    /// The id to pass to [`Grants::revoke`](super::Grants::revoke). It is not a secret.
    pub id: String,
    /// The id of the user, as the `user` handler has given it to `Account::new`.
    #[serde(skip)]
    pub user: String,
    /// The name that the client gave itself. Escape it before you show it.
    pub client: String,
    /// The host that publishes the client's name. It is `None` for a client that registered itself.
    pub client_host: Option<String>,
    /// The host that the user was sent back to after consent.
    pub return_host: String,
    /// The parameters in the path of the MCP endpoint that the grant is for, such as `org`.
    pub tenant: BTreeMap<String, String>,
    /// The scopes that the user has granted. In `act_as`, these are the scopes of the agent's token,
    /// which may be fewer.
    pub scopes: Vec<String>,
    /// The time of consent, in seconds since the Unix epoch.
    pub created_at: i64,
    /// The time of the agent's last request, to within a minute, in seconds since the Unix epoch.
    /// It is `None` if no request has been recorded.
    pub last_used_at: Option<i64>,
    /// Whether the agent has finished signing in. It has five minutes after consent to do so.
    pub is_connected: bool,
    /// Whether the app has made this grant with `Grants::issue`. `client` is then the token's name.
    pub is_issued: bool,
    /// The time at which the grant ends unless it is refreshed, in seconds since the Unix epoch.
    pub expires_at: i64,
}

impl StoredGrant {
    pub(in crate::auth::sign_in) fn to_grant(&self) -> Grant {
        let authorization = &self.authorization;
        Grant {
            id: self.id.clone(),
            user: self.user.clone(),
            client: authorization.client_name.clone(),
            client_host: document_host(&authorization.client_id),
            return_host: return_address(&authorization.redirect_uri).host,
            tenant: authorization.tenant.decoded(),
            scopes: authorization.scopes.clone(),
            created_at: self.created_at_ms / 1000,
            last_used_at: self.last_used_at_ms.map(|time| time / 1000),
            is_connected: self.is_connected(),
            is_issued: self.is_issued,
            expires_at: self.expires_at,
        }
    }

    pub(in crate::auth::sign_in) fn subject(&self) -> Subject<'_> {
        Subject::new(&self.user, Some(&self.id), &self.authorization)
    }
}
