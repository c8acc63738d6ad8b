//! Hands a response to the adapter, even while the call that feeds its body is still running.

use std::pin::Pin;

use bytes::Bytes;
use futures_util::future::{Either, select};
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
pub async fn respond<R: Response, F: Future<Output = ()>>(
    serve: impl FnOnce(Responder<R>) -> F,
) -> (R, Option<Pin<Box<F>>>) {
    let (sender, receiver) = oneshot::channel();
    let (response, rest) = match select(Box::pin(serve(Responder(sender))), receiver).await {
        Either::Left(((), receiver)) => (receiver.await, None),
        Either::Right((response, rest)) => (response, Some(rest)),
    };
    (response.unwrap_or_else(|_| R::new(500, Bytes::new())), rest)
}
