//! Runs all rounds of a call within one request, for a client that does not repeat the call itself.

use std::future::pending;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::future::{Either, join_all, select};
use serde::Serialize;
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;

use super::sessions::SessionKey;
use super::sessions::waiting::{self, Answer, Mailbox, Permit, Sender};
use crate::call::{Call, Client, Completed, Exchange, Outcome, Questions, Retry, run};
use crate::error::start_of;
use crate::json;
use crate::tool::AgentMessage;
use crate::tool::{InputRequest, LookupCache, ToolResult, ToolSet};

const MAX_ROUNDS: usize = 100;
/// How many pings test whether a client's requests reach this process. A load balancer that spreads
/// requests is unlikely to send all of them here.
const PROBES: usize = 3;
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) const WRONG_REPLICA: &str = "The client's answers do not reach the server process that asked. If the app has \
    several replicas, its load balancer must choose one by a hash of the header `Mcp-Session-Id`; in nginx, write \
    `hash $http_mcp_session_id consistent;`. If the caller's cookies or token change from one request to the next, the \
    app's provider must name the caller with `set_principal`.";
const RIGHTS_CHANGED: &str =
    "The caller's rights changed while the user was being asked, so the call was stopped.";

/// Where the answers to a call's questions come from.
pub(super) enum Answerer<'a> {
    Live(LiveClient<'a>),
    /// The answers that a test has given to its `Caller`, each with its question's key.
    Scripted(Vec<(String, Value)>),
}

/// A client before revision 2026-07-28. A question is a request to it, and the answer arrives as
/// another message.
pub(super) struct LiveClient<'a> {
    session: &'a SessionKey,
    messages: mpsc::Sender<Vec<u8>>,
    /// Whether the client's answers might go to another replica, which has not been tested yet.
    needs_probe: bool,
    /// The sender of the last answer.
    newest_sender: Option<Box<Sender>>,
}

/// Runs a call. If there is an `answerer`, gets the answers to the call's questions from it and
/// runs the call again.
pub(super) async fn run_rounds<E: Exchange>(
    call: Call<'_>,
    exchange: E,
    tools: &ToolSet,
    client: Client,
    answerer: Option<Answerer<'_>>,
    on_response: impl FnMut(&E::Response),
) -> Completed<E::Response> {
    match answerer {
        // The box keeps the future of every other call small.
        Some(answerer) => Box::pin(repeat(call, exchange, tools.clone(), client, answerer)).await,
        None => run(call, exchange, tools, client, on_response).await,
    }
}

