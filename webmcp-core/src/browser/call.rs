//! Calls that come from a page.

use std::pin::pin;

use crate::call::{CallSpan, PANICKED, Response, is_success, text_response};
use crate::tool::AgentCall;

/// Runs a browser's call in its tracing span, and turns a panic into a response.
pub async fn watch<R: Response>(call: AgentCall, response: impl Future<Output = R>) -> R {
    let mut span = CallSpan::new(call.tool(), call.surface());
    let Some(response) = span.run(pin!(response)).await else { return text_response(500, PANICKED) };
    span.set_outcome(if is_success(&call, response.status()) { "ok" } else { "error" });
    response
}
