//! Serves MCP with one message on each line of standard input and output. Every request is admitted
//! as it is over HTTP.

mod lines;

use std::collections::HashMap;
use std::io;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::{AbortHandle, Either, abortable, select};
use futures_util::{FutureExt, StreamExt, stream};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{Semaphore, SemaphorePermit, mpsc, watch};

use self::lines::Line;
use super::direct::reply_to;
use super::sessions::{InitializeParams, Session as ClientSession};
use crate::call::Context;
use crate::call::Exchange;
use crate::json::to_raw;
use crate::mcp::methods::Server;
use crate::mcp::protocol::reply::Reply;
use crate::mcp::protocol::{Code, RpcError};

/// The number of requests that run at once. Further requests wait for their turn.
const MAX_RUNNING: usize = 1024;
/// The total size of the requests that may wait. Further requests are refused.
const MAX_WAITING_BYTES: usize = 16 << 20;
/// The minimum number of bytes that a waiting request is counted as. This bounds the number of
/// small requests.
const MIN_WAITING_BYTES: usize = 1024;
/// Input is not read while this many messages are unanswered. Since a refusal is immediate, that
/// happens only if the client has stopped reading the output.
const MAX_UNANSWERED: usize = 2 * MAX_WAITING_BYTES / MIN_WAITING_BYTES;
/// How long a call may run after the input has ended.
const GRACE: Duration = Duration::from_secs(2);

/// The members of a message that this transport acts on itself.
#[derive(Default, Deserialize)]
#[serde(default)]
struct MessagePreview {
    id: Value,
    method: String,
    params: Option<PreviewParams>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PreviewParams {
    request_id: Value,
    // These are the fields of `InitializeParams`. Flattening that struct would make serde copy the
    // arguments of every call.
    protocol_version: Value,
    client_info: Value,
    capabilities: Value,
}

/// Serves until the input has ended and every answer is written, or until a write fails.
/// `exchange` makes a request to the gate.
pub(crate) async fn serve<E: Exchange>(
    server: &Server,
    context: &Context,
    exchange: impl Fn() -> E,
) -> io::Result<()> {
    let mut input = lines::read_stdin(context.config.limits.request_bytes)?;
    let output = lines::write_stdout()?;
    let session = Session {
        server,
        context,
        exchange,
        output: output.lines,
        input_end: input.end,
        running: Semaphore::new(MAX_RUNNING),
        waiting_bytes: Semaphore::new(MAX_WAITING_BYTES),
        cancellable: Mutex::default(),
    };
    {
        let mut client = None;
        let answering = stream::poll_fn(|cx| input.lines.poll_recv(cx))
            .then(|line| session.slow_down().map(|()| line))
            .for_each_concurrent(MAX_UNANSWERED, |line| session.accept(line, &mut client));
        // Nobody would learn the outcome of a call after the output has closed, so none may run.
        select(pin!(session.output.closed()), pin!(answering)).await;
    }
    // The writer ends when it has written its queue and no sender is left.
    drop(session);
    output.outcome.await.map_err(io::Error::other)??;
    input.outcome.try_recv().unwrap_or(Ok(()))
}

struct Session<'a, F> {
    server: &'a Server,
    context: &'a Context,
    exchange: F,
    output: mpsc::Sender<Vec<u8>>,
    /// This channel closes when the input ends.
    input_end: watch::Receiver<()>,
    running: Semaphore,
    waiting_bytes: Semaphore,
    /// The requests that are waiting or running, by their ids.
    cancellable: Mutex<HashMap<Value, AbortHandle>>,
}

impl<'a, E: Exchange, F: Fn() -> E> Session<'a, F> {
    /// Waits while requests pile up only because the client is not reading their answers. That
    /// slows the client down, where going on would soon refuse its requests.
    async fn slow_down(&self) {
        if self.waiting_bytes.available_permits() < MAX_WAITING_BYTES / 2 {
            let _room = self.output.reserve().await;
        }
    }

