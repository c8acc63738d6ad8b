//! A call that the server makes itself, from its arguments to its result.

use std::pin::pin;
use std::sync::Arc;

use serde_json::Value;

use super::arguments::Arguments;
use super::confirmation::message;
use super::exchange::{Exchange, Response, ToolRequest};
use super::request::{Prepared, prepare};
use super::response::Reader;
use super::rounds::{Consent, Pause, Retry, Rounds, credentials};
use super::search::{find, relay};
use super::span::CallSpan;
use crate::http::Message;
use crate::http::header::describes_message;
use crate::tool::{AgentCall, Bindings, Kind, Limits, Reporter, Surface, Tool, ToolResult, ToolSet};

const DECLINED: &str = "The user did not confirm this call, so nothing was run. Do not try it again unasked.";

/// A call that is ready to run, and no longer borrows its arguments.
pub(crate) struct Call<'a> {
    tool: &'a Tool,
    step: Step<'a>,
    /// Set if its tool asks.
    asking: Option<Box<Asking<'a>>>,
    resource: Option<Box<Wanted>>,
}

/// The resource that a call reads.
pub(crate) struct Wanted {
    pub(crate) uri: String,
    /// Whether that names other contents for another caller.
    pub(crate) is_personal: bool,
}

struct Asking<'a> {
    arguments: String,
    /// What the user must say yes to.
    confirmation: Option<String>,
    rounds: Option<Rounds<'a>>,
}

enum Step<'a> {
    Send(Prepared<'a>),
    Done(ToolResult),
    Paused(Pause),
}

/// A call whose response has started, or that needs none.
pub(crate) struct Sent<'a, R> {
    tool: &'a Tool,
    span: CallSpan,
    response: Result<R, ToolResult>,
    misfits: Vec<String>,
    selection: Vec<String>,
    reporter: Reporter,
    pause: Option<Box<Pause>>,
    resource: Option<Box<Wanted>>,
}

/// A call that has run. Its span closes when this is dropped.
pub(crate) struct Ended<'a> {
    pub(crate) tool: &'a Tool,
    pub(crate) result: ToolResult,
    pub(crate) span: CallSpan,
    pub(crate) resource: Option<Box<Wanted>>,
    /// If this is set, the result only says that the caller could not be asked.
    pub(crate) pause: Option<Box<Pause>>,
}

impl<'a> Call<'a> {
    /// The call to the tool of this name, if the caller has such a one and `is_offered` takes it.
    pub(crate) fn of(
        tools: &'a ToolSet,
        name: &str,
        arguments: &Arguments<'_>,
        is_offered: fn(&Tool) -> bool,
    ) -> Option<Self> {
        let own = tools
            .search()
            .and_then(|search| Some((search, search.tools().into_iter().find(|own| own.name() == name)?)));
        let Some((search, tool)) = own else {
            return Some(Self::prepare(tools.get(name).filter(|tool| is_offered(tool))?, &tools.bound, arguments));
        };
        if tool.is(&search.find) {
            return Some(Self { tool, step: Step::Done(find(tools, search, arguments)), asking: None, resource: None });
        }
        let relayed = relay(tools, search, tool, arguments)
            .and_then(|(tool, json)| Ok(Self::prepare(tool, &tools.bound, &Arguments::parse(&json)?)));
        Some(relayed.unwrap_or_else(|fault| Self {
            tool,
            step: Step::Done(ToolResult::error(fault)),
            asking: None,
            resource: None,
        }))
    }

    pub(crate) fn prepare(tool: &'a Tool, bound: &Bindings, arguments: &Arguments<'_>) -> Self {
        let step = match &tool.0.kind {
            Kind::Request(plan) => match prepare(plan, bound, arguments) {
                Ok(prepared) => Step::Send(prepared),
                Err(message) => Step::Done(ToolResult::error(message)),
            },
            Kind::Static { text, takes } => {
                let checked =
                    takes.as_ref().map_or(Ok(()), |takes| arguments.check(takes.iter().map(String::as_str), &[]));
                Step::Done(checked.map_or_else(ToolResult::error, |()| ToolResult::of_text(text.clone())))
            }
            Kind::Client { .. } => Step::Done(ToolResult::error("This tool runs only in a page.".to_owned())),
        };
        let asking = tool.plan().filter(|plan| plan.asks() && matches!(step, Step::Send(_))).map(|plan| {
            let confirmation = plan.confirmation.as_ref().map(|question| message(tool, question, bound, arguments));
            Box::new(Asking { arguments: arguments.canonical(), confirmation, rounds: None })
        });
        Self { tool, step, asking, resource: None }
    }

    pub(crate) fn reading(self, wanted: Wanted) -> Self {
        Self { resource: Some(Box::new(wanted)), ..self }
    }

    /// Why its arguments make no request, if they do not.
    pub(crate) fn refusal(&self) -> Option<&str> {
        if let Step::Done(result) = &self.step { result.is_error().then(|| result.text()) } else { None }
    }

    /// Whether [`resume`](Self::resume) has anything to do.
    pub(crate) fn asks(&self) -> bool {
        self.asking.is_some()
    }

