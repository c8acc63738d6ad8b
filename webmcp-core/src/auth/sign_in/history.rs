//! The record of what each agent has changed, for its user to read.
//!
//! Each write is a record of its own, so it expires by itself and parallel calls need no lock.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::records::{Records, Stored, log_store_error, now};
use super::secret::random_id;
use super::store::Record;
use crate::call::event::Outcome;
use crate::call::sign_in::FinishedWrite;
use crate::error::start_of;
use crate::http::tenant::Tenant;

const MAX_FOR_GRANT: usize = 100;
/// A user may connect any number of agents one after another, and their histories outlive them.
const MAX_FOR_USER: usize = 10_000;
const LIFETIME: i64 = 30 * 24 * 60 * 60;
const MAX_TEXT_BYTES: usize = 200;

/// One call of a tool that is not read-only, which has reached its route.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RecordedWrite {
    /// The id of the agent's grant, which may have ended.
    pub grant_id: String,
    /// The name that the client gave itself. Escape it before you show it.
    pub client: String,
    /// The parameters in the path of the MCP endpoint, such as `org`.
    pub tenant: BTreeMap<String, String>,
    /// The time at which the call ended, in seconds since the Unix epoch.
    pub at: i64,
    /// The tool's title.
    pub title: String,
    /// The method and the path with no query, such as `DELETE /articles/old-post`.
    pub route: String,
    /// How the call has ended.
    pub outcome: Outcome,
    /// The status of the route's response, if it has given one that says how the write has ended.
    pub status: Option<u16>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredWrite {
    /// The grant's id, the time and a random text, so that one grant's ids sort by time.
    id: String,
    user: String,
    grant_id: String,
    resource: String,
    #[serde(default, skip_serializing_if = "Tenant::is_empty")]
    tenant: Tenant,
    client_name: String,
    client_host: Option<String>,
    pub(super) at_us: i64,
    title: String,
    route: String,
    outcome: Outcome,
    status: Option<u16>,
}

impl Stored for StoredWrite {
    const KEY_PREFIX: &str = "write:";

    fn id(&self) -> &str {
        &self.id
    }

    fn user(&self) -> &str {
        &self.user
    }

    fn expires_at(&self) -> i64 {
        self.at_us / 1_000_000 + LIFETIME
    }
}

impl StoredWrite {
    /// Returns `None` for a test's caller, who has no grant.
    pub(super) fn new(write: &FinishedWrite<'_>, resource: String) -> Option<Self> {
        let grant_id = write.agent.grant_id.clone()?;
        let at_us = i64::try_from(SystemTime::UNIX_EPOCH.elapsed().ok()?.as_micros()).ok()?;
        Some(Self {
            id: format!("{grant_id}:{at_us:017}:{}", &random_id()[..8]),
            user: write.agent.user.clone(),
            grant_id,
            resource,
            tenant: write.tenant.clone(),
            client_name: write.agent.client.clone(),
            client_host: write.agent.client_host.clone(),
            at_us,
            title: start_of(write.tool.title(), MAX_TEXT_BYTES),
            route: start_of(write.route, MAX_TEXT_BYTES),
            outcome: write.outcome,
            status: write.status,
        })
    }
}

impl From<StoredWrite> for RecordedWrite {
    fn from(write: StoredWrite) -> Self {
        Self {
            grant_id: write.grant_id,
            client: write.client_name,
            tenant: write.tenant.decoded(),
            at: write.at_us / 1_000_000,
            title: write.title,
            route: write.route,
            outcome: write.outcome,
            status: write.status,
        }
    }
}

/// Marks a grant whose user has been erased, so that a call which was still running leaves no record.
#[derive(Serialize, Deserialize)]
struct Erased {
    grant_id: String,
    expires_at: i64,
}

impl Stored for Erased {
    const KEY_PREFIX: &str = "erased:";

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

pub(super) async fn stop_recording(records: &Records, grant_ids: &[&str]) -> io::Result<()> {
    for grant_id in grant_ids {
        records
            .insert(&Erased {
                grant_id: (*grant_id).to_owned(),
                expires_at: now() + 24 * 60 * 60,
            })
            .await?;
    }
    Ok(())
}

/// A write that waits to be stored. Dropping the sender tells its call that the wait is over.
type Waiting = (StoredWrite, oneshot::Sender<()>);

/// Stores writes in the background, with one task for each grant that has any. A slow store therefore
/// holds neither a call nor much memory.
#[derive(Clone, Default)]
pub(super) struct Recorder(Arc<Mutex<HashMap<String, Vec<Waiting>>>>);

impl Recorder {
    /// Returns a receiver that is ready once the write has been stored, or has failed to be.
    pub(super) fn add(&self, records: &Records, write: StoredWrite) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        // A call may be dropped while its runtime shuts down.
        let Ok(runtime) = tokio::runtime::Handle::try_current() else {
            return receiver;
        };
        let grant_id = write.grant_id.clone();
        let mut queues = self.queues();
        let has_task = queues.contains_key(&grant_id);
        let queue = queues.entry(grant_id.clone()).or_default();
        if queue.len() >= MAX_FOR_GRANT {
            queue.remove(0);
        }
        queue.push((write, sender));
        drop(queues);
        if !has_task {
            runtime.spawn(self.clone().drain(records.clone(), grant_id));
        }
        receiver
    }

    async fn drain(self, records: Records, grant_id: String) {
        while let Some(batch) = self.take_batch(&grant_id) {
            if let Err(error) = store(&records, &batch).await {
                log_store_error(&error);
            }
        }
    }

    /// Returns a grant's waiting writes. If there are none, this ends the grant's task.
    fn take_batch(&self, grant_id: &str) -> Option<Vec<Waiting>> {
        let mut queues = self.queues();
        let batch = std::mem::take(queues.get_mut(grant_id)?);
        if batch.is_empty() {
            queues.remove(grant_id);
            return None;
        }
        Some(batch)
    }

    fn queues(&self) -> MutexGuard<'_, HashMap<String, Vec<Waiting>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Adds some writes of one grant, and removes those that are then too many.
async fn store(records: &Records, batch: &[Waiting]) -> io::Result<()> {
    let Some((StoredWrite { user, grant_id, .. }, _)) = batch.first() else {
        return Ok(());
    };
    for (write, _) in batch {
        records.insert(write).await?;
    }
    let mut of_grant = Vec::new();
    records
        .for_each_with_prefix::<StoredWrite>(user, grant_id, |record| of_grant.push(record.clone()))
        .await?;
    if records.load::<Erased>(grant_id).await?.is_some() {
        return records.remove_all(&of_grant).await;
    }
    if of_grant.len() > batch.len() {
        return keep_newest(records, of_grant, MAX_FOR_GRANT).await;
    }
    // These are the grant's first writes, so make room for all that it may have.
    keep_newest(
        records,
        records.all_of::<StoredWrite>(user).await?,
        MAX_FOR_USER - MAX_FOR_GRANT,
    )
    .await
}

async fn keep_newest(records: &Records, mut writes: Vec<Record>, count: usize) -> io::Result<()> {
    writes.sort_by(|a, b| (b.expires_at, &b.key).cmp(&(a.expires_at, &a.key)));
    records
        .remove_all(writes.get(count..).unwrap_or_default())
        .await
}
