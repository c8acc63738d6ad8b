//! Keeps a panic in the app's code from ending the request that waits for it.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

/// Runs `future`. Returns `None` if it panics.
pub(crate) fn catch_panic<F: Future>(
    mut future: Pin<&mut F>,
) -> impl Future<Output = Option<F::Output>> {
    poll_fn(move |cx| poll_catching(future.as_mut(), cx))
}

pub(super) fn poll_catching<F: Future>(
    future: Pin<&mut F>,
    cx: &mut Context<'_>,
) -> Poll<Option<F::Output>> {
    // Unwinding is safe here: the future is never polled again, and the app's state is no worse off
    // than after any other panic in a handler.
    catch_unwind(AssertUnwindSafe(|| future.poll(cx).map(Some))).unwrap_or(Poll::Ready(None))
}
