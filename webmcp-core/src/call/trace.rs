//! The caller's W3C trace context, which becomes the parent of a call's span.

use std::collections::HashMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use tracing::Span;

use crate::http::header::is_sendable;
use crate::http::{Message, header_text};

const MAX_BYTES: usize = 512;

#[derive(Debug)]
pub(crate) struct TraceContext {
    pub(crate) parent: String,
    pub(crate) state: Option<String>,
}

impl TraceContext {
    /// Returns `None` for a missing parent, and for one that could not be a header.
    pub(crate) fn new(parent: Option<&str>, state: Option<&str>) -> Option<Arc<Self>> {
        let is_valid = |text: &&str| is_sendable(text) && text.len() <= MAX_BYTES;
        Some(Arc::new(Self {
            parent: parent.filter(is_valid)?.to_owned(),
            state: state.filter(is_valid).map(str::to_owned),
        }))
    }

    pub(crate) fn of(request: &impl Message) -> Option<Arc<Self>> {
        Self::new(
            Some(header_text(request, "traceparent")?),
            header_text(request, "tracestate"),
        )
    }

    /// Puts this context in place of the request's own.
    pub(crate) fn replace_in(&self, request: &mut impl Message) {
        request.remove_headers(|name| matches!(name, "traceparent" | "tracestate"));
        request.append_header("traceparent", self.parent.as_bytes());
        if let Some(state) = &self.state {
            request.append_header("tracestate", state.as_bytes());
        }
    }
}

type SetParent = dyn Fn(&Span, &HashMap<String, String>) + Send + Sync;

/// The function that an app has given to `trace_parent`. The app makes the link itself, so that webmcp is
/// not tied to one version of the OpenTelemetry crates.
#[derive(Clone)]
pub(crate) struct ParentSetter(Arc<AssertUnwindSafe<Box<SetParent>>>);

impl ParentSetter {
    pub(crate) fn new(set_parent: Box<SetParent>) -> Self {
        Self(Arc::new(AssertUnwindSafe(set_parent)))
    }

    pub(super) fn apply(&self, span: &Span, trace: &TraceContext) {
        let mut headers = HashMap::from([("traceparent".to_owned(), trace.parent.clone())]);
        headers.extend(
            trace
                .state
                .clone()
                .map(|state| ("tracestate".to_owned(), state)),
        );
        // The panic has been printed, and the call goes on in a trace of its own.
        let _ = catch_unwind(AssertUnwindSafe(|| (self.0.0)(span, &headers)));
    }
}

impl fmt::Debug for ParentSetter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParentSetter").finish_non_exhaustive()
    }
}
