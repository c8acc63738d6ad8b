//! Handles `tasks/get`, `tasks/cancel` and `tasks/update`. Each poll is a call of the job's status
//! route, so the app authorizes it like any other.

use serde::Serialize;
use serde_json::json;

use super::tools::{CallResult, call_result};
use super::{Dispatched, Purpose, call_log, failure};
use crate::call::{Arguments, Context, Job, NewTask, Prepared, STORE_FAILED, prepare};
use crate::mcp::protocol::message::{Request, TASKS_EXTENSION};
use crate::mcp::protocol::reply::{Replier, Reply};
use crate::mcp::protocol::{Code, RpcError};
use crate::tool::{JobState, PANICKED, Tool, ToolResult};

/// The shortest interval that a client is asked to poll at.
const MIN_POLL_MS: u64 = 250;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TaskJson<'a> {
    task_id: &'a str,
    status: &'static str,
    created_at: String,
    last_updated_at: String,
    /// This is always `null`, because the app decides how long it keeps a job.
    ttl_ms: Option<u64>,
    poll_interval_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<CallResult<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<RpcError>,
}

impl<'a> TaskJson<'a> {
    fn working(task_id: &'a str, created_at: u32, poll_seconds: u32) -> Self {
        Self {
            task_id,
            status: "working",
            created_at: timestamp(Some(created_at)),
            last_updated_at: timestamp(None),
            ttl_ms: None,
            poll_interval_ms: (u64::from(poll_seconds) * 1000).max(MIN_POLL_MS),
            result: None,
            status_message: None,
            error: None,
        }
    }
}

/// A call of a job's status route.
pub(in crate::mcp) struct Poll<'a> {
    task_id: String,
    pub(super) job: Job<'a>,
    /// The arguments of the status tool, as JSON.
    arguments: String,
}

impl Poll<'_> {
    /// Says that the job's state is unknown. The agent must not take that for the job's own failure,
    /// or it would start the job again.
    fn unknown_state(&self, cause: &str) -> String {
        format!(
            "{cause}\nThe job may still be running, so do not start it again. To see how it stands, call the tool `{}` with {}.",
            self.job.status.name(),
            self.arguments
        )
    }
}

pub(super) fn starts_tasks(tool: &Tool) -> bool {
    tool.plan().is_some_and(|plan| plan.task.is_some())
}

pub(super) fn created(task: &NewTask, replier: &Replier<'_>) -> Reply {
    replier.task(&TaskJson::working(
        &task.id,
        task.created_at,
        task.poll_seconds.into(),
    ))
}

/// Handles any of the three methods. `caller` is the key of the request's caller.
pub(super) fn dispatch<'a>(
    request: &Request<'_>,
    replier: &Replier<'_>,
    context: &'a Context,
    caller: &[u8],
) -> Result<Dispatched<'a>, RpcError> {
    if !request.declares_tasks() {
        let error = RpcError::new(
            Code::MissingCapability,
            "the request does not declare the tasks extension",
        );
        return Err(error.with_data(
            json!({ "requiredCapabilities": { "extensions": { TASKS_EXTENSION: {} } } }),
        ));
    }
    if context.config.asking.key.get().is_none() {
        return Err(RpcError::new(Code::Internal, STORE_FAILED));
    }
    let task_id = request.params.task_id.as_deref().unwrap_or_default();
    let job = Job::of_task(task_id, context, caller).ok_or_else(|| {
        RpcError::new(
            Code::InvalidParams,
            "there is no such task for this caller. A task outlives a change of credentials only if the app names \
             its users with `set_principal`, and all replicas need the same `state_secret`",
        )
    })?;
    if let Some(scope) = context.missing_scope(job.starter) {
        let mut log = call_log(
            if &*request.method == "tasks/cancel" {
                "tasks/cancel"
            } else {
                "tasks/get"
            },
            request,
            replier,
            context,
        );
        log.set_tool(job.starter);
        log.refuse_scope();
        return Ok(Dispatched::MissingScope(scope, Purpose::TaskCancellation));
    }
    let usable = context
        .tools
        .iter()
        .filter(|tool| tool.is_on(context.surface) && context.is_in_scope(tool));
    let (method, tool) = match (&*request.method, job.plan.cancel_tool(usable)) {
        ("tasks/get", _) => ("tasks/get", job.status),
        ("tasks/cancel", Some(tool)) => ("tasks/cancel", tool),
        // Cancellation is best-effort, and a job asks no questions that an update could answer.
        _ => return Ok(Dispatched::Reply(cancellation_reply(replier))),
    };
    let arguments = job.arguments(tool, context);
    let log = call_log(method, request, replier, context);
    let mut prepared = prepare(
        context,
        tool,
        &Arguments::parse(&arguments).unwrap_or_default(),
        log,
    );
    if let Prepared::Call(call) = &mut prepared {
        call.read_options.is_task_status = true;
    }
    let purpose = match method {
        "tasks/get" => Purpose::TaskStatus(Poll {
            task_id: task_id.to_owned(),
            job,
            arguments,
        }),
        _ => Purpose::TaskCancellation,
    };
    Ok(purpose.dispatch(prepared, replier))
}

