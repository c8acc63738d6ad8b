//! The short session by which the pages know a user whom the app itself cannot identify from a page load.

use std::io;

use serde::{Deserialize, Serialize};

use super::account::Account;
use super::records::{Records, Stored, now};
use super::secret::{hash, random_secret};
use crate::http::tenant::Tenant;

/// How many seconds a session lasts. Using it does not extend it.
pub(super) const SESSION_LIFETIME: i64 = 10 * 60;
const TICKET_LIFETIME: i64 = 60;
/// A further session ends the user's oldest, so that no user can fill the store.
const MAX_FOR_USER: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Carrier {
    Cookie,
    /// A front end holds the secret, and can exchange it once for a cookie.
    Ticket,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Session {
    secret_hash: String,
    carrier: Carrier,
    user: String,
    name: String,
    resource: String,
    #[serde(default, skip_serializing_if = "Tenant::is_empty")]
    tenant: Tenant,
    expires_at: i64,
}

impl Stored for Session {
    const KEY_PREFIX: &str = "session:";

    fn id(&self) -> &str {
        &self.secret_hash
    }

    fn user(&self) -> &str {
        &self.user
    }

    fn expires_at(&self) -> i64 {
        self.expires_at
    }
}

/// The sessions of one endpoint in one tenant.
pub(super) struct Sessions<'a> {
    pub(super) records: &'a Records,
    pub(super) resource: &'a str,
    pub(super) tenant: &'a Tenant,
}

impl Sessions<'_> {
    /// Stores a session, and returns its secret.
    pub(super) async fn start(&self, account: Account, carrier: Carrier) -> io::Result<String> {
        let mut earlier = self.records.all_of::<Session>(&account.id).await?;
        earlier.sort_by_key(|record| std::cmp::Reverse(record.expires_at));
        self.records
            .remove_all(earlier.get(MAX_FOR_USER - 1..).unwrap_or_default())
            .await?;

        let secret = random_secret();
        let session = Session {
            secret_hash: hash(&secret),
            carrier,
            user: account.id,
            name: account.name,
            resource: self.resource.to_owned(),
            tenant: self.tenant.clone(),
            expires_at: now()
                + if carrier == Carrier::Ticket {
                    TICKET_LIFETIME
                } else {
                    SESSION_LIFETIME
                },
        };
        self.records.insert(&session).await?;
        Ok(secret)
    }

    /// Returns the user of a session. This uses a ticket up.
    pub(super) async fn account_of(
        &self,
        secret: &str,
        carrier: Carrier,
    ) -> io::Result<Option<Account>> {
        let loaded = self
            .records
            .load::<Session>(&hash(secret))
            .await?
            .map(|loaded| loaded.value);
        let Some(session) = loaded
            .filter(|session| session.carrier == carrier && session.resource == self.resource)
        else {
            return Ok(None);
        };
        if carrier == Carrier::Ticket
            && !self.records.remove::<Session>(&session.secret_hash).await?
        {
            return Ok(None);
        }
        Ok(Some(Account {
            id: session.user,
            name: session.name,
        }))
    }
}
