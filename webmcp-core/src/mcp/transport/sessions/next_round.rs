//! Runs a waiting call's next round on the request that has brought the user's answer.
//!
//! That request has the caller's newest credentials, and has just been admitted. On Actix it is also
//! the only one with connection data, which cannot be copied or moved to another thread.

use std::pin::pin;

use bytes::Bytes;
use futures_util::future::{Either, select};
use tokio::sync::oneshot;

use crate::call::{Call, Client, Completed, Context, Exchange, Outcome, Response, run};
use crate::http::Message;

/// The headers that belong to the call, and not to the request that carries a round of it.
const TRACE_HEADERS: [&str; 2] = ["traceparent", "tracestate"];

/// The waiting call's handle on the request that has brought an answer.
pub(crate) struct Carrier {
    pub(crate) context: Box<Context>,
    rounds: oneshot::Sender<RoundToRun>,
}

/// The duty of a request that has brought an answer. It ends at once if no round follows.
pub(crate) struct NextRound(oneshot::Receiver<RoundToRun>);

struct RoundToRun {
    call: Box<Call>,
    client: Client,
    trace: [Option<Vec<u8>>; 2],
    ended: oneshot::Sender<EndedRound>,
}

/// A response cannot move between threads either, so only what the transport needs of it does.
struct EndedRound {
    outcome: Outcome,
    /// The first cookie that the route has set.
    cookie: Option<Vec<u8>>,
}

impl Carrier {
    pub(crate) fn new(context: &Context) -> (Self, NextRound) {
        let (rounds, receiver) = oneshot::channel();
        (
            Self {
                context: Box::new(context.clone()),
                rounds,
            },
            NextRound(receiver),
        )
    }

    /// Has the carrying request run a round, which stops if this future is dropped. `original` is the
    /// call's own request. Returns `None` if the carrying request has gone.
    pub(crate) async fn run<E: Exchange>(
        self,
        call: Box<Call>,
        client: Client,
        original: E,
    ) -> Option<Completed<E::Response>> {
        let trace = TRACE_HEADERS.map(|name| original.header(name).map(<[u8]>::to_vec));
        let (ended, receiver) = oneshot::channel();
        self.rounds
            .send(RoundToRun {
                call,
                client,
                trace,
                ended,
            })
            .ok()?;
        let EndedRound { outcome, cookie } = receiver.await.ok()?;
        let response = cookie.map(|cookie| {
            let mut response = E::Response::new(200, Bytes::new());
            response.append_header("set-cookie", &cookie);
            response
        });
        Some(Completed { outcome, response })
    }
}

impl NextRound {
    pub(crate) async fn run<E: Exchange>(self, mut request: E, context: &Context) {
        let Ok(RoundToRun {
            call,
            client,
            trace,
            mut ended,
        }) = self.0.await
        else {
            return;
        };
        request.remove_headers(|name| TRACE_HEADERS.contains(&name));
        for (name, value) in TRACE_HEADERS.into_iter().zip(trace) {
            if let Some(value) = value {
                request.append_header(name, &value);
            }
        }
        let running = pin!(run(call, request, context, client, |_| {}));
        let Completed { outcome, response } = match select(pin!(ended.closed()), running).await {
            Either::Left(_) => return,
            Either::Right((completed, _)) => completed,
        };
        let cookie =
            response.and_then(|response| response.header("set-cookie").map(<[u8]>::to_vec));
        // If this fails, the call has been cancelled.
        let _ = ended.send(EndedRound { outcome, cookie });
    }
}
