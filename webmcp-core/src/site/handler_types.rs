//! What handlers take and give in order to talk to an agent. Each adapter defines its own, so that it may
//! implement its framework's traits for them.

/// Defines `Progress`.
#[doc(hidden)]
#[macro_export]
macro_rules! progress_type {
    () => {
        /// Extracts a way to say how far a long call is.
        ///
        /// An MCP client that has asked for progress gets each report at once. For any other caller this does
        /// nothing. It never blocks, and a clone works from any task or thread.
        ///
        /// ```
        #[doc = concat!("use ", env!("CARGO_CRATE_NAME"), "::Progress;")]
        ///
        /// async fn reindex(progress: Progress) -> &'static str {
        ///     for done in 1..=10 {
        ///         // Do a tenth of the work.
        ///         progress.report(done, 10);
        ///     }
        ///     "Done."
        /// }
        /// ```
        #[derive(Debug, Clone, Default)]
        pub struct Progress($crate::__private::Reporter);

        impl Progress {
            /// Says that `done` steps are, of a `total` that may be `None`. A report that does not rise is dropped.
            pub fn report(&self, done: u64, total: impl Into<Option<u64>>) {
                self.0.report(Some(done), total.into(), None);
            }

            /// The same, with a few words for the user.
            pub fn report_with(&self, done: u64, total: impl Into<Option<u64>>, message: &str) {
                self.0.report(Some(done), total.into(), Some(message));
            }

            fn of(call: Option<&$crate::AgentCall>) -> Self {
                Self(call.map($crate::AgentCall::reporter).unwrap_or_default())
            }
        }
    };
}
