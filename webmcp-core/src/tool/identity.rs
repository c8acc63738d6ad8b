//! Who makes a call, and which call it is.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

/// What the server has established about a caller.
#[derive(Debug, Clone, Default)]
pub(crate) struct Identity {
    /// The user that a provider has named.
    pub(crate) principal: Option<Arc<str>>,
    /// The scopes to which a provider has limited the caller.
    pub(crate) scopes: Option<Arc<[String]>>,
}

impl Identity {
    pub(crate) fn user(&self) -> Option<&str> {
        self.principal.as_deref()
    }

    /// Returns true if the caller has only certain scopes.
    pub(crate) fn is_limited(&self) -> bool {
        self.scopes.is_some()
    }

    /// Returns true unless the caller is limited to other scopes.
    pub(crate) fn has_scope(&self, scope: &str) -> bool {
        let contains = |scopes: &[String]| scopes.iter().any(|own| own == scope);
        self.scopes.as_deref().is_none_or(contains)
    }
}

/// The id of one call. Each process counts from a random number, so replicas do not collide.
#[derive(Clone, Copy)]
pub(crate) struct CallId(u64);

impl CallId {
    pub(crate) fn next() -> Self {
        static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| RandomState::new().hash_one(()).into());
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
