//! Remembers which apps of this process use a store, so that `Grants::new` needs only the store.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use crate::call::event::Hooks;

/// The apps by the public URLs of their MCP endpoints, with any parameter left as `{name}`. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Endpoints(Arc<Mutex<BTreeMap<String, App>>>);

/// What `Grants` needs to know about an app.
#[derive(Debug, Clone, Default)]
pub(in crate::auth::sign_in) struct App {
    pub(in crate::auth::sign_in) hooks: Hooks,
    /// The names of the app's scopes. This is `None` for an app that runs in another process.
    pub(in crate::auth::sign_in) scopes: Option<Vec<String>>,
}

impl Endpoints {
    /// Returns the set for stores that have none of their own.
    pub(super) fn of_process() -> Self {
        static SHARED: LazyLock<Endpoints> = LazyLock::new(Endpoints::default);
        SHARED.clone()
    }

    pub(in crate::auth::sign_in) fn add(&self, url: String, app: App) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(url, app);
    }

    pub(in crate::auth::sign_in) fn apps(&self) -> BTreeMap<String, App> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}
