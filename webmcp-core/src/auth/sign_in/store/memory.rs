//! A store for tests.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::ops::Bound;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::{Endpoints, Record, Selection, Store, StoreError};

/// A [`Store`] for tests. Every agent is signed out when the process ends.
///
/// Clones share their records. On Actix, create the store once, outside the closure that
/// `HttpServer::new` runs for each worker. The server does not start otherwise.
#[derive(Clone, Default)]
pub struct MemoryStore {
    records: Arc<Mutex<BTreeMap<String, Record>>>,
    endpoints: Endpoints,
}

impl MemoryStore {
    /// Creates an empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Records that a worker of the server at `address` uses this store, for as long as the `Arc`
    /// lives. Returns false if another worker of that server uses a store with other records.
    pub(in crate::auth::sign_in) fn join_workers(self: &Arc<Self>, address: SocketAddr) -> bool {
        static WORKERS: Mutex<Vec<(SocketAddr, Weak<MemoryStore>)>> = Mutex::new(Vec::new());
        let mut workers = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
        workers.retain(|(_, store)| store.strong_count() > 0);
        workers.push((address, Arc::downgrade(self)));
        workers
            .iter()
            .filter(|(other_address, _)| *other_address == address)
            .filter_map(|(_, store)| store.upgrade())
            .all(|store| Arc::ptr_eq(&store.records, &self.records))
    }

    fn records(&self) -> MutexGuard<'_, BTreeMap<String, Record>> {
        self.records.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    async fn get(&self, key: &str) -> Result<Option<Record>, StoreError> {
        Ok(self.records().get(key).cloned())
    }

    async fn list(&self, selection: Selection<'_>) -> Result<Vec<Record>, StoreError> {
        let records = self.records();
        let selected = records
            .range::<str, _>((Bound::Excluded(selection.after_key), Bound::Unbounded))
            .map(|(_, record)| record)
            .filter(|record| record.key.starts_with(selection.key_prefix))
            .filter(|record| selection.user.is_none_or(|user| record.user == user));
        Ok(selected.take(selection.limit as usize).cloned().collect())
    }

    async fn insert(&self, record: &Record) -> Result<bool, StoreError> {
        let mut records = self.records();
        if records.contains_key(&record.key) {
            return Ok(false);
        }
        records.insert(record.key.clone(), record.clone());
        Ok(true)
    }

    async fn replace(&self, record: &Record, old_value: &str) -> Result<bool, StoreError> {
        match self.records().get_mut(&record.key) {
            Some(stored) if stored.value == old_value => {
                stored.value.clone_from(&record.value);
                stored.expires_at = record.expires_at;
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    async fn remove(&self, key: &str) -> Result<bool, StoreError> {
        Ok(self.records().remove(key).is_some())
    }

    async fn remove_expired(&self, now: i64) -> Result<(), StoreError> {
        self.records().retain(|_, record| record.expires_at >= now);
        Ok(())
    }

    fn endpoints(&self) -> Endpoints {
        self.endpoints.clone()
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").finish_non_exhaustive()
    }
}