    /// Does at once what depends on the order of the messages, and returns the rest of the work.
    fn accept<'s>(
        &'s self,
        line: Line,
        client: &mut Option<ClientSession>,
    ) -> impl Future<Output = ()> + use<'a, 's, E, F> {
        let MessagePreview { id, method, params } = match &line {
            Line::Message(json) => serde_json::from_slice(json).unwrap_or_default(),
            Line::TooLong { .. } => MessagePreview::default(),
        };
        let PreviewParams {
            request_id,
            protocol_version,
            client_info,
            capabilities,
        } = params.unwrap_or_default();
        if method == "initialize" {
            *client = Some(ClientSession::start(&InitializeParams {
                protocol_version,
                client_info,
                capabilities,
            }));
        } else if method == "notifications/cancelled"
            && let Some(request) = self.cancellable().remove(&request_id)
        {
            request.abort();
        }
        let (answering, handle) = abortable(self.answer(line, id.clone(), method, client.clone()));
        if !id.is_null() {
            self.cancellable().insert(id.clone(), handle);
        }
        async move {
            if answering.await.is_ok() {
                self.cancellable().remove(&id);
            }
        }
    }

    async fn answer(&self, line: Line, id: Value, method: String, client: Option<ClientSession>) {
        let json = match line {
            Line::Message(json) => json,
            Line::TooLong { id } => {
                let limit = self.context.config.limits.request_bytes;
                let message =
                    format!("the line is over the limit of {limit} bytes (`max_request_bytes`)");
                return self.send_error(&id, Code::InvalidRequest, &message).await;
            }
        };
        if id.is_null() && method.starts_with("notifications/") {
            return;
        }
        // The request keeps its permit until its reply is queued, which bounds the memory that
        // replies take.
        let _turn = match &*method {
            // An answer to a question skips the queue, because the calls ahead of it may be waiting
            // for it.
            "ping" | "" => None,
            _ => match self.wait_for_turn(json.len()).await {
                Ok(turn) => Some(turn),
                Err(cause) => return self.send_error(&id, Code::Internal, cause).await,
            },
        };
        // The box keeps the future of a waiting request small.
        let call = Box::pin(reply_to(
            self.server,
            (self.exchange)(),
            self.context.clone(),
            json,
            client.as_ref(),
            Some(&self.output),
        ));
        let finished = match select(call, Box::pin(self.grace_period())).await {
            Either::Left((messages, _)) => Some(messages),
            Either::Right(_) => None,
        };
        let Some(messages) = finished else {
            self.running.close();
            // An answer to a question gets no reply of its own, so this refusal goes to the call
            // that asked.
            if method.is_empty() {
                return;
            }
            let message = "the input ended while this call was running, so it was abandoned; \
                           if it is a write, it may have been applied";
            return self.send_error(&id, Code::Internal, message).await;
        };
        for message in messages {
            self.send(message).await;
        }
    }

    /// Waits until a request of `size` bytes may run. The error says why it never will.
    async fn wait_for_turn(&self, size: usize) -> Result<SemaphorePermit<'_>, &'static str> {
        if let Ok(turn) = self.running.try_acquire() {
            return Ok(turn);
        }
        let size = u32::try_from(size.max(MIN_WAITING_BYTES)).unwrap_or(u32::MAX);
        let _room = self.waiting_bytes.try_acquire_many(size).map_err(|_| {
            "too many requests are running or waiting, so this one was not run; send it again later"
        })?;
        self.running
            .acquire()
            .await
            .map_err(|_| "the input ended before this request had its turn, so it was not run")
    }

    /// Waits for the end of the input, and then for [`GRACE`].
    async fn grace_period(&self) {
        let _closed = self.input_end.clone().changed().await;
        E::sleep(GRACE).await;
    }

    async fn send_error(&self, id: &Value, code: Code, message: &str) {
        let id = (id.is_string() || id.is_number()).then(|| to_raw(id));
        let reply = Reply::error(400, id.as_deref(), &RpcError::new(code, message));
        self.send(reply.into_line()).await;
    }

    async fn send(&self, message: Vec<u8>) {
        // If the output has closed, `serve` reports that.
        let _ = self.output.send(message).await;
    }

    fn cancellable(&self) -> MutexGuard<'_, HashMap<Value, AbortHandle>> {
        self.cancellable
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
