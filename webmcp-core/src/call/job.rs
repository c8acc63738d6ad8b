//! Jobs, which a route starts by answering 202 with a `Location`, and the ids that make them tasks.
//!
//! The app keeps a job's state, so a task id only has to say which job is meant. It is the sealed
//! parameters of the status route.

use std::collections::BTreeMap;
use std::time::SystemTime;

use ::http::Uri;

use super::caller_key::caller_key;
use super::context::Context;
use super::exchange::{Exchange, Response};
use crate::http::header::retry_after;
use crate::http::header_text;
use crate::http::path::split_query;
use crate::json::{self, Json};
use crate::tool::{Argument, Place, Reach, TaskPlan, Tool, ToolResult};

/// The longest task id that Claude Code accepts. It leaves 51 bytes for the parameters.
const MAX_ID_LENGTH: usize = 128;

/// A task that a client is told about for the first time.
pub(crate) struct NewTask {
    pub(crate) id: String,
    pub(crate) created_at: u32,
    pub(crate) poll_seconds: u8,
}

pub(crate) struct Job<'a> {
    /// The tool that has started the job.
    pub(crate) starter: &'a Tool,
    pub(crate) plan: &'a TaskPlan,
    /// The tool that reports on the job.
    pub(crate) status: &'a Tool,
    /// The values of the status route's parameters, in their order, without those that are bound.
    values: Vec<String>,
    /// The time in seconds since the Unix epoch.
    pub(crate) created_at: u32,
    pub(crate) poll_seconds: u8,
}

/// What a call must remember about its request in order to recognize the job that it starts.
pub(super) struct JobStarter<'a> {
    tool: &'a Tool,
    context: &'a Context,
    /// The hosts that an absolute `Location` may have.
    hosts: Vec<String>,
    /// The path of the route's request, against which a relative `Location` is resolved.
    path: String,
    /// The caller's key, if the client takes tasks.
    caller: Option<Vec<u8>>,
}

impl<'a> JobStarter<'a> {
    /// Returns `None` for a tool that lacks the option `task`.
    pub(super) fn new(
        tool: &'a Tool,
        context: &'a Context,
        request: &impl Exchange,
        target: &str,
        takes_tasks: bool,
    ) -> Option<Self> {
        tool.plan()?.task.as_ref()?;
        let hosts = [
            request.authority(),
            header_text(request, "host"),
            header_text(request, "x-forwarded-host"),
        ];
        Some(Self {
            tool,
            context,
            hosts: hosts.into_iter().flatten().map(str::to_owned).collect(),
            path: split_query(target).0.to_owned(),
            caller: takes_tasks.then(|| caller_key(context, request, true)),
        })
    }

    /// Returns the job that a response announces, if its `Location` is on the declared status route
    /// and the caller may use that route's tool.
    pub(super) fn job(&self, response: &impl Response, result: &ToolResult) -> Option<Job<'a>> {
        if response.status() != 202 || result.is_error() {
            return None;
        }
        let (plan, status) = status_tool(self.tool, self.context)
            .filter(|(_, status)| self.context.is_in_scope(status))?;
        let location = resolve(header_text(response, "location")?, &self.path)?;
        let is_own_host = location.authority().is_none_or(|host| {
            self.hosts
                .iter()
                .any(|own| own.eq_ignore_ascii_case(host.as_str()))
        });
        if !is_own_host || location.query().is_some() {
            return None;
        }
        let template = &status.plan()?.template;
        let base_path = self.context.config.base_path.as_deref().unwrap_or_default();
        let found = template
            .read(location.path())
            .or_else(|| template.read(location.path().strip_prefix(base_path)?))?;

        let mut values = Vec::new();
        for (argument, value) in path_arguments(status).zip(found) {
            match self.context.bound.text(argument) {
                Some(bound) if bound != value => return None,
                Some(_) => {}
                None => values.push(value),
            }
        }
        let now = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs();
        Some(Job {
            starter: self.tool,
            plan,
            status,
            values,
            created_at: now.try_into().unwrap_or(u32::MAX),
            poll_seconds: retry_after(response)
                .unwrap_or(1)
                .try_into()
                .unwrap_or(u8::MAX),
        })
    }

    /// Returns the job as a task, if the client takes tasks and the id is short enough.
    pub(super) fn task(&self, job: &Job<'_>) -> Option<NewTask> {
        let binding = binding(self.tool, self.context, self.caller.as_ref()?);
        if job.values.iter().any(|value| value.contains('\0')) {
            return None;
        }
        let values = job.values.join("\0");
        let content = [
            &job.created_at.to_be_bytes()[..],
            &[job.poll_seconds],
            values.as_bytes(),
        ]
        .concat();
        let id = self
            .context
            .config
            .asking
            .key
            .get()?
            .seal(&content, &binding)?;
        (id.len() <= MAX_ID_LENGTH).then_some(NewTask {
            id,
            created_at: job.created_at,
            poll_seconds: job.poll_seconds,
        })
    }

    /// Tells an agent that has no tasks how to follow the job.
    pub(super) fn explain(&self, job: &Job<'_>, mut result: ToolResult) -> ToolResult {
        result.note(format!(
            "The job has started, but has not finished. To see how it stands, call the tool `{}` with {}.",
            job.status.name(),
            job.arguments(job.status, self.context)
        ));
        result
    }
}

