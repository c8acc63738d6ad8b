//! Remembers which apps of this process use a store, so that `Grants::new` needs only the store.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// The public URLs of MCP endpoints, with any parameter left as `{name}`. Clones share the set.
#[derive(Debug, Clone, Default)]
pub struct Endpoints(Arc<Mutex<BTreeSet<String>>>);

impl Endpoints {
    /// Returns the set for stores that have none of their own.
    pub(super) fn of_process() -> Self {
        static SHARED: LazyLock<Endpoints> = LazyLock::new(Endpoints::default);
        SHARED.clone()
    }

    pub(in crate::auth::sign_in) fn add(&self, url: String) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(url);
    }

    pub(in crate::auth::sign_in) fn urls(&self) -> BTreeSet<String> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}
