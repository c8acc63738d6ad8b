//! Work that is done once for a process, although Actix starts an app for every worker.

use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

/// Finds values by a digest of all that they were made from. It keeps none of them alive.
pub(crate) struct WorkerCache<T>(Mutex<Vec<(u64, Weak<OnceLock<T>>)>>);

/// A value that its [`WorkerCache`] finds for as long as someone holds this.
#[derive(Debug)]
pub(crate) struct Cached<T>(Arc<OnceLock<T>>);

impl<T> WorkerCache<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// If another thread is making the same value, this waits for it.
    pub(crate) fn get_or_make(&self, digest: u64, make: impl FnOnce() -> T) -> Cached<T> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|(_, cell)| cell.strong_count() > 0);
        let found = known
            .iter()
            .filter(|(other, _)| *other == digest)
            .find_map(|(_, cell)| cell.upgrade());
        let cell = found.unwrap_or_else(|| {
            let cell = Arc::default();
            known.push((digest, Arc::downgrade(&cell)));
            cell
        });
        drop(known);
        cell.get_or_init(make);
        Cached(cell)
    }
}

impl<T> Clone for Cached<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Cached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.wait()
    }
}
