//! Decides which records of a shared store a `Grants` handle is about.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde::Deserialize;

use crate::auth::sign_in::client::document_host;
use crate::auth::sign_in::records::{Records, now, peek};
use crate::auth::sign_in::store::{App, Endpoints, Record};
use crate::auth::sign_in::stored_grant::StoredGrant;
use crate::error::{Problem, quoted};
use crate::http::tenant::{Tenant, parameter_names};

#[derive(Debug, Clone)]
pub(super) struct Filter {
    pub(super) endpoints: Endpoints,
    pub(super) tenant: BTreeMap<String, String>,
    pub(super) client: Option<String>,
}

/// The app, tenant and client that a record belongs to. It can be read from a grant of any format.
#[derive(Deserialize)]
pub(super) struct Audience {
    resource: String,
    #[serde(default)]
    pub(super) tenant: Tenant,
    client_id: Option<String>,
    client_name: Option<String>,
    client_host: Option<String>,
}

impl Audience {
    pub(super) fn of(record: &Record) -> Option<Self> {
        /// A grant has these members within `authorization`, and other records have them directly.
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum AnyRecord {
            Grant { authorization: Audience },
            Other(Audience),
        }
        peek(record).map(
            |(AnyRecord::Grant {
                 authorization: audience,
             }
             | AnyRecord::Other(audience))| audience,
        )
    }

    /// Returns the endpoint's URL with its parameters left open, or `None` if it is not one of
    /// `apps`. An empty map stands for any endpoint.
    pub(super) fn endpoint_among(&self, apps: &BTreeMap<String, App>) -> Option<String> {
        if apps.is_empty() {
            return Some(self.tenant.unfill(&self.resource));
        }
        apps.keys()
            .find(|url| self.tenant.fill(url) == self.resource)
            .cloned()
    }

    fn has_client(&self, wanted: &str) -> bool {
        let host = self
            .client_host
            .clone()
            .or_else(|| document_host(self.client_id.as_deref()?));
        host.is_some_and(|host| host.eq_ignore_ascii_case(wanted))
            || self.client_name.as_deref() == Some(wanted)
    }
}

impl Filter {
    /// Removes the records that have expired, or belong to another app, tenant or client. A record that does
    /// not say whose it is stays, so that a revocation never misses one.
    pub(super) fn apply(&self, records: &mut Vec<Record>) -> io::Result<()> {
        let now = now();
        records.retain(|record| record.expires_at > now);
        self.apply_even_to_expired(records)
    }

    pub(super) fn apply_even_to_expired(&self, records: &mut Vec<Record>) -> io::Result<()> {
        let (known, mut found) = (self.endpoints.apps(), BTreeSet::new());
        let is_unknown = |name: &&String| {
            !known.is_empty()
                && known
                    .keys()
                    .all(|url| !parameter_names(url).contains(&name.as_str()))
        };
        if let Some(name) = self.tenant.keys().find(is_unknown) {
            let message = format!(
                "`in_tenant` names `{name}`, which is no parameter of {}",
                quoted(known.keys())
            );
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        records.retain(|record| {
            let Some(audience) = Audience::of(record) else {
                return true;
            };
            let Some(app) = audience.endpoint_among(&known) else {
                return false;
            };
            found.insert(app);
            let tenant = audience.tenant.decoded();
            self.tenant
                .iter()
                .all(|(name, value)| tenant.get(name) == Some(value))
                && self
                    .client
                    .as_ref()
                    .is_none_or(|client| audience.has_client(client))
        });
        if found.len() > 1 {
            return Err(io::Error::other(format!(
                "this user id has grants in several apps ({}); name yours with `Grants::for_endpoint`",
                quoted(found)
            )));
        }
        Ok(())
    }

    /// Fails if the endpoint of an app in another program has no grant, although other endpoints have some. Its URL
    /// is then probably misspelt, and a revocation would seem to succeed.
    pub(super) async fn check_endpoint(&self, records: &Records) -> io::Result<()> {
        let apps = self.endpoints.apps();
        if apps.is_empty() || apps.values().any(|app| app.scopes.is_some()) {
            return Ok(());
        }
        let (mut others, mut next) = (BTreeSet::new(), Some(String::new()));
        while let Some(after) = next {
            let page;
            (page, next) = records.page::<StoredGrant>(None, "", &after).await?;
            for audience in page.iter().filter_map(Audience::of) {
                if audience.endpoint_among(&apps).is_some() {
                    return Ok(());
                }
                others.extend(audience.endpoint_among(&BTreeMap::new()));
            }
        }
        if others.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the store has no grant for {}, but has some for {}; check `for_endpoint`",
            quoted(apps.keys()),
            quoted(others)
        );
        Err(io::Error::new(io::ErrorKind::NotFound, message))
    }

    /// Warns if a user has grants at another endpoint, which may be this app's former address.
    pub(super) fn warn_of_other_endpoints(&self, records: &[Record]) {
        let apps = self.endpoints.apps();
        for audience in records
            .iter()
            .filter_map(Audience::of)
            .filter(|audience| audience.endpoint_among(&apps).is_none())
        {
            let url = audience.tenant.unfill(&audience.resource);
            Problem::of_app(format!(
                "a revocation leaves grants for `{url}` alone. If that is this app's former address, revoke them with `Grants::for_endpoint`"
            ))
            .warn_once();
        }
    }

    /// Returns the one app that this filter is for, with its endpoint's URL. A method that adds a grant, or
    /// reaches all users, must not guess it.
    pub(super) fn only_app(&self) -> io::Result<(String, App)> {
        let mut apps = self.endpoints.apps();
        match apps.pop_first() {
            Some(app) if apps.is_empty() => Ok(app),
            _ => Err(io::Error::other(
                "`Grants` cannot tell which app is yours; name it with `Grants::for_endpoint`, or use a clone of the \
                 store of an app that has started",
            )),
        }
    }

    /// Returns the tenant in which a new grant is made.
    pub(super) fn tenant_for(&self, url: &str) -> io::Result<Tenant> {
        let mut tenant = Tenant::default();
        for (name, value) in &self.tenant {
            tenant.insert(name.clone(), value);
        }
        let names = parameter_names(url);
        if !tenant.is_valid() || !names.iter().eq(self.tenant.keys()) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!(
                    "a token for `{url}` needs a valid value for each parameter of that path, and for no other; give them with `Grants::in_tenant`"
                ),
            ));
        }
        Ok(tenant)
    }
}