impl<'a> Job<'a> {
    /// Returns the job of a task, if this caller has started it and may still ask about it.
    pub(crate) fn of_task(id: &str, context: &'a Context, caller: &[u8]) -> Option<Self> {
        let key = context
            .config
            .asking
            .key
            .get()
            .filter(|_| id.len() <= MAX_ID_LENGTH)?;
        // The id has no room for the tool's name, so each tool that has tasks is tried.
        context.tools.of_app().find_map(|starter| {
            let (plan, status) = status_tool(starter, context)?;
            let content = key.open(id, &binding(starter, context, caller))?;
            let (&[a, b, c, d, poll_seconds], values) = content.split_first_chunk()?;
            Some(Self {
                starter,
                plan,
                status,
                values: str::from_utf8(values)
                    .ok()?
                    .split('\0')
                    .map(str::to_owned)
                    .collect(),
                created_at: u32::from_be_bytes([a, b, c, d]),
                poll_seconds,
            })
        })
    }

    /// Returns the arguments, as JSON, with which a tool on the status route's path means this job.
    pub(crate) fn arguments(&self, tool: &Tool, context: &Context) -> String {
        let open = path_arguments(tool).filter(|argument| !context.bound.covers(argument));
        let arguments: BTreeMap<_, _> = open
            .map(|argument| &argument.name)
            .zip(&self.values)
            .collect();
        Json::of(&arguments).to_string()
    }
}

/// Resolves a `Location` such as `jobs/7` against the path of its request. The result has a host only if the
/// `Location` names one.
#[cfg(feature = "ask")]
fn resolve(location: &str, path: &str) -> Option<Uri> {
    use iri_string::types::{IriAbsoluteStr, IriReferenceStr};

    const BASE: &str = "http://relative.invalid";
    let base = format!("{BASE}{path}");
    let resolved = IriReferenceStr::new(location)
        .ok()?
        .resolve_against(IriAbsoluteStr::new(&base).ok()?)
        .to_string();
    resolved
        .strip_prefix(BASE)
        .filter(|path| path.starts_with('/'))
        .unwrap_or(&resolved)
        .parse()
        .ok()
}

#[cfg(not(feature = "ask"))]
fn resolve(_: &str, _: &str) -> Option<Uri> {
    unreachable!("no tool has a task without the feature `ask`")
}

/// Returns the name and the value of each bound parameter of the status route, if a tool has a task.
pub(crate) fn bound_status_parameters(
    starter: &Tool,
    context: &Context,
) -> BTreeMap<String, String> {
    let arguments = status_tool(starter, context)
        .into_iter()
        .flat_map(|(_, status)| path_arguments(status));
    arguments
        .filter_map(|argument| {
            Some((
                argument.wire.clone(),
                context.bound.text(argument)?.into_owned(),
            ))
        })
        .collect()
}

/// Returns a tool's task, with the caller's tool for its status route.
fn status_tool<'a>(starter: &'a Tool, context: &'a Context) -> Option<(&'a TaskPlan, &'a Tool)> {
    let plan = starter.plan()?.task.as_ref()?;
    let status = plan.status_tool(
        context
            .tools
            .iter()
            .filter(|tool| tool.is_on(context.surface)),
    )?;
    Some((plan, status))
}

/// Returns a tool's path arguments, in the order of its route's parameters.
fn path_arguments(tool: &Tool) -> impl Iterator<Item = &Argument> {
    tool.plan().into_iter().flat_map(|plan| {
        plan.template.parameters().iter().filter_map(|parameter| {
            plan.arguments
                .iter()
                .find(|argument| argument.place == Place::Path && argument.wire == parameter.name)
        })
    })
}

/// A pair from `add_query` is left out, because it may be a key that is renewed.
fn binding(starter: &Tool, context: &Context, caller: &[u8]) -> Vec<u8> {
    let mut binding = json::to_vec(
        &(
            "task",
            starter.name(),
            context.bound.table(Reach::Path),
            context.bound.table(Reach::Everywhere),
        ),
        128,
    );
    binding.extend(caller);
    binding
}