    /// Takes the answers of earlier rounds, or refuses their state. Until then a call that needs a yes does not run.
    pub(crate) fn resume(
        &mut self,
        tools: &'a ToolSet,
        request: &impl Exchange,
        retry: Retry,
        capabilities: Option<Value>,
    ) -> Result<(), &'static str> {
        let (Some(asking), terms) = (&mut self.asking, tools.terms()) else { return Ok(()) };
        let (arguments, bound) = (std::mem::take(&mut asking.arguments), format!("{:?}", tools.bound));
        let call = [self.tool.name(), &arguments, &bound].map(str::as_bytes);
        // The endpoint's query may hold a key.
        let unnamed =
            credentials(request, terms).chain([request.target().as_bytes()]).filter(|_| tools.principal.is_none());
        let caller = tools.principal.iter().map(|name| name.as_bytes()).chain(unnamed);
        let rounds = Rounds::resume(terms, call.into_iter().chain(caller), retry, capabilities)?;
        match asking.confirmation.take().map(|message| rounds.consent(&message, terms.asking.relies_on_host)) {
            None | Some(Consent::Given) => asking.rounds = Some(rounds),
            Some(Consent::Declined) => self.step = Step::Done(ToolResult::error(DECLINED.to_owned())),
            Some(Consent::Wanted(pause)) => self.step = Step::Paused(pause),
        }
        Ok(())
    }

    /// Whether its route may set a cookie.
    pub(crate) fn may_set_cookies(&self) -> bool {
        self.tool.plan().is_some_and(|plan| !plan.sets_no_cookies)
    }

    /// Sends the call through the app, and waits for the head of its response.
    pub(crate) async fn send<E: Exchange>(
        self,
        mut exchange: E,
        tools: &ToolSet,
        reporter: Reporter,
    ) -> Sent<'a, E::Response> {
        let Self { tool, step, asking, resource } = self;
        let mut span = CallSpan::new(tool, Surface::Mcp);
        let (mut misfits, mut selection, mut pause) = (Vec::new(), Vec::new(), None);
        let response = match step {
            Step::Send(_) if asking.as_ref().is_some_and(|asking| asking.confirmation.is_some()) => {
                Err(ToolResult::error(DECLINED.to_owned()))
            }
            Step::Send(mut prepared) => {
                (misfits, selection) = (std::mem::take(&mut prepared.misfits), std::mem::take(&mut prepared.selection));
                let rounds = asking.as_ref().and_then(|asking| asking.rounds.as_ref());
                let mut request = address(&mut exchange, tool, prepared);
                (request.call.reporter, request.call.round) =
                    (reporter.clone(), rounds.map(|rounds| Arc::clone(&rounds.round)));
                request.call.lookups.clone_from(&tools.lookups);
                let response = span.run(pin!(exchange.call(request))).await;
                // A handler that succeeds has done without its answer.
                pause = rounds
                    .filter(|_| response.as_ref().is_some_and(|response| response.status() >= 400))
                    .and_then(Rounds::pause)
                    .map(Box::new);
                response.ok_or_else(ToolResult::panicked)
            }
            Step::Done(result) => {
                span.set_outcome(if result.is_error() { "refused" } else { "ok" });
                Err(result)
            }
            Step::Paused(paused) => {
                pause = Some(Box::new(paused));
                Err(ToolResult::error(String::new()))
            }
        };
        Sent { tool, span, response, misfits, selection, reporter, pause, resource }
    }
}

impl<'a, R: Response> Sent<'a, R> {
    /// The route's response, if it has answered.
    pub(crate) fn response(&self) -> Option<&R> {
        self.response.as_ref().ok()
    }

    /// Reads the response's body, and makes the result.
    pub(crate) async fn read<E: Exchange<Response = R>>(self, limits: &Limits) -> Ended<'a> {
        let Self { tool, mut span, response, misfits, selection, reporter, pause, resource } = self;
        let mut response = match (response, pause.as_deref()) {
            (Ok(response), None) => response,
            (Err(result), None) => return Ended { tool, result, span, pause, resource },
            (_, Some(paused)) => {
                span.set_outcome("asked");
                let text = if let Pause::Unable(_, text) = paused { text.clone() } else { String::new() };
                return Ended { tool, result: ToolResult::error(text), span, pause, resource };
            }
        };
        let method = tool.route().map_or("", |(method, _)| method);
        let reader = Reader {
            method,
            tool: Some(tool),
            selection: &selection,
            reporter,
            is_resource: resource.is_some(),
            surface: Surface::Mcp,
            limits,
        };
        let Some(mut result) = span.run(pin!(reader.read::<E>(&mut response))).await else {
            return Ended { tool, result: ToolResult::panicked(), span, pause, resource };
        };
        if (400..500).contains(&response.status()) {
            result.add_lines(&misfits);
        }
        span.set_outcome(if result.is_error() { "error" } else { "ok" });
        Ended { tool, result, span, pause, resource }
    }
}

/// Turns the headers of the caller's request into those of the tool's.
fn address(exchange: &mut impl Message, tool: &Tool, prepared: Prepared<'_>) -> ToolRequest {
    // The message's own type nearly always serves the tool too.
    let content_type = prepared.body.as_ref().map(|body| body.content_type.as_bytes());
    let types = exchange.headers().filter(|(name, _)| *name == "content-type").map(|(_, value)| value);
    let keeps_type = types.eq(content_type);
    exchange.remove_headers(|name| describes_message(name) && !(keeps_type && name == "content-type"));
    prepared.bound_headers.iter().for_each(|bound| exchange.remove_headers(|name| name.eq_ignore_ascii_case(bound)));
    for (name, value) in &prepared.headers {
        // What the caller or a proxy has set beats what the agent says.
        if exchange.header(name).is_none() {
            exchange.append_header(name, value.as_bytes());
        }
    }
    if let Some(body) = &prepared.body {
        if !keeps_type {
            exchange.append_header("content-type", body.content_type.as_bytes());
        }
        exchange.append_header("content-length", body.bytes.len().to_string().as_bytes());
    }
    let call = AgentCall::new(tool.clone(), Surface::Mcp);
    ToolRequest { call, target: prepared.target, body: prepared.body.map(|body| body.bytes.into()).unwrap_or_default() }
}
