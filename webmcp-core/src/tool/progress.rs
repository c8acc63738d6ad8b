use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Weak;

/// Whoever wants to hear how far a call is. It must not block.
pub(crate) trait Listener: Debug + Send + Sync + RefUnwindSafe {
    /// With no `done`, this is one more step than the last.
    fn hear(&self, done: Option<u64>, total: Option<u64>, message: Option<&str>);
}

/// What an adapter's `Progress` wraps. A handler may keep it for longer than its call lasts.
#[derive(Debug, Clone, Default)]
pub struct ProgressReporter(pub(crate) Option<Weak<dyn Listener>>);

impl ProgressReporter {
    /// Does nothing unless somebody listens.
    pub fn report(&self, done: Option<u64>, total: Option<u64>, message: Option<&str>) {
        if let Some(listener) = self.0.as_ref().and_then(Weak::upgrade) {
            listener.hear(done, total, message);
        }
    }
}
