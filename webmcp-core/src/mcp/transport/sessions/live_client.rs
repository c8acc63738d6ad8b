//! Asks a client questions while its call waits.

use std::future::pending;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, join_all, select};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::SessionKey;
use super::next_round::Carrier;
use super::permits::Permit;
use super::waiting::{self, Answer, Mailbox};
use crate::call::Exchange;
use crate::error::start_of;
use crate::json;
use crate::tool::{AgentMessage, InputRequest};

/// How many pings test whether a client's requests reach this process. A load balancer that spreads
/// requests is unlikely to send all of them here.
const PROBES: usize = 3;
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) const WRONG_REPLICA: &str = "The client's answers do not reach the server process that asked. If the app has \
    several replicas, its load balancer must choose one by a hash of the header `Mcp-Session-Id`; in nginx, write \
    `hash $http_mcp_session_id consistent;`. If the caller's cookies or token change from one request to the next, the \
    app's provider must name the caller with `set_principal`.";

/// The session of a call that may have to wait for its client.
pub(crate) struct LiveSession {
    pub(crate) key: SessionKey,
    /// The caller whose limit on waiting calls this call counts towards.
    pub(crate) account: Vec<u8>,
    pub(crate) message_bytes: usize,
}

/// A client before revision 2026-07-28. A question is a request to it, and the answer arrives as
/// another message.
pub(crate) struct LiveClient<'a> {
    session: &'a LiveSession,
    messages: mpsc::Sender<Vec<u8>>,
    /// Whether the client's answers might go to another replica, which has not been tested yet.
    needs_probe: bool,
}

impl<'a> LiveClient<'a> {
    pub(crate) fn over_http(session: &'a LiveSession, messages: mpsc::Sender<Vec<u8>>) -> Self {
        Self {
            needs_probe: true,
            ..Self::in_process(session, messages)
        }
    }

    pub(crate) fn in_process(session: &'a LiveSession, messages: mpsc::Sender<Vec<u8>>) -> Self {
        Self {
            session,
            messages,
            needs_probe: false,
        }
    }

    /// Sends one question and waits for its answer. The error says why there is none.
    pub(crate) async fn ask<E: Exchange>(
        &mut self,
        mut request: InputRequest,
        timeout: Duration,
    ) -> Result<(Value, Carrier), AgentMessage> {
        let session = self.session;
        let _permit = Permit::acquire(&session.account, session.message_bytes).ok_or(
            AgentMessage::new("Too many calls are waiting for answers; try again later."),
        )?;
        // The pings go first, because some clients read nothing else while they show a question.
        let mut pongs = Vec::new();
        if std::mem::take(&mut self.needs_probe) {
            for _ in 0..PROBES {
                let (id, pong) = waiting::expect_answer(&self.session.key);
                self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": "ping" }))
                    .await;
                pongs.push(pong);
            }
        }
        let (id, answer) = waiting::expect_answer(&self.session.key);
        if request.params["mode"] == "url" {
            request.params["elicitationId"] = id.clone().into();
        }
        self.send(&ServerRequest {
            jsonrpc: "2.0",
            id: &id,
            request: &request,
        })
        .await;

        let mut dialog = Dialog {
            id: &id,
            messages: &self.messages,
            is_open: true,
        };
        match select(pin!(answer.receive()), pin!(give_up::<E>(pongs, timeout))).await {
            Either::Left((Answer { outcome, carrier }, _)) => {
                dialog.is_open = false;
                outcome.map(|answer| (answer, carrier)).map_err(|error| {
                    AgentMessage::new(format!(
                        "The client could not ask: {}",
                        start_of(error["message"].as_str().unwrap_or_default(), 200)
                    ))
                })
            }
            Either::Right((cause, _)) => Err(AgentMessage::new(cause.to_owned())),
        }
    }

    async fn send(&self, message: &impl Serialize) {
        // If this fails, the client has gone, and the transport drops the call.
        let _ = self.messages.send(json::to_vec(message, 256)).await;
    }
}

/// A question that the client is showing. If the call ends without an answer, as after Stop,
/// dropping this tells the client to close it.
struct Dialog<'a> {
    id: &'a str,
    messages: &'a mpsc::Sender<Vec<u8>>,
    is_open: bool,
}

impl Drop for Dialog<'_> {
    fn drop(&mut self) {
        if self.is_open {
            let notice = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": self.id } });
            // If this fails, the client has gone or has stopped reading.
            let _ = self.messages.try_send(json::to_vec(&notice, 128));
        }
    }
}

#[derive(Serialize)]
struct ServerRequest<'a> {
    jsonrpc: &'static str,
    id: &'a str,
    #[serde(flatten)]
    request: &'a InputRequest,
}

/// Waits until an answer can no longer be expected, and returns the reason.
async fn give_up<E: Exchange>(pongs: Vec<Mailbox<Answer>>, timeout: Duration) -> &'static str {
    let probe_fails = pin!(async {
        let all_pongs = pin!(join_all(pongs.into_iter().map(Mailbox::receive)));
        if let Either::Left(_) = select(all_pongs, pin!(E::sleep(PROBE_TIMEOUT))).await {
            pending::<()>().await;
        }
    });
    match select(probe_fails, pin!(E::sleep(timeout))).await {
        Either::Left(_) => {
            tracing::warn!(target: "webmcp", "{WRONG_REPLICA}");
            WRONG_REPLICA
        }
        Either::Right(_) => "The user did not answer within `answer_timeout`.",
    }
}
