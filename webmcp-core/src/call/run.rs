//! A call that the server makes itself, from its arguments to its result.

use std::pin::pin;

use super::arguments::Arguments;
use super::exchange::{Exchange, Response, ToolRequest};
use super::request::{Prepared, prepare};
use super::response::Reader;
use super::search::{find, relay};
use super::span::CallSpan;
use crate::http::Message;
use crate::http::header::describes_message;
use crate::tool::{AgentCall, Bindings, Kind, Limits, Reporter, Surface, Tool, ToolResult, ToolSet};

/// A call that is ready to run, and no longer borrows its arguments.
pub(crate) struct Call<'a> {
    tool: &'a Tool,
    step: Step<'a>,
}

enum Step<'a> {
    Send(Prepared<'a>),
    Done(ToolResult),
}

/// A call whose response has started, or that needs none.
pub(crate) struct Sent<'a, R> {
    tool: &'a Tool,
    span: CallSpan,
    response: Result<R, ToolResult>,
    misfits: Vec<String>,
    selection: Vec<String>,
    reporter: Reporter,
}

/// A call that has run. Its span closes when this is dropped.
pub(crate) struct Ended<'a> {
    pub(crate) tool: &'a Tool,
    pub(crate) result: ToolResult,
    pub(crate) span: CallSpan,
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
            return Some(Self { tool, step: Step::Done(find(tools, search, arguments)) });
        }
        let relayed = relay(tools, search, tool, arguments)
            .and_then(|(tool, json)| Ok(Self::prepare(tool, &tools.bound, &Arguments::parse(&json)?)));
        Some(relayed.unwrap_or_else(|fault| Self { tool, step: Step::Done(ToolResult::error(fault)) }))
    }

    fn prepare(tool: &'a Tool, bound: &Bindings, arguments: &Arguments<'_>) -> Self {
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
        Self { tool, step }
    }

    /// Whether its route may set a cookie.
    pub(crate) fn may_set_cookies(&self) -> bool {
        self.tool.plan().is_some_and(|plan| !plan.sets_no_cookies)
    }

    /// Sends the call through the app, and waits for the head of its response.
    pub(crate) async fn send<E: Exchange>(self, mut exchange: E, reporter: Reporter) -> Sent<'a, E::Response> {
        let Self { tool, step } = self;
        let mut span = CallSpan::new(tool, Surface::Mcp);
        let mut prepared = match step {
            Step::Send(prepared) => prepared,
            Step::Done(result) => {
                span.set_outcome(if result.is_error() { "refused" } else { "ok" });
                return Sent {
                    tool,
                    span,
                    response: Err(result),
                    misfits: Vec::new(),
                    selection: Vec::new(),
                    reporter,
                };
            }
        };
        let (misfits, selection) = (std::mem::take(&mut prepared.misfits), std::mem::take(&mut prepared.selection));
        let mut request = address(&mut exchange, tool, prepared);
        request.call.reporter = reporter.clone();
        let response = span.run(pin!(exchange.call(request))).await.ok_or_else(ToolResult::panicked);
        Sent { tool, span, response, misfits, selection, reporter }
    }
}

impl<'a, R: Response> Sent<'a, R> {
    /// The route's response, if it has answered.
    pub(crate) fn response(&self) -> Option<&R> {
        self.response.as_ref().ok()
    }

    /// Reads the response's body, and makes the result.
    pub(crate) async fn read<E: Exchange<Response = R>>(self, limits: &Limits) -> Ended<'a> {
        let Self { tool, mut span, response, misfits, selection, reporter } = self;
        let mut response = match response {
            Ok(response) => response,
            Err(result) => return Ended { tool, result, span },
        };
        let method = tool.route().map_or("", |(method, _)| method);
        let reader =
            Reader { method, tool: Some(tool), selection: &selection, reporter, surface: Surface::Mcp, limits };
        let Some(mut result) = span.run(pin!(reader.read::<E>(&mut response))).await else {
            return Ended { tool, result: ToolResult::panicked(), span };
        };
        if (400..500).contains(&response.status()) {
            result.add_lines(&misfits);
        }
        span.set_outcome(if result.is_error() { "error" } else { "ok" });
        Ended { tool, result, span }
    }
}

/// Turns the headers of the caller's request into those of the tool's.
fn address(exchange: &mut impl Message, tool: &Tool, prepared: Prepared<'_>) -> ToolRequest {
    exchange.remove_headers(describes_message);
    prepared.bound_headers.iter().for_each(|bound| exchange.remove_headers(|name| name.eq_ignore_ascii_case(bound)));
    for (name, value) in &prepared.headers {
        // What the caller or a proxy has set beats what the agent says.
        if exchange.header(name).is_none() {
            exchange.append_header(name, value.as_bytes());
        }
    }
    if let Some(body) = &prepared.body {
        exchange.append_header("content-type", body.content_type.as_bytes());
        exchange.append_header("content-length", body.bytes.len().to_string().as_bytes());
    }
    let call = AgentCall::new(tool.clone(), Surface::Mcp);
    ToolRequest { call, target: prepared.target, body: prepared.body.map(|body| body.bytes.into()).unwrap_or_default() }
}
