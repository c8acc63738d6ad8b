//! The app's own access to its users' grants.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;

use super::client::{document_host, return_address};
use super::grant::StoredGrant;
use super::records::Records;
use super::secret::is_id;
use super::store::Store;

/// Lists and revokes the agents that users have connected. Cloning it is cheap.
///
/// A revocation takes effect on the agent's next request, on every replica.
///
/// ```
/// # use webmcp_axum::sign_in::Grants;
/// async fn after_password_change(grants: &Grants, user_id: &str) -> std::io::Result<()> {
///     grants.revoke_all(user_id).await
/// }
/// ```
#[derive(Debug, Clone)]
pub struct Grants(pub(super) Records);

/// What a user has allowed one agent to do.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Grant {
    /// The id to pass to [`Grants::revoke`]. It is not a secret.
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
    /// The scopes that the user has granted.
    pub scopes: Vec<String>,
    /// The time of consent, in seconds since the Unix epoch.
    pub created_at: i64,
}

impl StoredGrant {
    pub(super) fn into_grant(self) -> Grant {
        let authorization = self.authorization;
        Grant {
            id: self.id,
            user: self.user,
            client: authorization.client_name,
            client_host: document_host(&authorization.client_id),
            return_host: return_address(&authorization.redirect_uri).host,
            tenant: authorization.tenant.decoded(),
            scopes: authorization.scopes,
            created_at: self.created_at,
        }
    }
}

impl Grants {
    /// Creates a handle on the grants in a store. Pass a clone of the store that `SignIn` has.
    pub fn new(store: impl Store) -> Self {
        Self(Records::new(store))
    }

    /// Returns the user's grants, newest first.
    pub async fn list(&self, user: &str) -> io::Result<Vec<Grant>> {
        let mut stored = self.0.list::<StoredGrant>(user).await?;
        stored.retain(StoredGrant::is_connected);
        stored.sort_by(|a, b| (b.created_at, &b.id).cmp(&(a.created_at, &a.id)));
        Ok(stored.into_iter().map(StoredGrant::into_grant).collect())
    }

    /// Revokes one of the user's grants. Returns false if the user has no grant with this id.
    pub async fn revoke(&self, user: &str, grant_id: &str) -> io::Result<bool> {
        if !is_id(grant_id) {
            return Ok(false);
        }
        match self.0.load::<StoredGrant>(grant_id).await? {
            Some(grant) if grant.value.user == user => self.0.remove(&grant.value).await,
            _ => Ok(false),
        }
    }

    /// Revokes all of the user's grants, including any whose code has not been exchanged yet.
    pub async fn revoke_all(&self, user: &str) -> io::Result<()> {
        for grant in self.0.list::<StoredGrant>(user).await? {
            self.0.remove(&grant).await?;
        }
        Ok(())
    }
}
