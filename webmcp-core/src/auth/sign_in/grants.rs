//! The app's own access to its users' grants.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde::{Deserialize, Serialize};

use super::approval::remove_approvals;
use super::audit::{Event, RevocationReason, Subject};
use super::client::{document_host, return_address};
use super::records::{Records, Stored, decode, now, peek};
use super::store::{Endpoints, Record, Store};
use super::stored_grant::StoredGrant;
use crate::http::tenant::Tenant;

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
pub struct Grants {
    records: Records,
    endpoints: Endpoints,
}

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
}

impl StoredGrant {
    pub(super) fn to_grant(&self) -> Grant {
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
        }
    }

    pub(super) fn subject(&self) -> Subject<'_> {
        Subject::new(&self.user, Some(&self.id), &self.authorization)
    }
}

/// The MCP endpoint that a grant is for. It can be read from a grant of any format.
#[derive(Deserialize)]
struct Audience {
    resource: String,
    #[serde(default)]
    tenant: Tenant,
}

impl Audience {
    fn of(record: &Record) -> Option<Self> {
        #[derive(Deserialize)]
        struct AnyGrant {
            authorization: Audience,
        }
        peek::<AnyGrant>(record).map(|grant| grant.authorization)
    }

    /// Returns the endpoint's URL with its parameters left open, or `None` if it is not one of
    /// `endpoints`. An empty set stands for any endpoint.
    fn endpoint_among(&self, endpoints: &BTreeSet<String>) -> Option<String> {
        if endpoints.is_empty() {
            return Some(self.tenant.unfill(&self.resource));
        }
        endpoints
            .iter()
            .find(|url| self.tenant.fill(url) == self.resource)
            .cloned()
    }
}

impl Grants {
    /// Creates a handle on your app's grants. Pass a clone of the store that its `SignIn` has, so
    /// that the handle leaves out the grants of any other app in the same database.
    pub fn new(store: impl Store) -> Self {
        Self {
            endpoints: store.endpoints(),
            records: Records::new(store),
        }
    }

    /// Names the app by the public URL of its MCP endpoint, such as `https://notes.example/mcp` or
    /// `https://notes.example/{org}/mcp`.
    ///
    /// Use this if several apps share the database, and this handle's store does not belong to
    /// exactly one of them, as in a maintenance program. Without it, each method fails for a user id
    /// that has grants in more than one of the apps.
    #[must_use]
    pub fn for_endpoint(self, url: &str) -> Self {
        Self::of_endpoint(self.records, url.trim().trim_end_matches('/'))
    }

    pub(super) fn of_endpoint(records: Records, url: &str) -> Self {
        let endpoints = Endpoints::default();
        endpoints.add(url.to_owned());
        Self { records, endpoints }
    }

    /// Returns the user's grants, newest first.
    pub async fn list(&self, user: &str) -> io::Result<Vec<Grant>> {
        let records = self.records_of(user).await?;
        let mut stored = records
            .iter()
            .map(decode)
            .collect::<io::Result<Vec<StoredGrant>>>()?;
        stored.sort_by_key(|grant| std::cmp::Reverse(grant.created_at_ms));
        Ok(stored.iter().map(StoredGrant::to_grant).collect())
    }

    /// Revokes one of the user's grants. Returns false if the user has no grant with this id.
    pub async fn revoke(&self, user: &str, grant_id: &str) -> io::Result<bool> {
        let mut records = self.records_of(user).await?;
        records.retain(|record| id_of(record) == grant_id);
        self.revoke_records(user, &records).await
    }

    /// Revokes all of the user's grants, including any whose code has not been exchanged yet.
    pub async fn revoke_all(&self, user: &str) -> io::Result<()> {
        self.revoke_records(user, &self.records_of(user).await?)
            .await?;
        Ok(())
    }

    /// Revokes grants of any format. Returns true if this call has removed one.
    async fn revoke_records(&self, user: &str, records: &[Record]) -> io::Result<bool> {
        let mut has_removed = false;
        for record in records {
            let grant = decode::<StoredGrant>(record).ok();
            let subject = Subject {
                user,
                grant_id: Some(id_of(record)),
                tenant: &Audience::of(record)
                    .map(|audience| audience.tenant)
                    .unwrap_or_default(),
                authorization: grant.as_ref().map(|grant| &grant.authorization),
            };
            has_removed |= self
                .remove(id_of(record), &subject, RevocationReason::App)
                .await?;
        }
        remove_approvals(
            &self.records,
            user,
            &Vec::from_iter(records.iter().map(id_of)),
        )
        .await?;
        Ok(has_removed)
    }

    /// Ends a grant, together with its approvals.
    pub(super) async fn end(
        &self,
        grant: &StoredGrant,
        reason: RevocationReason,
    ) -> io::Result<()> {
        if self.remove(&grant.id, &grant.subject(), reason).await? {
            remove_approvals(&self.records, &grant.user, &[&grant.id]).await?;
        }
        Ok(())
    }

    async fn remove(
        &self,
        id: &str,
        subject: &Subject<'_>,
        reason: RevocationReason,
    ) -> io::Result<bool> {
        let is_removed = self.records.remove::<StoredGrant>(id).await?;
        if is_removed {
            Event::Revocation(reason).emit(subject);
        }
        Ok(is_removed)
    }

    /// Returns the user's grants in this app, without any that have a newer format.
    pub(super) async fn readable(&self, user: &str) -> io::Result<Vec<StoredGrant>> {
        let records = self.records_of(user).await?;
        Ok(records
            .iter()
            .filter_map(|record| decode(record).ok())
            .collect())
    }

    /// Returns the records of the user's grants in this app. A record that does not say which app
    /// it is for is included, so that a revocation never misses one.
    async fn records_of(&self, user: &str) -> io::Result<Vec<Record>> {
        let (endpoints, now) = (self.endpoints.urls(), now());
        let (mut records, mut apps) = (Vec::new(), BTreeSet::new());
        let keep_own = |record: &Record| {
            if record.expires_at <= now {
                return;
            }
            if let Some(audience) = Audience::of(record) {
                let Some(app) = audience.endpoint_among(&endpoints) else {
                    return;
                };
                apps.insert(app);
            }
            records.push(record.clone());
        };
        self.records.for_each::<StoredGrant>(user, keep_own).await?;
        if apps.len() > 1 {
            return Err(io::Error::other(format!(
                "this user id has grants in several apps ({}); name yours with `Grants::for_endpoint`",
                crate::error::quoted(apps)
            )));
        }
        Ok(records)
    }
}

fn id_of(record: &Record) -> &str {
    record
        .key
        .strip_prefix(StoredGrant::KEY_PREFIX)
        .unwrap_or(&record.key)
}
