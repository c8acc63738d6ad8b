use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What has been looked up for one MCP request, which both of its passes share.
#[derive(Clone, Default)]
pub struct LookupCache(Arc<Mutex<LookupEntries>>);

/// Each value with its key.
type LookupEntries = Vec<(Vec<u8>, Box<dyn Any + Send>)>;

impl LookupCache {
    /// Awaits `lookup`, unless one with this key and this type has succeeded.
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

/// The keys are credentials.
impl fmt::Debug for LookupCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Found(..)")
    }
}
