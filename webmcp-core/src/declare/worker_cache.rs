//! A cache for start-up work, so that the work runs once per process even though Actix builds the
//! app once per worker.

use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

/// A cache whose keys are digests of everything that a value is built from. It holds only weak
/// references to the values.
pub(crate) struct WorkerCache<T>(Mutex<Vec<(u64, Weak<OnceLock<T>>)>>);

/// A handle to a cached value. The value stays in its [`WorkerCache`] as long as a handle exists.
#[derive(Debug)]
pub(crate) struct Cached<T>(Arc<OnceLock<T>>);

impl<T> WorkerCache<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Returns the value cached for `digest`, or calls `make` to create it. If another thread is
    /// already creating the value, this waits for that thread.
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
