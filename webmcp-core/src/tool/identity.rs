//! Who makes a call, and which call it is.

use std::any::Any;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

/// What the server has established about a caller.
#[derive(Debug, Clone, Default)]
pub(crate) struct Identity {
    pub(crate) signed_in: Option<Arc<SignedIn>>,
    /// The user that a provider has named.
    pub(crate) principal: Option<Arc<str>>,
    /// The scopes to which a provider has limited the caller.
    pub(crate) scopes: Option<Arc<[String]>>,
}

/// Inserts a value into a framework's request extensions.
pub(crate) type InsertExtension = Box<dyn Fn(&mut dyn Any) + Send + Sync>;

/// The grant whose access token a request has.
pub(crate) struct SignedIn {
    /// This is `None` for a test's caller, who has no grant in the store.
    pub(crate) grant_id: Option<String>,
    pub(crate) user: String,
    /// The client's name, as the user saw it on the consent page.
    pub(crate) client: String,
    /// The host that publishes that name, if the client has a metadata document.
    pub(crate) client_host: Option<String>,
    pub(crate) scopes: Vec<String>,
    /// The names of the headers from `act_as`.
    pub(crate) credential_headers: Vec<String>,
    /// The extensions from `act_as`. Actix cannot copy extensions, so each request that is sent to
    /// the app is given them anew.
    pub(crate) extensions: AssertUnwindSafe<Vec<InsertExtension>>,
}

impl fmt::Debug for SignedIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SignedIn")
            .field("user", &self.user)
            .finish_non_exhaustive()
    }
}

impl Identity {
    pub(crate) fn user(&self) -> Option<&str> {
        match &self.signed_in {
            Some(signed_in) => Some(&signed_in.user),
            None => self.principal.as_deref(),
        }
    }

    pub(crate) fn client(&self) -> Option<&str> {
        Some(&self.signed_in.as_ref()?.client)
    }

    pub(crate) fn client_host(&self) -> Option<&str> {
        self.signed_in.as_ref()?.client_host.as_deref()
    }

    pub(crate) fn grant_id(&self) -> Option<&str> {
        self.signed_in.as_ref()?.grant_id.as_deref()
    }

    /// Returns true if the caller has only certain scopes.
    pub(crate) fn is_limited(&self) -> bool {
        self.signed_in.is_some() || self.scopes.is_some()
    }

    /// Returns true unless the caller is limited to other scopes. A provider can narrow a grant,
    /// but cannot widen it.
    pub(crate) fn has_scope(&self, scope: &str) -> bool {
        let contains = |scopes: &[String]| scopes.iter().any(|own| own == scope);
        self.signed_in
            .as_ref()
            .is_none_or(|signed_in| contains(&signed_in.scopes))
            && self.scopes.as_deref().is_none_or(contains)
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
