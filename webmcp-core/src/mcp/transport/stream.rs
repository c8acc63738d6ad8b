//! Turns a call that is slow, or that reports progress, into an event stream.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bytes::Bytes;
use serde_json::value::RawValue;

use super::outbox::Outbox;
use super::output::Output;
use crate::call::{Exchange, Response};
use crate::http::header::describes_body;
use crate::tool::Reporter;

/// Takes the head of a response whose call is still running.
#[derive(Debug)]
pub struct Outlet<R>(Arc<Mutex<Option<(R, Events)>>>);

/// The body of such a response. Dropping it stops the call.
#[derive(Debug)]
pub struct Events(Arc<Outbox>);

/// The body of a stream, and the rest of its call.
type Running<F> = (Events, Pin<Box<F>>);

impl<R> Outlet<R> {
    /// Runs `serve` until there is a response to send.
    ///
    /// If that comes with [`Events`], they are its body, and the future is the rest of the call. Spawn it, so
    /// that a slow reader does not hold it up, and ignore its output.
    pub fn run<F: Future<Output = R>, S: FnOnce(Self) -> F>(
        serve: S,
    ) -> impl Future<Output = (R, Option<Running<F>>)> + use<R, F, S> {
        let slot = Arc::new(Mutex::new(None));
        // The future is large, and this builds it in its box.
        let mut serving = Some(Box::into_pin(Box::write(Box::new_uninit(), serve(Self(Arc::clone(&slot))))));
        poll_fn(move |cx| match serving.as_mut().map(|serving| serving.as_mut().poll(cx)) {
            Some(Poll::Ready(whole)) => Poll::Ready((whole, None)),
            _ => match slot.lock().unwrap_or_else(PoisonError::into_inner).take() {
                Some((head, events)) => Poll::Ready((head, Some(events).zip(serving.take()))),
                None => Poll::Pending,
            },
        })
    }
}

impl Events {
    /// Polls for the next chunk.
    pub fn poll_next(&mut self, cx: &Context<'_>) -> Poll<Option<Bytes>> {
        self.0.poll_next(cx).map(|message| message.map(|message| event(&message).into()))
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

fn event(message: &[u8]) -> Vec<u8> {
    if message.is_empty() { b": keep-alive\n\n".to_vec() } else { [b"data: ", message, b"\n\n"].concat() }
}

/// The way back to one client.
pub(super) struct Channel<R> {
    /// The gate's response, until it has been sent as the head of a stream.
    pub(super) head: Option<R>,
    /// Set if the answer may become an event stream.
    outlet: Option<Outlet<R>>,
    outbox: Option<Arc<Outbox>>,
}

impl<R: Response> Channel<R> {
    pub(super) fn over_http(head: R, outlet: Option<Outlet<R>>) -> Self {
        Self { head: Some(head), outlet, outbox: None }
    }

    /// For a transport that has only messages. Progress goes to `outbox`.
    pub(super) fn of_messages(outbox: Option<Arc<Outbox>>) -> Self {
        Self { head: None, outlet: None, outbox }
    }

    /// Rules a stream out.
    pub(super) fn keep_whole(&mut self) {
        self.outlet = None;
    }

    pub(super) fn reporter(&mut self, token: Option<&RawValue>) -> Reporter {
        match token.filter(|_| self.outlet.is_some() || self.outbox.is_some()) {
            Some(token) => self.outbox.get_or_insert_default().reporter(token),
            None => Reporter::default(),
        }
    }

    /// Waits for a stage of a call, and never leaves a stream silent for longer than `patience`. If it
    /// `may_start` one, it does so after that time, or for the first progress. Nothing comes back if the client has gone.
    pub(super) async fn wait<E: Exchange, F: Future>(
        &mut self,
        mut stage: Pin<&mut F>,
        may_start: bool,
        patience: Duration,
    ) -> Option<F::Output> {
        // A stage that is ready at once starts no timer.
        let rest = || async move { E::sleep(patience).await };
        let mut timer = pin!(rest());
        poll_fn(|cx| {
            if let Poll::Ready(output) = stage.as_mut().poll(cx) {
                return Poll::Ready(Some(output));
            }
            if self.outlet.is_none() || (self.head.is_some() && !may_start) {
                return Poll::Pending;
            }
            let is_due = timer.as_mut().poll(cx).is_ready();
            if is_due {
                timer.set(rest());
                cx.waker().wake_by_ref();
                self.outbox.get_or_insert_default().keep_alive();
            }
            match (&self.outbox, &self.outlet) {
                (Some(outbox), _) if self.head.is_none() && outbox.is_abandoned(cx) => return Poll::Ready(None),
                (Some(outbox), Some(Outlet(slot))) if self.head.is_some() && outbox.has_any(cx) => {
                    let head = self.head.take().map(|head| as_stream(head, Vec::new()));
                    *slot.lock().unwrap_or_else(PoisonError::into_inner) =
                        head.map(|head| (head, Events(Arc::clone(outbox))));
                }
                _ => {}
            }
            Poll::Pending
        })
        .await
    }

    /// Sends the answer over HTTP. If a stream has started, what this gives is of no use.
    pub(super) fn finish(self, output: Output) -> R {
        let cx = Context::from_waker(Waker::noop());
        match (self.head, self.outbox, output) {
            // The call has reported progress, but ended before a stream could start.
            (Some(head), Some(outbox), Output::Reply(200, reply)) if outbox.has_any(&cx) => {
                outbox.finish(reply);
                let messages =
                    std::iter::from_fn(|| if let Poll::Ready(next) = outbox.poll_next(&cx) { next } else { None });
                as_stream(head, messages.flat_map(|message| event(&message)).collect())
            }
            (Some(head), _, output) => output.write(head),
            (None, outbox, output) => {
                outbox.zip(output.into_reply()).into_iter().for_each(|(outbox, reply)| outbox.finish(reply));
                R::new(204, Bytes::new())
            }
        }
    }
}

fn as_stream<R: Response>(mut head: R, body: Vec<u8>) -> R {
    head.remove_headers(|name| describes_body(name) || name == "cache-control");
    head.replace(200, body.into());
    // The last two keep proxies from holding events back.
    for (name, value) in [
        ("content-type", "text/event-stream"),
        ("cache-control", "no-store, no-transform"),
        ("x-accel-buffering", "no"),
    ] {
        head.append_header(name, value.as_bytes());
    }
    head
}
