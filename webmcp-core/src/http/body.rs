//! Reads message bodies within size and time limits.

use std::future::poll_fn;
use std::io::Read;
use std::pin::pin;
use std::task::Poll;
use std::time::{Duration, Instant};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;

use super::Message;

/// How long reading may go on before other tasks get to run.
const MAX_TURN: Duration = Duration::from_micros(200);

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
    // Most bodies are a single chunk that is already available. Such a body is not copied.
    let (mut only, mut joined) = (Bytes::new(), Vec::new());
    let keep = |mut chunk: Bytes| {
        let room = limit - only.len() - joined.len();
        let fits = chunk.len() <= room;
        chunk.truncate(room);
        if only.is_empty() && joined.is_empty() {
            only = chunk;
        } else {
            joined.extend_from_slice(&std::mem::take(&mut only));
            joined.extend_from_slice(&chunk);
        }
        fits
    };
    let end = read_chunks(message, timeout, sleep, keep).await;
    (
        if joined.is_empty() {
            only
        } else {
            joined.into()
        },
        end,
    )
}

/// Decompresses a gzip body, up to at most `limit` bytes.
pub(crate) fn gunzip(body: &[u8], limit: usize) -> (Bytes, End) {
    let mut unpacked = Vec::new();
    let read = MultiGzDecoder::new(body)
        .take((limit as u64).saturating_add(1))
        .read_to_end(&mut unpacked);
    let end = match read {
        Ok(length) if length > limit => End::TooLarge,
        Ok(_) => End::Complete,
        Err(_) => End::CutOff,
    };
    unpacked.truncate(limit);
    (unpacked.into(), end)
}

/// Passes each chunk of a body to `take`, until the body ends, `take` returns false or `timeout`
/// has passed.
pub(crate) async fn read_chunks<Sleep: Future<Output = ()>>(
    message: &mut impl Message,
    timeout: Duration,
    sleep: fn(Duration) -> Sleep,
    mut take: impl FnMut(Bytes) -> bool,
) -> End {
    // The timer is created lazily, so a body that is already available never starts it.
    let mut timer = pin!(async { sleep(timeout).await });
    let (mut chunks, mut started) = (0_u64, None);
    poll_fn(|cx| {
        let mut turn = None;
        loop {
            // A body that is always ready never polls the timer and would block the thread, so the
            // time is checked here as well.
            if chunks > 1 {
                let now = Instant::now();
                if now - *started.get_or_insert(now) > timeout {
                    return Poll::Ready(End::TimedOut);
                }
                if now - *turn.get_or_insert(now) > MAX_TURN {
                    cx.waker().wake_by_ref();
                    return Poll::Pending;
                }
            }
            let chunk = match message.poll_body(cx) {
                Poll::Pending => return timer.as_mut().poll(cx).map(|()| End::TimedOut),
                Poll::Ready(None) => return Poll::Ready(End::Complete),
                Poll::Ready(Some(Err(_))) => return Poll::Ready(End::CutOff),
                Poll::Ready(Some(Ok(chunk))) => chunk,
            };
            chunks += 1;
            if !take(chunk) {
                return Poll::Ready(End::TooLarge);
            }
        }
    })
    .await
}
