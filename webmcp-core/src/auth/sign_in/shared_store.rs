//! Lets questions and tasks use the store of sign-in, so that they hold across replicas and restarts.

use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::records::{Records, Stored, log_store_error};
use super::server::AuthorizationServer;
use super::stored_grant::StoredGrant;
use crate::seal::Key;
use crate::tool::{SharedStore, StoreFailed};

/// How many seconds a used state is remembered after it has expired, since replicas' clocks differ.
const CLOCK_MARGIN: i64 = 300;

#[derive(Debug)]
struct SignInStore {
    records: AssertUnwindSafe<Records>,
    resource: String,
}

#[derive(Serialize, Deserialize)]
struct UsedState {
    id: String,
    expires_at: i64,
}

impl Stored for UsedState {
    const KEY_PREFIX: &str = "used-state:";

    fn id(&self) -> &str {
        &self.id
    }

    fn user(&self) -> &str {
        ""
    }

    fn expires_at(&self) -> i64 {
        self.expires_at
    }
}

impl AuthorizationServer {
    pub(crate) fn shared_store(&self) -> Arc<dyn SharedStore> {
        Arc::new(SignInStore {
            records: AssertUnwindSafe(self.records.clone()),
            resource: self.resource.clone(),
        })
    }
}

impl SharedStore for SignInStore {
    fn key(&self) -> BoxFuture<'_, Result<Key, StoreFailed>> {
        Box::pin(async {
            let of_database = self.records.cached_sealing_key().await.map_err(log)?;
            // Another app in the same database must not accept this app's answers.
            let purpose = [b"state secret", self.resource.as_bytes()];
            Ok(Key::from_secret(&of_database.digest(purpose.into_iter())))
        })
    }

    fn use_once<'a>(
        &'a self,
        id: &'a str,
        expires_ms: u64,
    ) -> BoxFuture<'a, Result<bool, StoreFailed>> {
        let expires_at = (expires_ms / 1000).cast_signed() + CLOCK_MARGIN;
        Box::pin(async move {
            self.records
                .insert(&UsedState {
                    id: id.to_owned(),
                    expires_at,
                })
                .await
                .map_err(log)
        })
    }

    fn has_grant<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<bool, StoreFailed>> {
        Box::pin(async move {
            Ok(self
                .records
                .load::<StoredGrant>(id)
                .await
                .map_err(log)?
                .is_some())
        })
    }
}

fn log(error: io::Error) -> StoreFailed {
    log_store_error(&error);
    StoreFailed
}
