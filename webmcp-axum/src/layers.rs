//! Identifies layers, so that start-up can check that the app's auth also covers the tool list.

use std::any::{TypeId, type_name};
use std::sync::atomic::{AtomicUsize, Ordering};

/// A layer that has been applied to some routes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct AppliedLayer {
    pub(crate) type_name: &'static str,
    identity: Identity,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Identity {
    /// The layer is zero-sized, so every value of its type behaves the same.
    Stateless(TypeId),
    /// The layer holds data, such as a required role, so two values of its type may behave
    /// differently. It is identified by the call to `layer` that applied it.
    Call(usize),
    /// The layer wraps a single handler, and only its type name is known.
    OnHandler,
}

impl AppliedLayer {
    pub(crate) fn new<L: 'static>() -> Self {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let identity = if size_of::<L>() == 0 {
            Identity::Stateless(TypeId::of::<L>())
        } else {
            Identity::Call(CALLS.fetch_add(1, Ordering::Relaxed))
        };
        Self {
            type_name: type_name::<L>(),
            identity,
        }
    }

    pub(crate) fn on_handler(type_name: &'static str) -> Self {
        Self {
            type_name,
            identity: Identity::OnHandler,
        }
    }

    /// Returns true if `other`, a layer on a router, is guaranteed to behave like this layer.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        match (self.identity, other.identity) {
            // All closures in one function have the same type name.
            (Identity::OnHandler, Identity::Stateless(_)) => {
                self.type_name == other.type_name && !self.type_name.contains("{{closure}}")
            }
            (own, other) => own == other,
        }
    }
}