async fn repeat<E: Exchange>(
    mut call: Call<'_>,
    mut exchange: E,
    mut tools: ToolSet,
    mut client: Client,
    mut answerer: Answerer<'_>,
) -> Completed<E::Response> {
    let failed = |message: String| Completed {
        outcome: Outcome::Result(ToolResult::error(message)),
        response: None,
    };
    let (started, timeout) = (Instant::now(), tools.config().asking.timeout);
    for round in 0..MAX_ROUNDS {
        let (next_call, next_client) = (call.for_next_round(), client.for_next_round());
        // Only the original has what the framework knows about the connection, so it is kept for
        // the first round that reaches the route.
        let mut next_exchange = exchange.copy_head();
        if round == 0 && client.will_be_asked_to_confirm(&call) {
            std::mem::swap(&mut exchange, &mut next_exchange);
        }
        let Questions {
            input_requests,
            request_state,
        } = match run(call, exchange, &tools, client, |_| {}).await {
            Completed {
                outcome: Outcome::Questions(questions),
                ..
            } => questions,
            completed => return completed,
        };
        (call, client, exchange) = (next_call, next_client, next_exchange);

        let mut answers = Map::new();
        for (key, request) in input_requests {
            let answer = match &mut answerer {
                Answerer::Live(live) => {
                    let time_left = timeout.saturating_sub(started.elapsed());
                    let asking = pin!(live.ask::<E>(request, time_left, call.fingerprint.len()));
                    match select(asking, pin!(revocation::<E>(&tools))).await {
                        Either::Left((answer, _)) => answer,
                        Either::Right(_) => Err(AgentMessage::new(
                            "The user has revoked this agent's access.",
                        )),
                    }
                }
                Answerer::Scripted(script) => take_scripted(script, &key, &request),
            };
            match answer {
                Ok(answer) => answers.insert(key, answer),
                Err(cause) => {
                    return failed(format!(
                        "This call needs an answer and has not got one, so it was stopped. {}",
                        String::from(cause)
                    ));
                }
            };
        }
        // The user may have taken long, so the caller is authenticated anew.
        tools.lookups = Some(LookupCache::default());
        if let Answerer::Live(live) = &mut answerer
            && let Some(sender) = live.newest_sender.take()
        {
            let Sender {
                headers,
                tools: current,
            } = *sender;
            let is_still_allowed =
                current.get(call.tool.name()).is_some() && current.is_in_scope(call.tool);
            if !is_still_allowed || current.bound != tools.bound {
                return failed(RIGHTS_CHANGED.to_owned());
            }
            tools = current;
            let is_trace = |name: &str| matches!(name, "traceparent" | "tracestate");
            exchange.remove_headers(|name| !is_trace(name));
            for (name, value) in headers.iter().filter(|(name, _)| !is_trace(name)) {
                exchange.append_header(name, value);
            }
        }
        client.retry = Retry::new(answers, request_state);
        call.log.start();
    }
    failed(format!(
        "This call was stopped after {MAX_ROUNDS} rounds of questions."
    ))
}

/// Waits until the caller's grant has ended, and looks for that at each keep-alive.
async fn revocation<E: Exchange>(tools: &ToolSet) {
    let (Some(grant_id), Some(store)) = (tools.identity.grant_id(), &tools.config().asking.store)
    else {
        return pending().await;
    };
    loop {
        E::sleep(tools.config().limits.keep_alive).await;
        if let Ok(false) = store.has_grant(grant_id).await {
            return;
        }
    }
}

fn take_scripted(
    script: &mut Vec<(String, Value)>,
    key: &str,
    request: &InputRequest,
) -> Result<Value, AgentMessage> {
    match script.iter().position(|(own, _)| own == key) {
        Some(position) => Ok(script.remove(position).1),
        None => Err(AgentMessage::new(format!(
            "The `Caller` has no answer left for the question `{key}`: {}",
            request.summary()
        ))),
    }
}

impl<'a> LiveClient<'a> {
    pub(super) fn over_http(session: &'a SessionKey, messages: mpsc::Sender<Vec<u8>>) -> Self {
        Self {
            needs_probe: true,
            ..Self::in_process(session, messages)
        }
    }

    pub(super) fn in_process(session: &'a SessionKey, messages: mpsc::Sender<Vec<u8>>) -> Self {
        Self {
            session,
            messages,
            needs_probe: false,
            newest_sender: None,
        }
    }

    /// Sends one question and waits for its answer. The error says why there is none.
    async fn ask<E: Exchange>(
        &mut self,
        mut request: InputRequest,
        timeout: Duration,
        argument_bytes: usize,
    ) -> Result<Value, AgentMessage> {
        let _permit = Permit::acquire(self.session, argument_bytes).ok_or(AgentMessage::new(
            "Too many calls are waiting for answers; try again later.",
        ))?;
        // The pings go first, because some clients read nothing else while they show a question.
        let mut pongs = Vec::new();
        if std::mem::take(&mut self.needs_probe) {
            for _ in 0..PROBES {
                let (id, pong) = waiting::expect_answer(self.session);
                self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": "ping" }))
                    .await;
                pongs.push(pong);
            }
        }
        let (id, answer) = waiting::expect_answer(self.session);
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
            Either::Left((Answer { outcome, sender }, _)) => {
                dialog.is_open = false;
                self.newest_sender = Some(Box::new(sender));
                outcome.map_err(|error| {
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
