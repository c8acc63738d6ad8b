//! The ways in which a call can end.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};

use super::event::{Outcome as AuditOutcome, Reason};
use super::job::NewTask;
use super::log::CallLog;
use crate::error::quoted;
use crate::tool::{AgentMessage, InputRequest, Place, Tool, ToolResult};

const DECLINED: &str =
    "The user did not confirm this call, so nothing was run. Do not try it again unasked.";
pub(crate) const STORE_FAILED: &str =
    "The server cannot reach its store at the moment, so nothing was run. Try again later.";

/// How a call ends.
pub(crate) enum Outcome {
    /// The model is shown this success or error.
    Result(ToolResult),
    /// The call was stopped before its route, or between two rounds.
    Refused(Reason, AgentMessage),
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
    pub(super) fn refused(reason: Reason, message: impl Into<Cow<'static, str>>) -> Box<Self> {
        Box::new(Self::Refused(reason, AgentMessage::new(message)))
    }

    pub(super) fn declined() -> Box<Self> {
        Self::refused(Reason::Declined, DECLINED)
    }

    pub(super) fn store_failed() -> Box<Self> {
        Self::refused(Reason::Unavailable, STORE_FAILED)
    }

    /// Words any outcome as a result, for a client that understands nothing else.
    pub(crate) fn into_result(self, tool: &Tool) -> ToolResult {
        match self {
            Self::Result(result) => result,
            Self::Task(task) => ToolResult::of_text(format!("The task {} has started.", task.id)),
            Self::Questions(_) => {
                ToolResult::error("This call needs an answer from the user.".to_owned())
            }
            Self::Refused(_, message) | Self::NeedsApproval(message) => ToolResult::error(message),
            Self::CannotAsk { message, .. } => ToolResult::error(message),
            Self::InvalidState(reason) => ToolResult::error(reason.to_owned()),
            Self::Misrouted => misrouted_result(tool),
        }
    }

    /// Records this outcome for the call's audit event.
    pub(super) fn write_to(&self, log: &mut CallLog, type_errors: &[String]) {
        match self {
            Self::Result(result) => log.set_result(result, type_errors),
            Self::Task(_) => log.set_outcome(AuditOutcome::Ok),
            Self::Questions(_) | Self::NeedsApproval(_) => log.set_outcome(AuditOutcome::Asked),
            Self::Refused(reason, _) => log.refuse(*reason),
            Self::CannotAsk { .. } => log.refuse(Reason::CannotAsk),
            Self::InvalidState(_) => log.refuse(Reason::InvalidAnswer),
            Self::Misrouted => log.refuse(Reason::InvalidArguments),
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
