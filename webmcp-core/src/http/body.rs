use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;

use super::Message;

/// Why reading stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Complete,
    TooLarge,
    TimedOut,
    CutOff,
}

/// Reads a body, but no more than `limit` bytes and for no longer than `timeout`.
pub(crate) async fn read_body<Sleep: Future<Output = ()>>(
    message: &mut impl Message,
    limit: usize,
    timeout: Duration,
    sleep: fn(Duration) -> Sleep,
) -> (Bytes, End) {
    // Most bodies are one chunk that is already there. That takes no copy, and starts no timer.
    let (mut only, mut joined) = (Bytes::new(), Vec::new());
    let mut timer = pin!(async { sleep(timeout).await });
    let end = poll_fn(|cx| {
        loop {
            let mut chunk = match message.poll_body(cx) {
                Poll::Pending => return timer.as_mut().poll(cx).map(|()| End::TimedOut),
                Poll::Ready(None) => return Poll::Ready(End::Complete),
                Poll::Ready(Some(Err(_))) => return Poll::Ready(End::CutOff),
                Poll::Ready(Some(Ok(chunk))) => chunk,
            };
            let room = limit - only.len() - joined.len();
            let overflows = chunk.len() > room;
            chunk.truncate(room);
            if only.is_empty() && joined.is_empty() {
                only = chunk;
            } else {
                joined.extend_from_slice(&std::mem::take(&mut only));
                joined.extend_from_slice(&chunk);
            }
            if overflows {
                return Poll::Ready(End::TooLarge);
            }
        }
    })
    .await;
    (if joined.is_empty() { only } else { joined.into() }, end)
}
