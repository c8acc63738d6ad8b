//! The second half of a call: sends its request through the app, and reads the response.

use std::pin::pin;
use std::sync::Arc;

use super::exchange::{Exchange, Misrouted, Response, text_response};
use super::job::JobStarter;
use super::log::CallLog;
use super::outcome::Outcome;
use super::prepare::Call;
use super::response::Reader;
use super::rounds::{Client, Rounds};
use crate::tool::{AgentCall, PANICKED, Pass, Surface, Tool, ToolResult, ToolSet};

/// The outcome of a call, and the route's response if it gave one. The response's headers are still
/// intact.
pub(crate) struct Completed<R> {
    pub(crate) outcome: Outcome,
    pub(crate) response: Option<R>,
}

/// Runs a call. `exchange` is the caller's own request, whose credentials the tool's request keeps.
///
/// `on_response` sees the route's response before its body is read.
pub(crate) async fn run<E: Exchange>(
    call: Call<'_>,
    mut exchange: E,
    tools: &ToolSet,
    client: Client,
    on_response: impl FnOnce(&E::Response),
) -> Completed<E::Response> {
    let reporter = client.reporter.clone();
    let job_starter = JobStarter::new(call.tool, tools, &exchange, client.takes_tasks);
    let surface = call.log.surface();
    let panicked = || Completed {
        outcome: Outcome::Result(ToolResult::panicked()),
        response: None,
    };

    let rounds = match Rounds::resume(&call, tools, &exchange, client) {
        Ok(rounds) => rounds,
        Err(outcome) => return complete(call.log, *outcome, None),
    };
    if let Some(rounds) = &rounds
        && let Err(outcome) = Box::pin(rounds.begin(&call, &tools.config().asking)).await
    {
        return complete(call.log, *outcome, None);
    }
    let mut log = call.log;
    if let Some(request) = call.request
        && request.replace(&mut exchange).is_err()
    {
        return complete(log, Outcome::Misrouted, None);
    }
    let mut agent_call = log.agent_call(call.tool);
    agent_call.reporter = reporter.clone();
    agent_call.lookups.clone_from(&tools.lookups);
    if let Some(rounds) = &rounds {
        agent_call.round = Some(Arc::clone(&rounds.round));
        log.is_confirmed |= rounds.round.notes().kept.is_confirmed;
        rounds.set_idempotency_key(call.tool, &mut exchange);
    }

    for insert in tools.identity.extensions() {
        exchange.with_extensions(insert);
    }
    if surface == Surface::Mcp {
        exchange.insert_extension(Pass::Tool);
    }
    let mut response = match log.run(pin!(exchange.send_to_tool(agent_call))).await {
        Some(Ok(response)) => response,
        Some(Err(Misrouted)) => return complete(log, Outcome::Misrouted, None),
        None => return panicked(),
    };
    log.status = Some(response.status());
    on_response(&response);
    // A handler that succeeds has done without the answers that it asked for.
    if response.status() >= 400
        && let Some(outcome) = rounds.and_then(|rounds| rounds.open_questions())
    {
        return complete(log, outcome, Some(response));
    }

    let limits = &tools.config().limits;
    let reader = Reader {
        tool: Some(call.tool),
        options: &call.read_options,
        reporter: &reporter,
        surface,
        limits,
    };
    let Some(result) = log.run(pin!(reader.read::<E>(&mut response))).await else {
        return panicked();
    };
    let outcome = if let Some(starter) = job_starter
        && let Some(job) = starter.job(&response, &result)
    {
        match starter.task(&job) {
            Some(task) => Outcome::Task(task),
            None => Outcome::Result(starter.explain(&job, result)),
        }
    } else {
        Outcome::Result(result)
    };
    complete(log, outcome, Some(response))
}

fn complete<R>(mut log: CallLog, outcome: Outcome, response: Option<R>) -> Completed<R> {
    log.set_outcome(outcome.label(response.is_some()));
    Completed { outcome, response }
}

/// Sends a request that names a tool but asks for no result, and returns the route's own response.
pub(crate) async fn send_unread<E: Exchange>(
    tool: &Tool,
    exchange: E,
    mut log: CallLog,
) -> Result<E::Response, Misrouted> {
    log.set_tool(tool);
    let call = log.agent_call(tool);
    let Some(sent) = log.run(pin!(exchange.send_to_tool(call.clone()))).await else {
        return Ok(text_response(500, PANICKED));
    };
    log.status = sent.as_ref().ok().map(Response::status);
    log.set_outcome(match &sent {
        Ok(response) if is_success(&call, response.status()) => "ok",
        Ok(_) => "error",
        Err(Misrouted) => "refused",
    });
    sent
}

/// Returns true if the agent is told that a response with this status is a success.
pub fn is_success(call: &AgentCall, status: u16) -> bool {
    status < 300
        || (status < 400
            && call
                .tool()
                .plan()
                .is_some_and(|plan| plan.redirect_is_success))
}
