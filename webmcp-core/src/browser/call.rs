//! Calls that come from a page.

use std::borrow::Cow;
use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;
use percent_encoding::percent_decode;

use crate::call::{
    BrowserExchange, CallSpan, Exchange, Pause, Reader, Response, Retry, Rounds, catch_panic, credentials, is_refused,
    is_success, parse_selection, refuse_unnamed, text_response,
};
use crate::http::body::{End, read_body};
use crate::http::header::{ANSWERS_HEADER, FIELDS_HEADER, RESULT_HEADER, describes_body, misleads_gate};
use crate::http::json;
use crate::http::media::{JSON, content_encoding};
use crate::http::path::split_query;
use crate::tool::{AgentCall, PANICKED, Reporter, Shaping, Surface, Terms, Tool, ToolResult, ToolSet, Written};

/// Runs a browser's call in its tracing span, and turns a panic into a response.
pub async fn watch<R: Response>(call: AgentCall, response: impl Future<Output = R>) -> R {
    run_in(&mut CallSpan::new(call.tool(), call.surface()), &call, response).await
}

async fn run_in<R: Response>(span: &mut CallSpan, call: &AgentCall, response: impl Future<Output = R>) -> R {
    let Some(response) = span.run(pin!(response)).await else { return text_response(500, PANICKED) };
    span.set_outcome(if is_success(call, response.status()) { "ok" } else { "error" });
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
    let (method, terms) = (exchange.method().to_owned(), tools.terms());
    // The answer to HEAD has no body to hold a result.
    let wants_result = exchange.header(RESULT_HEADER).is_some() && method != "HEAD";
    let [selection, answers] = [FIELDS_HEADER, ANSWERS_HEADER]
        .map(|name| exchange.header(name).map(|json| percent_decode(json).decode_utf8_lossy().into_owned()));
    exchange.remove_headers(|name| {
        matches!(name, RESULT_HEADER | FIELDS_HEADER | ANSWERS_HEADER) || (wants_result && name == "accept-encoding")
    });

    // The app's auth may read the query.
    let (_, query) = split_query(exchange.target());
    let spare = exchange.retargeted(gate.0, &format!("{}{query}", gate.1));
    let asks = call.as_ref().filter(|call| wants_result && call.tool().plan().is_some_and(|plan| plan.takes_answers));
    let rounds = match asks {
        Some(call) => Box::pin(resume(&mut exchange, call, answers, terms)).await.map(Some),
        None => Ok(None),
    };
    let mut span = None;
    let answered = match (&call, &rounds) {
        (Some(call), Ok(rounds)) => {
            let mut sent = call.clone();
            sent.round = rounds.as_ref().map(|rounds| Arc::clone(&rounds.round));
            Some(run_in(span.insert(CallSpan::new(call.tool(), call.surface())), call, exchange.forward(sent)).await)
        }
        _ => None,
    };
    let (mut response, tool) = match answered.filter(|response| !is_refused(response)) {
        Some(response) => (response, call.as_ref().map(AgentCall::tool)),
        None => (turn_away(spare, tools.clone()).await, None),
    };
    match rounds.map(|rounds| rounds.filter(|_| response.status() >= 400).and_then(|rounds| rounds.pause())) {
        Ok(Some(Pause::Ask(questions))) => return finished(response, json::to_vec(&questions, 0)),
        Ok(Some(Pause::Unable(_, text))) => return with_result(response, &ToolResult::error(text)),
        Err(cause) if is_refused(&response) => {
            return with_result(E::Response::new(400, Bytes::new()), &ToolResult::error(cause.to_owned()));
        }
        _ => {}
    }

    // The runtime words a refusal, and the browser can read a compressed body where we cannot.
    let shaping = tool.and_then(Tool::plan).map(|plan| &plan.shaping);
    let is_left_to_page = content_encoding(&response).is_some() && !shaping.is_some_and(Shaping::is_strict);
    if !wants_result || is_refused(&response) || is_left_to_page {
        return response;
    }
    // The runtime has checked the selection.
    let selection = selection.filter(|_| shaping.is_some_and(|shaping| shaping.selector.is_some()));
    let selection = &selection.and_then(|json| parse_selection(&json).ok()).unwrap_or_default();
    let (reporter, limits) = (Reporter::default(), &terms.limits);
    let reader =
        Reader { method: &method, tool, selection, reporter, is_resource: false, surface: Surface::Browser, limits };
    let result = catch_panic(pin!(reader.read::<E>(&mut response))).await.unwrap_or_else(ToolResult::panicked);
    // A success can still fail in its body.
    if let Some(span) = span.as_mut().filter(|_| result.is_error() && response.status() < 400) {
        span.set_outcome("error");
    }
    with_result(response, &result)
}

/// Takes the answers of earlier rounds. Their state holds for one request, so its body is read here.
async fn resume<'a, E: BrowserExchange>(
    exchange: &mut E,
    call: &AgentCall,
    answers: Option<String>,
    terms: &'a Terms,
) -> Result<Rounds<'a>, &'static str> {
    let (body, end) = read_body(exchange, terms.limits.request_bytes, terms.limits.request_timeout, E::sleep).await;
    if end != End::Complete || !exchange.set_body(body.clone()) {
        return Err("the request's body could not be read within `max_request_bytes` and `request_timeout`");
    }
    let retry = answers.map_or_else(|| Ok(Retry::default()), |json| serde_json::from_str(&json));
    let request = [Surface::Browser.as_str(), call.tool().name(), exchange.target()].map(str::as_bytes);
    let identity = request.into_iter().chain([&body[..]]).chain(credentials(exchange, terms));
    let capabilities = serde_json::json!({ "elicitation": { "form": {}, "url": {} } });
    Rounds::resume(terms, identity, retry.map_err(|_| "the answers cannot be read")?, Some(capabilities))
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

fn with_result<R: Response>(response: R, result: &ToolResult) -> R {
    finished(response, json::to_vec(&Written(Cow::Borrowed(result)), result.size_hint() + 128))
}

/// Puts a result or a question in place of its response, whose cookies and other headers stay.
fn finished<R: Response>(mut response: R, json: Vec<u8>) -> R {
    let status = response.status().to_string();
    response
        .remove_headers(|name| describes_body(name) || matches!(name, "cache-control" | "location" | RESULT_HEADER));
    response.replace(200, json.into());
    for (name, value) in [("content-type", JSON), ("cache-control", "no-store"), (RESULT_HEADER, &status)] {
        response.append_header(name, value.as_bytes());
    }
    response
}
