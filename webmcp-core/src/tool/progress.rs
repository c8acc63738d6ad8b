//! Passes a handler's progress reports to a listener.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Weak;

/// Receives a call's progress reports. An implementation must not block.
pub(crate) trait Listener: Debug + Send + Sync + RefUnwindSafe {
    /// Receives one report. If `done` is `None`, progress advances by one step.
    fn hear(&self, done: Option<u64>, total: Option<u64>, message: Option<&str>);
}

/// The reporter that an adapter's `Progress` wraps. A handler may keep it after its call has ended.
#[derive(Debug, Clone, Default)]
pub struct ProgressReporter(pub(crate) Option<Weak<dyn Listener>>);

impl ProgressReporter {
    /// Reports that `done` of `total` steps are complete. Does nothing if there is no listener.
    pub fn report(&self, done: Option<u64>, total: Option<u64>, message: Option<&str>) {
        if let Some(listener) = self.0.as_ref().and_then(Weak::upgrade) {
            listener.hear(done, total, message);
        }
    }
}
