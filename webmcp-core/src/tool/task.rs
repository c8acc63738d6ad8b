//! How a tool's job is followed.

use serde_json::Value;

use super::Tool;
use crate::http::template::Template;
use crate::json::path::FieldPath;

/// Describes the job that a route starts when it answers `202 Accepted` with a `Location`. Pass it
/// to the option `task`, which needs the feature `ask`.
///
/// ```
/// # use webmcp_axum::{Task, Tool};
/// let task = Task::new("GET /exports/{id}").done("state", "done").failed("state", "failed");
/// let tool = Tool::request("start_export", "POST /exports").task(task);
/// ```
///
/// A job counts as working until its status has one of the values that you name. Each method can be
/// called several times. A field is a name, or a path such as `job.state`.
#[derive(Debug, Clone, Hash)]
#[must_use]
pub struct Task {
    status_route: String,
    cancel_route: Option<String>,
    /// Each rule has a field, a value, and the state that this value means.
    rules: Vec<(FieldPath, Value, JobState)>,
    is_done_when_ok: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum JobState {
    Working,
    Done,
    Failed,
    Cancelled,
}

impl Task {
    /// Creates a task whose `Location` is on this route, such as `"GET /exports/{id}"`. That route
    /// must be a tool too, and its last response becomes the task's result.
    pub fn new(status_route: impl Into<String>) -> Self {
        Self {
            status_route: status_route.into(),
            cancel_route: None,
            rules: Vec::new(),
            is_done_when_ok: false,
        }
    }

    /// Declares that the job has succeeded when this field of its status has this value.
    pub fn done(self, field: &str, value: impl Into<Value>) -> Self {
        self.with_rule(field, value.into(), JobState::Done)
    }

    /// Declares that the job has succeeded when the status route no longer answers 202, but another
    /// 2xx status.
    pub fn done_when_ok(mut self) -> Self {
        self.is_done_when_ok = true;
        self
    }

    /// Declares that the job has failed when this field of its status has this value.
    pub fn failed(self, field: &str, value: impl Into<Value>) -> Self {
        self.with_rule(field, value.into(), JobState::Failed)
    }

    /// Declares that the job was cancelled when this field of its status has this value.
    pub fn cancelled(self, field: &str, value: impl Into<Value>) -> Self {
        self.with_rule(field, value.into(), JobState::Cancelled)
    }

    /// Names the route that stops the job when a client cancels the task, such as
    /// `"DELETE /exports/{id}"`. Without one, the job goes on.
    ///
    /// The route must be a tool that asks the user nothing. It gets the parameters of the status
    /// route, in the same order.
    pub fn cancel_route(mut self, route: impl Into<String>) -> Self {
        self.cancel_route = Some(route.into());
        self
    }

    fn with_rule(mut self, field: &str, value: Value, state: JobState) -> Self {
        self.rules.push((FieldPath::new(field), value, state));
        self
    }
}

/// A [`Task`] that has been checked.
#[derive(Debug)]
pub(crate) struct TaskPlan {
    task: Task,
    status: RouteShape,
    cancel: Option<RouteShape>,
}

/// A route's method and the [shape](Template::shape) of its path.
#[derive(Debug)]
struct RouteShape {
    method: String,
    shape: String,
}

impl RouteShape {
    fn parse(route: &str) -> Option<Self> {
        let (method, path) = route.trim().split_once(' ')?;
        Some(Self {
            method: method.to_ascii_uppercase(),
            shape: Template::parse(path.trim()).ok()?.shape(),
        })
    }

    fn find<'a>(&self, mut tools: impl Iterator<Item = &'a Tool>) -> Option<&'a Tool> {
        tools.find(|tool| {
            tool.plan().is_some_and(|plan| {
                plan.method == self.method && plan.template.shape() == self.shape
            })
        })
    }
}

impl TaskPlan {
    pub(crate) fn new(task: Task) -> Result<Self, String> {
        let route = &task.status_route;
        let status = RouteShape::parse(route).filter(|route| route.method == "GET").ok_or_else(|| {
            format!("invalid status route \"{route}\" in `task`; write for example \"GET /exports/{{id}}\"")
        })?;
        let cancel = match &task.cancel_route {
            Some(route) => Some(RouteShape::parse(route).ok_or_else(|| {
                format!("invalid cancel route \"{route}\" in `task`; write for example \"DELETE /exports/{{id}}\"")
            })?),
            None => None,
        };
        if !task.is_done_when_ok
            && task
                .rules
                .iter()
                .all(|(.., state)| *state != JobState::Done)
        {
            return Err("its `task` would never end; add for example `.done(\"state\", \"done\")`, or `.done_when_ok()`".to_owned());
        }
        Ok(Self {
            task,
            status,
            cancel,
        })
    }

    pub(crate) fn status_route(&self) -> &str {
        &self.task.status_route
    }

    pub(crate) fn cancel_route(&self) -> Option<&str> {
        self.task.cancel_route.as_deref()
    }

    pub(crate) fn status_tool<'a>(
        &self,
        tools: impl Iterator<Item = &'a Tool>,
    ) -> Option<&'a Tool> {
        self.status.find(tools)
    }

    pub(crate) fn cancel_tool<'a>(
        &self,
        tools: impl Iterator<Item = &'a Tool>,
    ) -> Option<&'a Tool> {
        self.cancel.as_ref()?.find(tools)
    }

    /// Returns the fields of the status route's JSON that say how a job stands.
    pub(crate) fn state_fields(&self) -> impl Iterator<Item = &FieldPath> {
        self.task.rules.iter().map(|(field, ..)| field)
    }

    /// Returns the state that a 2xx response of the status route reports, or `None` if the state is
    /// in a body that cannot be read.
    pub(crate) fn state(&self, status: u16, body: Option<&Value>) -> Option<JobState> {
        let holds = |state: &JobState| {
            let mut rules = self.task.rules.iter().filter(|(.., own)| own == state);
            rules.any(|(field, value, _)| body.and_then(|body| field.find(body)) == Some(value))
        };
        // A status may say both that the job has finished and that it has failed.
        match [JobState::Failed, JobState::Cancelled, JobState::Done]
            .into_iter()
            .find(holds)
        {
            Some(state) => Some(state),
            None if status == 202 => Some(JobState::Working),
            None if self.task.is_done_when_ok => Some(JobState::Done),
            None => body.map(|_| JobState::Working),
        }
    }
}
