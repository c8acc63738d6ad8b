//! A call runs its own route or nothing. Adapters see to that, and these are their answers.

use crate::call::{Response, text_response};
use crate::error::quoted;
use crate::http::header::TOOL_HEADER;
use crate::tool::{AgentCall, Place, Surface};

/// Whether the agent is told that a response with this status is a success.
pub fn is_success(call: &AgentCall, status: u16) -> bool {
    status < 300 || (status < 400 && call.tool().plan().is_some_and(|plan| plan.redirect_is_success))
}

pub(crate) const MISROUTED: &str = "does not lead to the route of";

/// The response to a call whose arguments select another route, which must not run.
pub fn refuse<R: Response>(call: &AgentCall) -> R {
    if call.surface() == Surface::Browser {
        return refuse_unnamed();
    }
    let arguments = call.tool().plan().into_iter().flat_map(|plan| &plan.arguments);
    let names: Vec<_> =
        arguments.filter(|argument| argument.place == Place::Path).map(|argument| &argument.name).collect();
    let cause = if names.is_empty() { "the request".to_owned() } else { format!("the value of {}", quoted(names)) };
    text_response(400, format!("{cause} {MISROUTED} `{}`, so nothing was run", call.tool().name()))
}

/// This says nothing about the app's tools, not even whether the one that a browser named exists.
/// The header tells the runtime to word it.
pub(crate) fn refuse_unnamed<R: Response>() -> R {
    let mut response: R = text_response(400, "the `WebMCP-Tool` header does not name a tool of this route");
    response.append_header(TOOL_HEADER, b"refused");
    response
}

/// Whether this is the answer of [`refuse`] to a browser.
pub(crate) fn is_refused(response: &impl Response) -> bool {
    response.status() == 400 && response.header(TOOL_HEADER).is_some()
}
