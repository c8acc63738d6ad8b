//! The app's own access to its users' grants.

mod filter;
mod grant;
mod issue;

use std::collections::BTreeMap;
use std::io;

use self::filter::{Audience, Filter};
pub use self::grant::Grant;
use super::approval::remove_approvals;
use super::audit::Subject;
use super::history::{self, RecordedWrite, StoredWrite};
use super::links::{self, StoredLink};
use super::records::{Records, Stored, decode};
use super::session::Session;
use super::store::{App, Endpoints, Record, Store};
use super::stored_grant::StoredGrant;
use crate::call::event::{SignInKind, SignInReason};

/// Lists, revokes and makes the grants of an app's users. Cloning it is cheap.
///
/// A revocation takes effect on the agent's next request, on every replica.
///
/// ```
/// # use webmcp_axum::sign_in::Grants;
/// async fn after_password_change(grants: &Grants, user_id: &str) -> std::io::Result<()> {
///     grants.revoke_all(user_id).await
/// }
///
/// async fn ban_client_in_acme(grants: &Grants) -> std::io::Result<usize> {
///     grants.clone().in_tenant("org", "acme").of_client("agent.example").revoke_everyone().await
/// }
/// ```
#[derive(Debug, Clone)]
pub struct Grants {
    records: Records,
    filter: Filter,
}

/// One page of the grants of all users.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GrantPage {
    /// Up to 256 grants, in no useful order.
    pub grants: Vec<Grant>,
    /// The value to pass to [`Grants::list_everyone`] for the next page. It is `None` on the last page.
    pub next: Option<String>,
}

impl Grants {
    /// Creates a handle on your app's grants. Pass a clone of the store that its `SignIn` has, so
    /// that the handle leaves out the grants of any other app in the same database.
    pub fn new(store: impl Store) -> Self {
        Self {
            filter: Filter {
                endpoints: store.endpoints(),
                tenant: BTreeMap::new(),
                client: None,
            },
            records: Records::new(store),
        }
    }

    /// Names the app by the public URL of its MCP endpoint, such as `https://notes.example/mcp` or
    /// `https://notes.example/{org}/mcp`.
    ///
    /// Use this if several apps share the database, and this handle's store does not belong to
    /// exactly one of them, as in a maintenance program. Without it, a method fails if it would have to guess the app.
    #[must_use]
    pub fn for_endpoint(mut self, url: &str) -> Self {
        let url = url.trim().trim_end_matches('/');
        let app = self.filter.endpoints.apps().remove(url).unwrap_or_default();
        self.filter.endpoints = Endpoints::default();
        self.filter.endpoints.add(url.to_owned(), app);
        self
    }

    /// Limits every method to the tenant that has this value for a parameter of the endpoint's path, such as `org`.
    #[must_use]
    pub fn in_tenant(mut self, parameter: impl Into<String>, value: impl Into<String>) -> Self {
        self.filter.tenant.insert(parameter.into(), value.into());
        self
    }

    /// Limits every method to the clients whose [`client_host`](Grant::client_host) or whose name is `client`.
    #[must_use]
    pub fn of_client(mut self, client: impl Into<String>) -> Self {
        self.filter.client = Some(client.into());
        self
    }

    pub(super) fn of_endpoint(records: Records, url: &str, app: App) -> Self {
        let endpoints = Endpoints::default();
        endpoints.add(url.to_owned(), app);
        Self {
            records,
            filter: Filter {
                endpoints,
                tenant: BTreeMap::new(),
                client: None,
            },
        }
    }

    /// Returns the user's grants, newest first.
    pub async fn list(&self, user: &str) -> io::Result<Vec<Grant>> {
        let mut stored = decode_all::<StoredGrant>(&self.records_of::<StoredGrant>(user).await?)?;
        stored.sort_by_key(|grant| std::cmp::Reverse(grant.created_at_ms));
        Ok(stored.iter().map(StoredGrant::to_grant).collect())
    }

    /// Returns one page of the grants of all users. Pass `None` for the first page.
    pub async fn list_everyone(&self, page: Option<&str>) -> io::Result<GrantPage> {
        self.filter.check_endpoint(&self.records).await?;
        let (records, next) = self.page_of_everyone(page.unwrap_or_default()).await?;
        let grants = decode_all::<StoredGrant>(&records)?;
        Ok(GrantPage {
            grants: grants.iter().map(StoredGrant::to_grant).collect(),
            next,
        })
    }

    /// Returns what the user's agents have changed in the last 30 days, newest first, including agents that have been
    /// revoked. Each grant has at most its last 100 writes.
    pub async fn history(&self, user: &str) -> io::Result<Vec<RecordedWrite>> {
        let mut writes = decode_all::<StoredWrite>(&self.records_of::<StoredWrite>(user).await?)?;
        writes.sort_by_key(|write| std::cmp::Reverse(write.at_us));
        Ok(writes.into_iter().map(RecordedWrite::from).collect())
    }

    /// Revokes one of the user's grants. Returns false if the user has no grant with this id.
    pub async fn revoke(&self, user: &str, grant_id: &str) -> io::Result<bool> {
        let mut records = self.records_of::<StoredGrant>(user).await?;
        records.retain(|record| StoredGrant::id_of(record) == grant_id);
        Ok(self.revoke_records(&records).await? > 0)
    }

