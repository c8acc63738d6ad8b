//! Hands a response to the adapter, even while the call that feeds its body is still running.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::FutureExt;
use tokio::sync::oneshot;

use crate::call::Response;

/// Takes the response to one request. [`respond`] makes one.
#[derive(Debug)]
pub struct Responder<R>(oneshot::Sender<R>);

impl<R> Responder<R> {
    pub(crate) fn send(self, response: R) {
        // If nobody waits for it, the client has gone.
        let _ = self.0.send(response);
    }
}

/// Runs `serve` until it has a response.
///
/// If the response is an event stream, its call is still running, and is returned as well. Spawn
/// that future, so that a slow reader does not hold the call up.
pub fn respond<R, F: Future>(serve: impl FnOnce(Responder<R>) -> F) -> Responding<R, Pin<Box<F>>> {
    Responding::new(|responder| Box::pin(serve(responder)))
}

/// The future of [`respond`].
#[derive(Debug)]
#[must_use = "futures do nothing unless polled"]
pub struct Responding<R, F> {
    serving: Option<F>,
    receiver: oneshot::Receiver<R>,
}

impl<R, F> Responding<R, F> {
    /// Like [`respond`], for an adapter that boxes the future itself in order to name its type.
    pub fn new(serve: impl FnOnce(Responder<R>) -> F) -> Self {
        let (sender, receiver) = oneshot::channel();
        Self {
            serving: Some(serve(Responder(sender))),
            receiver,
        }
    }
}

impl<R: Response, F: Future<Output = ()> + Unpin> Future for Responding<R, F> {
    type Output = (R, Option<F>);

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.serving
            .take_if(|serving| serving.poll_unpin(cx).is_ready());
        // Only `serving` can send the response, so the receiver needs no waker.
        match self.receiver.try_recv() {
            Ok(response) => Poll::Ready((response, self.serving.take())),
            Err(_) if self.serving.is_some() => Poll::Pending,
            Err(_) => Poll::Ready((R::new(500, Bytes::new()), None)),
        }
    }
}
