use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::Poll;
use std::time::Instant;

use tracing::field::Empty;

use crate::tool::{Surface, Tool};

/// The tracing span of one call. It never holds arguments or credentials.
pub(crate) struct CallSpan {
    span: tracing::Span,
    started: Option<Instant>,
    outcome: &'static str,
}

impl CallSpan {
    pub(crate) fn new(tool: &Tool, surface: Surface) -> Self {
        let span = tracing::info_span!(
            target: "webmcp",
            "webmcp.call",
            tool = tool.name(),
            surface = surface.as_str(),
            outcome = Empty,
            duration_ms = Empty,
        );
        // A call that is dropped before it finishes keeps this outcome.
        Self {
            started: (!span.is_disabled()).then(Instant::now),
            span,
            outcome: "cancelled",
        }
    }

    /// Runs `future` in the span. Returns `None` if it panics.
    pub(crate) fn run<F: Future>(
        &mut self,
        mut future: Pin<&mut F>,
    ) -> impl Future<Output = Option<F::Output>> {
        poll_fn(move |cx| {
            let polled = self.span.in_scope(|| poll_catching(future.as_mut(), cx));
            if let Poll::Ready(None) = polled {
                self.outcome = "panic";
            }
            polled
        })
    }

    pub(crate) fn set_outcome(&mut self, outcome: &'static str) {
        self.outcome = outcome;
    }
}

impl Drop for CallSpan {
    fn drop(&mut self) {
        if let Some(started) = self.started {
            self.span.record("outcome", self.outcome);
            self.span
                .record("duration_ms", started.elapsed().as_secs_f64() * 1e3);
        }
    }
}

/// Runs `future`. Returns `None` if it panics.
pub(crate) fn catch_panic<F: Future>(
    mut future: Pin<&mut F>,
) -> impl Future<Output = Option<F::Output>> {
    poll_fn(move |cx| poll_catching(future.as_mut(), cx))
}

fn poll_catching<F: Future>(
    future: Pin<&mut F>,
    cx: &mut std::task::Context<'_>,
) -> Poll<Option<F::Output>> {
    // The future is never polled again, and the app's state is as exposed as after any panic in a
    // handler.
    catch_unwind(AssertUnwindSafe(|| future.poll(cx).map(Some))).unwrap_or(Poll::Ready(None))
}
