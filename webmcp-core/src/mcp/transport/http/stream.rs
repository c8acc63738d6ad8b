//! Sends a slow call's response in pieces, so that proxies and clients keep waiting for it.

use std::pin::{Pin, pin};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{Either, select};
use futures_util::{StreamExt, stream};
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::responder::Responder;
use super::response::with_body;
use crate::call::{Exchange, Response};
use crate::http::media::JSON;
use crate::mcp::protocol::reply::Reply;
use crate::mcp::transport::progress::{Flusher, ProgressSender, QUEUE_LENGTH};
use crate::tool::ProgressReporter;

/// One line of JSON.
type JsonLine = Vec<u8>;

/// An empty message stands for a keep-alive.
const KEEP_ALIVE: JsonLine = Vec::new();

/// How the messages of a response are written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Framing {
    /// Server-sent events, for a call that may send progress or questions before its reply.
    Events,
    /// The reply alone, with whitespace in front of it as the keep-alive. Unlike an event, which
    /// the Python SDK limits to 1 MiB, it can have any size.
    Json,
}

/// The messages of a call whose response has not started. Most calls end without any.
pub(super) struct Events {
    /// The channel exists only if the call may send something before its reply.
    channel: Option<(mpsc::Sender<JsonLine>, mpsc::Receiver<JsonLine>)>,
    progress: Option<ProgressSender>,
    /// The message that has made the stream due.
    first: Option<JsonLine>,
    keep_alive: Duration,
}

/// A response that has started.
pub(super) struct OpenStream {
    sender: mpsc::Sender<JsonLine>,
    framing: Framing,
    progress: Option<ProgressSender>,
    keep_alive: Duration,
}

impl Events {
    /// `keep_alive` is how long a call may be silent.
    pub(super) fn new(progress_token: Option<Box<RawValue>>, keep_alive: Duration) -> Self {
        let mut events = Self {
            channel: None,
            progress: None,
            first: None,
            keep_alive,
        };
        if let Some(token) = progress_token {
            events.progress = Some(ProgressSender::new(token, events.sender(), keep_alive));
        }
        events
    }

    /// Returns a sender of messages to the client. The response is then an event stream, if it has
    /// to start before the call ends.
    pub(super) fn sender(&mut self) -> mpsc::Sender<JsonLine> {
        let (sender, _) = self
            .channel
            .get_or_insert_with(|| mpsc::channel(QUEUE_LENGTH));
        sender.clone()
    }

    pub(super) fn reporter(&self) -> ProgressReporter {
        self.progress
            .as_ref()
            .map(ProgressSender::reporter)
            .unwrap_or_default()
    }

    pub(super) fn flusher(&self) -> Flusher {
        Flusher::of(self.progress.as_ref())
    }

    pub(super) fn has_messages(&self) -> bool {
        self.channel
            .as_ref()
            .is_some_and(|(_, receiver)| !receiver.is_empty())
    }

    /// Waits until the call has a message to send, or has been silent for too long.
    pub(super) async fn wait_for_first<E: Exchange>(&mut self) {
        let silence = pin!(E::sleep(self.keep_alive));
        let first = match &mut self.channel {
            Some((_, receiver)) => match select(pin!(receiver.recv()), silence).await {
                Either::Left((message, _)) => message,
                Either::Right(_) => None,
            },
            None => {
                silence.await;
                None
            }
        };
        self.first = Some(first.unwrap_or(KEEP_ALIVE));
    }

    /// Sends `head` as the start of the response.
    pub(super) fn start<R: Response>(self, head: R, responder: Responder<R>) -> OpenStream {
        let (framing, media_type) = match self.channel {
            Some(_) => (Framing::Events, "text/event-stream"),
            None => (Framing::Json, JSON),
        };
        let (sender, mut receiver) = self.channel.unwrap_or_else(|| mpsc::channel(QUEUE_LENGTH));
        let messages =
            stream::iter(self.first).chain(stream::poll_fn(move |cx| receiver.poll_recv(cx)));
        let mut response = with_body(head, 200, Some(media_type), Bytes::new());
        // This keeps nginx from holding the pieces back.
        response.append_header("x-accel-buffering", b"no");
        response.set_stream(messages.map(move |message| framing.write(message)).boxed());
        responder.send(response);
        OpenStream {
            sender,
            framing,
            progress: self.progress,
            keep_alive: self.keep_alive,
        }
    }
}

impl OpenStream {
    /// Waits for `call`, and sends keep-alives meanwhile. Returns `None` if the client disconnects
    /// first.
    pub(super) async fn keep_alive_during<E: Exchange, F: Future>(
        &self,
        call: Pin<&mut F>,
    ) -> Option<F::Output> {
        let until_disconnected = pin!(async {
            while let Either::Right(_) =
                select(pin!(self.sender.closed()), pin!(E::sleep(self.keep_alive))).await
            {
                // If the queue is full, the connection needs no keep-alive.
                let _ = self.sender.try_send(KEEP_ALIVE);
            }
        });
        match select(call, until_disconnected).await {
            Either::Left((output, _)) => Some(output),
            Either::Right(_) => None,
        }
    }

    /// Sends the reply, which ends the stream.
    pub(super) async fn finish(self, reply: Reply) {
        let unsent = self.progress.and_then(ProgressSender::finish);
        for message in unsent.into_iter().chain([reply.into_line()]) {
            // If this fails, the client has disconnected.
            let _ = self.sender.send(message).await;
        }
    }

    /// Ends the stream of a cancelled call. MCP wants no reply then, but a JSON body must have one.
    pub(super) async fn cancel(self, reply: Reply) {
        if self.framing == Framing::Json {
            self.finish(reply).await;
        }
    }
}

impl Framing {
    fn write(self, message: JsonLine) -> Bytes {
        match (self, message.is_empty()) {
            (Self::Events, true) => Bytes::from_static(b": keep-alive\n\n"),
            (Self::Events, false) => [b"data: ", &*message, b"\n\n"].concat().into(),
            (Self::Json, true) => Bytes::from_static(b"\n"),
            (Self::Json, false) => message.into(),
        }
    }
}