pub(super) fn status_reply(
    poll: &Poll<'_>,
    mut result: ToolResult,
    replier: &Replier<'_>,
) -> Result<Reply, RpcError> {
    let (job, response) = (&poll.job, result.response());
    let poll_seconds = response.and_then(|response| response.retry_after);
    let mut task = TaskJson::working(
        &poll.task_id,
        job.created_at,
        poll_seconds.unwrap_or(job.poll_seconds.into()),
    );
    let state = match result.status() {
        Some(status @ 200..300) => {
            let body = response.and_then(|response| response.unshaped_json.as_ref());
            let Some(state) = job.plan.state(status, body) else {
                // Another poll would get no further.
                let cause = if result.is_error() {
                    result.text()
                } else {
                    "The response of the status route is not whole JSON."
                };
                return Err(RpcError::new(Code::Internal, poll.unknown_state(cause)));
            };
            match state {
                JobState::Done if result.is_error() => JobState::Failed,
                state => state,
            }
        }
        Some(300..400) if !result.is_error() => JobState::Done,
        Some(status @ 300..500) if !matches!(status, 408 | 429) => return Err(failure(&result)),
        // MCP requires the status `failed` for a fault in the server's own code.
        _ if result.response().is_none() && result.text().ends_with(PANICKED) => {
            task.status = "failed";
            task.status_message = Some(poll.unknown_state(PANICKED));
            task.error = Some(RpcError::new(Code::Internal, poll.unknown_state(PANICKED)));
            return Ok(replier.result(&task));
        }
        // The job goes on while its status route is busy, restarting or broken.
        _ => {
            task.status_message = Some(poll.unknown_state(result.text()));
            JobState::Working
        }
    };
    match state {
        JobState::Working => {}
        JobState::Cancelled => task.status = "cancelled",
        // MCP keeps the status `failed` for errors of the protocol.
        JobState::Done | JobState::Failed => {
            result.set_error(state == JobState::Failed);
            task.status = "completed";
            task.status_message = result.is_error().then(|| "The job has failed.".to_owned());
            task.result = Some(call_result(job.starter, &mut result, replier.revision));
        }
    }
    Ok(replier.result(&task))
}

/// Acknowledges a cancellation, whether or not the job has stopped. The next poll says how it stands,
/// and the audit log has the cancel route's answer.
pub(super) fn cancellation_reply(replier: &Replier<'_>) -> Reply {
    replier.result(&json!({}))
}

/// Formats a time in seconds since the Unix epoch, or else the current time.
#[cfg(feature = "ask")]
fn timestamp(seconds: Option<u32>) -> String {
    use std::time::{Duration, SystemTime};

    let time = seconds.map_or_else(SystemTime::now, |seconds| {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into())
    });
    humantime::format_rfc3339_seconds(time).to_string()
}

#[cfg(not(feature = "ask"))]
fn timestamp(_: Option<u32>) -> String {
    unreachable!("no tool has a task without the feature `ask`")
}
