//! Runs all rounds of a call within one request, for a client that does not repeat the call itself.

use std::future::pending;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::future::{Either, select};
use serde_json::{Map, Value};

use super::sessions::live_client::LiveClient;
use super::sessions::next_round::Carrier;
use crate::call::{
    AuditOutcome, Call, Client, Completed, Context, Exchange, Outcome, Reason, Retry, run,
};
use crate::tool::{AgentMessage, InputRequest, LookupCache, ToolResult};

const MAX_ROUNDS: usize = 100;
const RIGHTS_CHANGED: &str =
    "The caller's rights changed while the user was being asked, so the call was stopped.";
const CARRIER_GONE: &str =
    "The server stopped while it ran this call. If the call is a write, it may have been applied.";

/// Where the answers to a call's questions come from.
pub(super) enum Answerer<'a> {
    Live(LiveClient<'a>),
    /// The answers that a test has given to its `Caller`, each with its question's key.
    Scripted(Vec<(String, Value)>),
}

/// Runs a call. If there is an `answerer`, gets the answers to the call's questions from it and
/// runs the call again.
pub(super) fn run_rounds<E: Exchange>(
    call: Box<Call>,
    exchange: E,
    context: &Context,
    client: Client,
    answerer: Option<Answerer<'_>>,
    on_response: impl FnOnce(&E::Response),
) -> impl Future<Output = Completed<E::Response>> {
    match answerer {
        // The box keeps the future of every other call small.
        Some(answerer) => Either::Left(Box::pin(repeat(
            call,
            exchange,
            context.clone(),
            client,
            answerer,
        ))),
        None => Either::Right(run(call, exchange, context, client, on_response)),
    }
}

async fn repeat<E: Exchange>(
    mut call: Box<Call>,
    mut exchange: E,
    mut context: Context,
    mut client: Client,
    mut answerer: Answerer<'_>,
) -> Completed<E::Response> {
    let failed = |message: &str| Completed {
        outcome: Outcome::Result(ToolResult::error(message)),
        response: None,
    };
    let started = Instant::now();
    let mut carrier: Option<Carrier> = None;
    for _ in 0..MAX_ROUNDS {
        let next = (
            call.for_next_round(),
            client.for_next_round(),
            exchange.copy_head(),
        );
        let completed = match carrier.take() {
            Some(carrier) => carrier.run(call, client, exchange).await,
            None => Some(run(call, exchange, &context, client, |_| {}).await),
        };
        let questions = match completed {
            Some(Completed {
                outcome: Outcome::Questions(questions),
                ..
            }) => questions,
            Some(completed) => return completed,
            None => return failed(CARRIER_GONE),
        };
        (call, client, exchange) = next;
        // The call keeps this outcome if it is dropped while it waits.
        call.log.set_outcome(AuditOutcome::Cancelled);

        let mut answers = Map::new();
        for (key, request) in questions.input_requests {
            let time_left = context
                .config
                .asking
                .timeout
                .saturating_sub(started.elapsed());
            let answer;
            (answer, carrier) = match answerer.ask::<E>(&key, request, time_left, &context).await {
                Ok(answered) => answered,
                Err((reason, cause)) => {
                    call.log.refuse(reason);
                    let cause = String::from(cause);
                    return failed(&format!(
                        "This call needs an answer and has not got one, so it was stopped. {cause}"
                    ));
                }
            };
            answers.insert(key, answer);
        }
        if carrier
            .as_ref()
            .is_some_and(|carrier| !allows_same_call(&carrier.context, &context, &call))
        {
            call.log.refuse(Reason::AccessEnded);
            return failed(RIGHTS_CHANGED);
        }
        context.lookups = Some(LookupCache::default());
        client.retry = Retry::new(answers, questions.request_state);
        call.log.start();
    }
    failed(&format!(
        "This call was stopped after {MAX_ROUNDS} rounds of questions."
    ))
}

/// Returns true if a caller may still make a call that was prepared in an earlier context.
fn allows_same_call(current: &Context, earlier: &Context, call: &Call) -> bool {
    current.tools.get(call.tool.name()).is_some()
        && current.is_in_scope(&call.tool)
        && current.bound == earlier.bound
}

impl Answerer<'_> {
    /// Returns the answer to one question, with the request that has brought it if there is one.
    async fn ask<E: Exchange>(
        &mut self,
        key: &str,
        request: InputRequest,
        time_left: Duration,
        context: &Context,
    ) -> Result<(Value, Option<Carrier>), (Reason, AgentMessage)> {
        match self {
            Self::Live(live) => {
                let asking = pin!(live.ask::<E>(request, time_left));
                match select(asking, pin!(revocation::<E>(context))).await {
                    Either::Left((answered, _)) => answered
                        .map(|(answer, carrier)| (answer, Some(carrier)))
                        .map_err(|cause| (Reason::NoAnswer, cause)),
                    Either::Right(_) => Err((
                        Reason::AccessEnded,
                        AgentMessage::new("The user has revoked this agent's access."),
                    )),
                }
            }
            Self::Scripted(script) => match script.iter().position(|(own, _)| own == key) {
                Some(position) => Ok((script.remove(position).1, None)),
                None => Err((
                    Reason::NoAnswer,
                    AgentMessage::new(format!(
                        "The `Caller` has no answer left for the question `{key}`: {}",
                        request.summary()
                    )),
                )),
            },
        }
    }
}

/// Waits until the caller's grant has ended, and looks for that at each keep-alive.
async fn revocation<E: Exchange>(context: &Context) {
    let (Some(grant_id), Some(sign_in)) = (context.identity.grant_id(), &context.config.sign_in)
    else {
        return pending().await;
    };
    loop {
        E::sleep(context.config.limits.keep_alive).await;
        if let Ok(false) = sign_in.has_grant(grant_id).await {
            return;
        }
    }
}
