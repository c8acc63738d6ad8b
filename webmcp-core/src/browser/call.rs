//! Calls that come from a page.

use std::borrow::Cow;
use std::pin::pin;

use percent_encoding::percent_decode;

use crate::call::{
    BrowserExchange, CallSpan, Exchange, Reader, Response, catch_panic, is_refused, is_success, parse_selection,
    refuse_unnamed, text_response,
};
use crate::http::header::{FIELDS_HEADER, RESULT_HEADER, describes_body, misleads_gate};
use crate::http::json;
use crate::http::media::{JSON, content_encoding};
use crate::http::path::split_query;
use crate::tool::{AgentCall, PANICKED, Reporter, Shaping, Surface, Tool, ToolResult, ToolSet, Written};

/// Runs a browser's call in its tracing span, and turns a panic into a response.
pub async fn watch<R: Response>(call: AgentCall, response: impl Future<Output = R>) -> R {
    let mut span = CallSpan::new(call.tool(), call.surface());
    let Some(response) = span.run(pin!(response)).await else { return text_response(500, PANICKED) };
    span.set_outcome(if is_success(&call, response.status()) { "ok" } else { "error" });
    response
}

/// Answers a request that names a tool. `call` is none if there is no such tool for its method, and
/// `gate` is the method and path at which the provider is given `tools`.
pub(crate) async fn serve<E: BrowserExchange>(
    mut exchange: E,
    call: Option<AgentCall>,
    gate: (&str, &str),
    tools: ToolSet,
) -> E::Response {
    let (method, limits) = (exchange.method().to_owned(), tools.terms().limits);
    // The answer to HEAD has no body to hold a result.
    let wants_result = exchange.header(RESULT_HEADER).is_some() && method != "HEAD";
    let selection =
        exchange.header(FIELDS_HEADER).map(|json| parse_selection(&percent_decode(json).decode_utf8_lossy()));
    exchange.remove_headers(|name| {
        matches!(name, RESULT_HEADER | FIELDS_HEADER) || (wants_result && name == "accept-encoding")
    });

    // The app's auth may read the query.
    let (_, query) = split_query(exchange.target());
    let spare = exchange.retargeted(gate.0, &format!("{}{query}", gate.1));
    let answered = match &call {
        Some(call) => Some(watch(call.clone(), exchange.forward(call.clone())).await),
        None => None,
    };
    let (mut response, tool) = match answered.filter(|response| !is_refused(response)) {
        Some(response) => (response, call.as_ref().map(AgentCall::tool)),
        None => (turn_away(spare, tools).await, None),
    };

    // The runtime words a refusal, and the browser can read a compressed body where we cannot.
    let shaping = tool.and_then(Tool::plan).map(|plan| &plan.shaping);
    let is_left_to_page = content_encoding(&response).is_some() && !shaping.is_some_and(Shaping::is_strict);
    if !wants_result || is_refused(&response) || is_left_to_page {
        return response;
    }
    // The runtime has checked the selection.
    let selection =
        selection.and_then(Result::ok).filter(|_| shaping.is_some_and(|shaping| shaping.selector.is_some()));
    let reader = Reader {
        method: &method,
        tool,
        selection: &selection.unwrap_or_default(),
        reporter: Reporter::default(),
        surface: Surface::Browser,
        limits: &limits,
    };
    let result = catch_panic(pin!(reader.read::<E>(&mut response))).await;
    with_result(response, &result.unwrap_or_else(ToolResult::panicked))
}

/// Answers a call that is not for its tool's route. A caller whom the app keeps out gets what a real
/// call would, and so cannot tell which tools exist.
async fn turn_away<E: Exchange>(gate: Option<E>, tools: ToolSet) -> E::Response {
    let Some(mut gate) = gate else { return refuse_unnamed() };
    gate.remove_headers(|name| misleads_gate(name) && name != "accept-encoding");
    // A 400 is the provider missing its page's query.
    let response = catch_panic(pin!(gate.gate(tools))).await;
    response.filter(|response| !matches!(response.status(), 200..300 | 400)).unwrap_or_else(refuse_unnamed)
}

/// Puts a result in place of its response, whose cookies and other headers stay.
fn with_result<R: Response>(mut response: R, result: &ToolResult) -> R {
    let status = response.status().to_string();
    response
        .remove_headers(|name| describes_body(name) || matches!(name, "cache-control" | "location" | RESULT_HEADER));
    response.replace(200, json::to_vec(&Written(Cow::Borrowed(result)), result.size_hint() + 128).into());
    for (name, value) in [("content-type", JSON), ("cache-control", "no-store"), (RESULT_HEADER, &status)] {
        response.append_header(name, value.as_bytes());
    }
    response
}
