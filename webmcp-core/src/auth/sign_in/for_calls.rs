//! The authorization server as calls see it.

use std::io;
use std::net::SocketAddr;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::approval::consult;
use super::history::StoredWrite;
use super::links;
use super::records::{Stored, log_store_error};
use super::server::AuthorizationServer;
use super::stored_grant::StoredGrant;
use crate::call::sign_in::{
    ApprovalRequest, Authenticated, Claim, Direction, FinishedWrite, NewLink, NotAuthenticated,
    SignIn, StoreFailed, Verdict,
};
use crate::http::tenant::Tenant;
use crate::seal::Key;

/// How many seconds a used state is remembered after it has expired, since replicas' clocks differ.
const CLOCK_MARGIN: i64 = 300;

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

impl SignIn for AuthorizationServer {
    fn origin(&self) -> &str {
        &self.origin
    }

    fn authenticate<'a>(
        &'a self,
        claim: Claim<'a>,
        tenant: &'a Tenant,
    ) -> BoxFuture<'a, Result<Authenticated, NotAuthenticated>> {
        Box::pin(async move { self.for_tenant(tenant).check_claim(claim).await })
    }

    fn approval<'a>(
        &'a self,
        request: ApprovalRequest<'a>,
    ) -> BoxFuture<'a, Result<Verdict, StoreFailed>> {
        let page_url = self.for_tenant(request.tenant).url_of("/approve");
        Box::pin(async move {
            consult(&self.records, &request, &page_url)
                .await
                .map_err(log)
        })
    }

    fn add_link<'a>(&'a self, link: NewLink<'a>) -> BoxFuture<'a, Result<String, StoreFailed>> {
        Box::pin(async move {
            let server = self.for_tenant(link.tenant);
            let id = links::add(&self.records, &link, server.resource.clone())
                .await
                .map_err(log)?;
            let path = if link.direction == Direction::Upload {
                "/upload"
            } else {
                "/download"
            };
            Ok(format!("{}?id={id}", server.url_of(path)))
        })
    }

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

    fn record_write(&self, write: &FinishedWrite<'_>) -> Option<oneshot::Receiver<()>> {
        let recorder = self.history.as_ref()?;
        Some(recorder.add(
            &self.records,
            StoredWrite::new(write, write.tenant.fill(&self.resource))?,
        ))
    }

    fn shares_store_with_workers(&self, address: SocketAddr) -> bool {
        self.memory_store
            .as_ref()
            .is_none_or(|store| store.join_workers(address))
    }
}

fn log(error: io::Error) -> StoreFailed {
    log_store_error(&error);
    StoreFailed
}