    /// Revokes all of the user's grants, including any whose code has not been exchanged yet, and logs the user out of
    /// the pages of sign-in.
    pub async fn revoke_all(&self, user: &str) -> io::Result<()> {
        self.filter.check_endpoint(&self.records).await?;
        self.filter
            .warn_of_other_endpoints(&self.records.all_of::<StoredGrant>(user).await?);
        // The sessions go first, because each could make another grant.
        if self.filter.client.is_none() {
            self.records
                .remove_all(&self.records_of::<Session>(user).await?)
                .await?;
        }
        self.revoke_records(&self.records_of::<StoredGrant>(user).await?)
            .await?;
        Ok(())
    }

    /// Revokes the grants of all users, a page at a time, and returns their number.
    pub async fn revoke_everyone(&self) -> io::Result<usize> {
        self.filter.check_endpoint(&self.records).await?;
        let (mut count, mut next) = (0, Some(String::new()));
        while let Some(after) = next {
            let records;
            (records, next) = self.page_of_everyone(&after).await?;
            count += self.revoke_records(&records).await?;
        }
        Ok(count)
    }

    /// Revokes all of the user's grants, and removes all else that the store holds about the user, such as their history.
    pub async fn erase(&self, user: &str) -> io::Result<()> {
        if user.is_empty() {
            // The server's own records belong to the empty user.
            return Ok(());
        }
        let mut grants = self.records.all_of::<StoredGrant>(user).await?;
        self.filter.apply_even_to_expired(&mut grants)?;
        let grant_ids: Vec<_> = grants.iter().map(StoredGrant::id_of).collect();
        history::stop_recording(&self.records, &grant_ids).await?;
        self.revoke_all(user).await?;
        self.remove_pending(user, &grant_ids).await?;
        let mut rest = self.records.all_of::<StoredWrite>(user).await?;
        rest.extend(self.records.all_of::<Session>(user).await?);
        rest.extend(self.records.all_of::<StoredLink>(user).await?);
        self.filter.apply_even_to_expired(&mut rest)?;
        rest.extend(grants);
        self.records.remove_all(&rest).await
    }

    /// Returns the next grants after a key, and the key to go on from. Pages with no match are skipped.
    async fn page_of_everyone(&self, after: &str) -> io::Result<(Vec<Record>, Option<String>)> {
        self.filter.only_app()?;
        let mut after = after.to_owned();
        loop {
            let (mut records, next) = self.records.page::<StoredGrant>(None, "", &after).await?;
            self.filter.apply(&mut records)?;
            match next {
                Some(next) if records.is_empty() => after = next,
                _ => return Ok((records, next)),
            }
        }
    }

    /// Revokes grants of any format. Returns how many this call has removed.
    async fn revoke_records(&self, records: &[Record]) -> io::Result<usize> {
        let (mut count, mut by_user) = (0, BTreeMap::<_, Vec<_>>::new());
        let apps = self.filter.endpoints.apps();
        for record in records {
            let id = StoredGrant::id_of(record);
            by_user.entry(&record.user).or_default().push(id);
            if !self.records.remove::<StoredGrant>(id).await? {
                continue;
            }
            count += 1;
            let (grant, audience) = (decode::<StoredGrant>(record).ok(), Audience::of(record));
            let app = audience
                .as_ref()
                .and_then(|audience| apps.get(&audience.endpoint_among(&apps)?));
            let subject = Subject {
                user: &record.user,
                grant_id: Some(id),
                tenant: &audience.map(|audience| audience.tenant).unwrap_or_default(),
                authorization: grant.as_ref().map(|grant| &grant.authorization),
                tool: None,
            };
            subject.emit(
                SignInKind::Revocation,
                Some(SignInReason::App),
                &app.cloned().unwrap_or_default().hooks,
            );
        }
        for (user, grant_ids) in by_user {
            self.remove_pending(user, &grant_ids).await?;
        }
        Ok(count)
    }

    /// Removes the approvals and the links of grants that have ended.
    async fn remove_pending(&self, user: &str, grant_ids: &[&str]) -> io::Result<()> {
        for grant_id in grant_ids {
            links::keep_newest(&self.records, user, grant_id, 0).await?;
        }
        remove_approvals(&self.records, user, grant_ids).await
    }

    /// Ends a grant of the server's own app, together with its approvals and links.
    pub(super) async fn end(&self, grant: &StoredGrant, reason: SignInReason) -> io::Result<()> {
        let (_, app) = self.filter.only_app()?;
        if self.records.remove::<StoredGrant>(&grant.id).await? {
            grant
                .subject()
                .emit(SignInKind::Revocation, Some(reason), &app.hooks);
            self.remove_pending(&grant.user, &[&grant.id]).await?;
        }
        Ok(())
    }

    /// Returns the user's grants in this app, without any that have a newer format.
    pub(super) async fn readable(&self, user: &str) -> io::Result<Vec<StoredGrant>> {
        let records = self.records_of::<StoredGrant>(user).await?;
        Ok(records
            .iter()
            .filter_map(|record| decode(record).ok())
            .collect())
    }

    async fn records_of<T: Stored>(&self, user: &str) -> io::Result<Vec<Record>> {
        let mut records = self.records.all_of::<T>(user).await?;
        self.filter.apply(&mut records)?;
        Ok(records)
    }
}

fn decode_all<T: Stored>(records: &[Record]) -> io::Result<Vec<T>> {
    records.iter().map(decode).collect()
}
