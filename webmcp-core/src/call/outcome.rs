//! The ways in which a call can end.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};

use super::job::NewTask;
use super::log::AuditOutcome;
use crate::error::quoted;
use crate::tool::{AgentMessage, InputRequest, Place, Tool, ToolResult};

pub(super) const DECLINED: &str =
    "The user did not confirm this call, so nothing was run. Do not try it again unasked.";
pub(crate) const STORE_FAILED: &str =
    "The server cannot reach its store at the moment, so nothing was run. Try again later.";

/// How a call ends.
pub(crate) enum Outcome {
    /// The model is shown this success or error.
    Result(ToolResult),
    /// The route has started a job, which the client polls as a task.
    Task(NewTask),
    /// The user must answer these, and the client then repeats the call.
    Questions(Questions),
    /// The user must approve the call at the link in this message, and the agent then repeats it.
    NeedsApproval(AgentMessage),
    /// The call needs an answer, but the client lacks these capabilities to get one.
    CannotAsk {
        capabilities: Map<String, Value>,
        message: String,
    },
    /// The state that the client brought is not valid for this call, for this reason.
    InvalidState(&'static str),
    /// The request does not lead to the tool's route, so nothing was run.
    Misrouted,
}

impl Outcome {
    /// Returns the outcome of a call that is stopped before its route.
    pub(super) fn refused(message: impl Into<String>) -> Box<Self> {
        Box::new(Self::Result(ToolResult::error(message)))
    }

    /// Words any outcome as a result, for a client that understands nothing else.
    pub(crate) fn into_result(self, tool: &Tool) -> ToolResult {
        match self {
            Self::Result(result) => result,
            Self::Task(task) => ToolResult::of_text(format!("The task {} has started.", task.id)),
            Self::Questions(_) => {
                ToolResult::error("This call needs an answer from the user.".to_owned())
            }
            Self::NeedsApproval(message) => ToolResult::error(message),
            Self::CannotAsk { message, .. } => ToolResult::error(message),
            Self::InvalidState(reason) => ToolResult::error(reason.to_owned()),
            Self::Misrouted => misrouted_result(tool),
        }
    }

    /// Returns what the call's audit event says. An error is a refusal if the
    /// route has not run, as when the user declines.
    pub(super) fn for_audit(&self, has_route_run: bool) -> AuditOutcome {
        match self {
            Self::Result(result) if result.is_error() && !has_route_run => AuditOutcome::Refused,
            Self::Result(result) if result.is_error() => AuditOutcome::Error,
            Self::Result(_) | Self::Task(_) => AuditOutcome::Ok,
            Self::Questions(_) | Self::NeedsApproval(_) => AuditOutcome::Asked,
            Self::CannotAsk { .. } | Self::InvalidState(_) | Self::Misrouted => {
                AuditOutcome::Refused
            }
        }
    }
}

/// The questions that a client is sent in place of a result.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Questions {
    pub(crate) input_requests: BTreeMap<String, InputRequest>,
    pub(crate) request_state: Option<String>,
}

/// Returns the error for a call whose arguments select another route than the tool's.
pub(crate) fn misrouted_result(tool: &Tool) -> ToolResult {
    let arguments = tool.plan().into_iter().flat_map(|plan| &plan.arguments);
    let names: Vec<_> = arguments
        .filter(|argument| argument.place == Place::Path)
        .map(|argument| &argument.name)
        .collect();
    let cause = if names.is_empty() {
        "the request".to_owned()
    } else {
        format!("the value of {}", quoted(names))
    };
    let text = format!(
        "HTTP 400: {cause} does not lead to the route of `{}`, so nothing was run",
        tool.name()
    );
    ToolResult::error(text).with_status(400)
}
