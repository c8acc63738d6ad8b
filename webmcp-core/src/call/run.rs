//! The second half of a call: sends its request through the app, and reads the response.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select;

use super::context::Context;
use super::event::Reason;
use super::exchange::{Exchange, Misrouted, Response};
use super::job::JobStarter;
use super::link;
use super::linking::Linking;
use super::log::CallLog;
use super::outcome::Outcome;
use super::prepare::Call;
use super::response::{PagePlace, Reader};
use super::rounds::{Client, Rounds};
use crate::tool::{AgentCall, Pass, Plan, Surface, ToolResult};

/// A write waits for its place in the history, so that a shutdown does not lose it, but not for a store that hangs.
const MAX_WAIT_FOR_HISTORY: Duration = Duration::from_millis(250);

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
    mut call: Box<Call>,
    mut exchange: E,
    context: &Context,
    client: Client,
    on_response: impl FnOnce(&E::Response),
) -> Completed<E::Response> {
    if let Some(Err(message)) = call
        .request
        .as_ref()
        .map(|request| request.check_headers(&exchange))
    {
        return complete(
            &mut call.log,
            Outcome::Refused(Reason::InvalidArguments, message),
            None,
        );
    }
    let reporter = client.reporter.clone();
    let takes_tasks = client.takes_tasks;
    let mut rounds = None;
    if call.tool.plan().is_some_and(Plan::asks) {
        let resumed = match Rounds::binding(&call, context, &exchange) {
            Ok(binding) => Box::pin(Rounds::resume(&call, context, binding, client)).await,
            Err(outcome) => Err(outcome),
        };
        match resumed {
            Ok(resumed) => rounds = Some(Box::new(resumed)),
            Err(outcome) => return complete(&mut call.log, *outcome, None),
        }
    }
    let mut linked = None;
    if let Linking::Upload(_) | Linking::DownloadIfLarge(_) = call.link {
        linked = link::remember(&mut call, &exchange, context, rounds.as_deref());
        if let (Linking::Upload(_), Some(linked)) = (&call.link, &linked) {
            let outcome = Box::pin(link::offer_upload(linked, context, &mut call.log)).await;
            return Completed {
                outcome,
                response: None,
            };
        }
    }
    let Call {
        link: linking,
        tool,
        request,
        read_options,
        log,
        ..
    } = &mut *call;
    let target = request
        .as_ref()
        .map_or(exchange.target(), |request| &request.target);
    let job_starter = JobStarter::new(tool, context, &exchange, target, takes_tasks);
    if let (Some(request), Some(plan)) = (request.take(), tool.plan())
        && request.replace(plan, &mut exchange).is_err()
    {
        return complete(log, Outcome::Misrouted, None);
    }
    log.set_request(exchange.method(), exchange.target());
    let place = PagePlace::new(tool, context, &exchange);
    let mut agent_call = log.agent_call(tool);
    agent_call.reporter = reporter.clone();
    agent_call.lookups.clone_from(&context.lookups);
    if let Some(rounds) = &rounds {
        agent_call.round = Some(Arc::clone(&rounds.round));
        log.is_confirmed |= rounds.round.notes().kept.is_confirmed;
        rounds.set_idempotency_key(tool, &mut exchange);
    }
    context.add_agent_extensions(&mut exchange);
    if context.surface == Surface::Mcp {
        exchange.insert_extension(Pass::Tool);
    }

    let mut response = match log.run(pin!(exchange.send_to_tool(agent_call))).await {
        Some(Ok(response)) => response,
        Some(Err(Misrouted)) => return complete(log, Outcome::Misrouted, None),
        None => return panicked(),
    };
    log.status = Some(response.status());
    on_response(&response);
    // Open questions count only if the handler failed.
    if response.status() >= 400
        && let Some(outcome) = rounds.and_then(|rounds| rounds.open_questions())
    {
        return complete(log, outcome, Some(response));
    }

    if !matches!(linking, Linking::Never) && link::is_file(tool, &response) {
        let offering = Box::pin(link::offer_download::<E>(
            linked.as_deref(),
            &mut response,
            context,
            log,
        ));
        if let Some(outcome) = offering.await {
            return Completed {
                outcome,
                response: Some(response),
            };
        }
    }

    let reader = Reader {
        tool: Some(tool),
        options: read_options,
        reporter: &reporter,
        surface: context.surface,
        limits: &context.config.limits,
        place: place.as_deref(),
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
    outcome.write_to(log, &read_options.type_errors);
    if let Some(recorded) = log.record_write() {
        select(recorded, Box::pin(E::sleep(MAX_WAIT_FOR_HISTORY))).await;
    }
    Completed {
        outcome,
        response: Some(response),
    }
}

fn complete<R>(log: &mut CallLog, outcome: Outcome, response: Option<R>) -> Completed<R> {
    outcome.write_to(log, &[]);
    Completed { outcome, response }
}

/// The call's log has recorded the panic already.
fn panicked<R>() -> Completed<R> {
    Completed {
        outcome: Outcome::Result(ToolResult::panicked()),
        response: None,
    }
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
