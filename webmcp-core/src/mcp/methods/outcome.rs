use crate::call::{Call, Ended};
use crate::mcp::protocol::reply::Answer;
use crate::mcp::protocol::{Code, Fault, Revision};
use crate::tool::ToolResult;

/// What a request comes to. It borrows nothing from the request, which need not be kept while a call runs.
pub(crate) enum Outcome<'a> {
    Answered(Answer<'a>),
    /// The transport sends the call through the app, and the function then gives the answer.
    Call(Call<'a>, for<'e> fn(&'e mut Ended<'_>, Revision) -> Answer<'e>),
}

/// Only a tool's failure is a result. That of any other role is a fault.
pub(super) fn failure(result: &ToolResult) -> Fault {
    let is_callers = result.status().is_some_and(|status| matches!(status, 400 | 404 | 410 | 422));
    Fault::new(if is_callers { Code::InvalidParams } else { Code::Internal }, result.text())
}
