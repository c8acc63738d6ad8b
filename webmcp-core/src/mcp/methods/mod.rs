//! The MCP methods, independent of any transport.
//!
//! Each method is one function, with its parameter and result types next to it, and one match arm
//! in [`Server::dispatch`].

pub(super) mod tools;

mod completion;
mod lifecycle;
mod metadata;
mod prompts;
mod resources;
mod tasks;

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use self::lifecycle::offers;
use self::tools::Listings;
use super::protocol::message::Request;
use super::protocol::reply::{Replier, Reply, server_meta};
use super::protocol::{Code, Revision, RpcError};
use crate::call::{Call, CallLog, Context, McpMessage, Outcome, Prepared, missing_scope_result};
use crate::error::excerpt;
use crate::tool::{Tool, ToolResult};

/// The information about the app that the methods need. It is the same for every caller.
#[derive(Debug)]
pub(crate) struct Server {
    info: Info,
    instructions: Option<String>,
    about: About,
    pub(super) meta: Box<RawValue>,
    listings: Listings,
}

/// What people are shown about the app.
#[derive(Debug)]
pub(crate) struct About {
    pub(crate) description: Option<String>,
    pub(crate) website: Option<String>,
    pub(crate) icons: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Info {
    name: String,
    version: String,
}

/// The result of dispatching a request: either a reply, or a call that must run first.
pub(super) enum Dispatched<'a> {
    Reply(Reply),
    /// The transport must run this call, and then pass the outcome to [`Purpose::reply`].
    Call(Box<Call>, Purpose<'a>),
    /// The caller lacks this scope. The transport must pass its challenge, if it has one, to
    /// [`Purpose::refuse_scope`].
    MissingScope(&'a str, Purpose<'a>),
}

/// The method that a call is run for.
pub(super) enum Purpose<'a> {
    Tool(&'a Tool),
    Resource(resources::ResourceRequest<'a>),
    Prompt(&'a Tool),
    Completion(completion::CompletionRequest<'a>),
    TaskStatus(tasks::Poll<'a>),
    TaskCancellation,
}

impl Server {
    /// Creates a server. `info` is the app's name and version.
    pub(crate) fn new(
        info: Option<(String, String)>,
        instructions: Option<String>,
        about: About,
    ) -> Self {
        let (name, version) =
            info.unwrap_or_else(|| ("webmcp".to_owned(), env!("CARGO_PKG_VERSION").to_owned()));
        let info = Info { name, version };
        Self {
            meta: server_meta(&info),
            info,
            instructions,
            about,
            listings: Listings::default(),
        }
    }

    /// Runs the request's method. `caller` returns the key that tells this caller from others.
    pub(super) fn dispatch<'a>(
        &self,
        request: &Request<'_>,
        replier: &Replier<'_>,
        context: &'a Context,
        caller: impl FnOnce() -> Vec<u8>,
    ) -> Result<Dispatched<'a>, RpcError> {
        let is_modern = replier.revision == Revision::Modern;
        let has_resources = || offers(context, Tool::is_resource);
        let has_prompts = || offers(context, Tool::is_prompt);
        let reply = match &*request.method {
            "tools/call" => return tools::call(request, replier, context),
            "resources/read" if has_resources() => {
                return resources::read(request, replier, context);
            }
            "prompts/get" if has_prompts() => return prompts::get(request, replier, context),
            "completion/complete" if offers(context, completion::completes) => {
                return completion::complete(request, replier, context);
            }
            "tasks/get" | "tasks/cancel" | "tasks/update"
                if is_modern && offers(context, tasks::starts_tasks) =>
            {
                return tasks::dispatch(request, replier, context, &caller());
            }
            "tools/list" => tools::list(self, request, replier, context)?,
            "resources/list" if has_resources() => {
                resources::list(request, replier, context, false)?
            }
            "resources/templates/list" if has_resources() => {
                resources::list(request, replier, context, true)?
            }
            "prompts/list" if has_prompts() => prompts::list(request, replier, context)?,
            "server/discover" if is_modern => lifecycle::discover(self, replier, context),
            "initialize" if !is_modern => lifecycle::initialize(self, request, replier, context)?,
            "ping" if !is_modern => replier.result(&json!({})),
            method => {
                return Err(RpcError::new(
                    Code::UnknownMethod,
                    format!("the method `{}` is not served", excerpt(method)),
                ));
            }
        };
        Ok(Dispatched::Reply(reply))
    }
}

impl<'a> Purpose<'a> {
    /// Hands a call to the transport, or replies immediately if the call needs no HTTP request.
    fn dispatch(self, prepared: Prepared<'a>, replier: &Replier<'_>) -> Dispatched<'a> {
        match prepared {
            Prepared::Call(call) => Dispatched::Call(call, self),
            Prepared::Finished(result) => {
                Dispatched::Reply(self.reply(Outcome::Result(result), replier))
            }
            Prepared::MissingScope(scope) => Dispatched::MissingScope(scope, self),
        }
    }

    /// Returns the reply for a caller who lacks `scope`.
    pub(super) fn refuse_scope(
        &self,
        scope: &str,
        challenge: Option<&str>,
        replier: &Replier<'_>,
    ) -> Reply {
        let result = missing_scope_result(scope);
        match (self, challenge) {
            // ChatGPT reads the challenge from the result.
            (Self::Tool(_), Some(challenge)) => {
                replier.result_with_meta(&result, "mcp/www_authenticate", json!([challenge]))
            }
            (Self::Tool(_), None) => replier.result(&result),
            _ => replier.error(&RpcError::new(Code::InvalidRequest, result.text())),
        }
    }

    pub(super) fn reply(&self, outcome: Outcome, replier: &Replier<'_>) -> Reply {
        let reply = match (outcome, self) {
            (Outcome::Questions(questions), _) => Ok(replier.questions(&questions)),
            (Outcome::Task(task), _) => Ok(tasks::created(&task, replier)),
            (Outcome::InvalidState(reason), _) => Err(RpcError::new(Code::InvalidParams, reason)),
            (
                Outcome::CannotAsk {
                    capabilities,
                    message,
                },
                _,
            ) if replier.revision == Revision::Modern => {
                Err(RpcError::new(Code::MissingCapability, message)
                    .with_data(json!({ "requiredCapabilities": capabilities })))
            }
            (outcome, Self::Tool(tool)) => {
                Ok(tools::reply(tool, outcome.into_result(tool), replier))
            }
            (outcome, Self::Resource(wanted)) => resources::reply(wanted, outcome, replier),
            (outcome, Self::Prompt(tool)) => {
                prompts::reply(tool, outcome.into_result(tool), replier)
            }
            (outcome, Self::TaskStatus(poll)) => {
                tasks::status_reply(poll, outcome.into_result(poll.job.status), replier)
            }
            (_, Self::TaskCancellation) => Ok(tasks::cancellation_reply(replier)),
            (outcome, Self::Completion(wanted)) => completion::reply(wanted, outcome, replier),
        };
        reply.unwrap_or_else(|error| replier.error(&error))
    }
}

/// Starts the log of the call that `request` makes.
fn call_log(
    method: &'static str,
    request: &Request<'_>,
    replier: &Replier<'_>,
    context: &Context,
) -> CallLog {
    let mut log = CallLog::new(context);
    log.trace = request.trace().or(log.trace.take());
    log.with_message(McpMessage {
        method,
        revision: replier.revision.as_str(),
        id: excerpt(request.id.get().trim_matches('"')),
        claimed_client: request.client_name().map(Into::into),
    })
}

/// Turns an error result into a JSON-RPC error. Only a tool's failure is sent as a result.
fn failure(result: &ToolResult) -> RpcError {
    let is_callers = result
        .status()
        .is_some_and(|status| matches!(status, 400 | 404 | 410 | 422));
    RpcError::new(
        if is_callers {
            Code::InvalidParams
        } else {
            Code::Internal
        },
        result.text(),
    )
}
