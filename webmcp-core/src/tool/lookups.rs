//! A per-request cache for lookups, such as loading a session.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A cache of the lookups made for one MCP request, which both of the request's passes share.
#[derive(Clone, Default)]
pub struct LookupCache(Arc<Mutex<LookupEntries>>);

/// Each value with its key.
type LookupEntries = Vec<(Vec<u8>, Box<dyn Any + Send>)>;

impl LookupCache {
    /// Returns the cached value with this key and type. If there is none, awaits `lookup` and
    /// caches the value if the lookup succeeds.
    pub async fn once<T: Clone + Send + 'static, E>(
        &self,
        key: &[u8],
        lookup: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let kept = self
            .entries()
            .iter()
            .filter(|(own, _)| own == key)
            .find_map(|(_, value)| value.downcast_ref().cloned());
        if let Some(value) = kept {
            return Ok(value);
        }
        lookup
            .await
            .inspect(|value| self.entries().push((key.to_vec(), Box::new(value.clone()))))
    }

    fn entries(&self) -> MutexGuard<'_, LookupEntries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Prints no entries, because the keys are credentials.
impl fmt::Debug for LookupCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("LookupCache(..)")
    }
}
