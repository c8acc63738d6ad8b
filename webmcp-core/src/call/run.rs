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
use crate::tool::{AgentCall, Bindings, Kind, Limits, Plan, Surface, Tool, ToolResult, ToolSet};

/// A call that is ready to run, and no longer borrows its arguments.
pub(crate) struct Call<'a> {
    tool: &'a Tool,
    step: Step<'a>,
}

enum Step<'a> {
    Send(&'a Plan, Prepared<'a>),
    Done(ToolResult),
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
                Ok(prepared) => Step::Send(plan, prepared),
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

    /// Sends the call through the app. If its route answered, that response comes too, for its headers.
    pub(crate) async fn run<E: Exchange>(self, mut exchange: E, limits: &Limits) -> (Ended<'a>, Option<E::Response>) {
        let Self { tool, step } = self;
        let mut span = CallSpan::new(tool, Surface::Mcp);
        let (plan, mut prepared) = match step {
            Step::Send(plan, prepared) => (plan, prepared),
            Step::Done(result) => {
                span.set_outcome(if result.is_error() { "refused" } else { "ok" });
                return (Ended { tool, result, span }, None);
            }
        };
        let (misfits, selection) = (std::mem::take(&mut prepared.misfits), std::mem::take(&mut prepared.selection));
        let request = address(&mut exchange, tool, prepared);
        let sending = pin!(async {
            let mut response = exchange.call(request).await;
            let reader =
                Reader { method: &plan.method, tool: Some(tool), selection: &selection, surface: Surface::Mcp, limits };
            (reader.read::<E>(&mut response).await, response)
        });
        let Some((mut result, response)) = span.run(sending).await else {
            return (Ended { tool, result: ToolResult::panicked(), span }, None);
        };
        if (400..500).contains(&response.status()) {
            result.add_lines(&misfits);
        }
        span.set_outcome(if result.is_error() { "error" } else { "ok" });
        (Ended { tool, result, span }, Some(response))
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
