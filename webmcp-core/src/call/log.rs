//! The tracing span and the audit event of one call. Neither holds arguments or credentials.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::time::Instant;

use tokio::sync::oneshot;
use tracing::Span;
use tracing::field::Empty;

use super::config::Config;
use super::context::Context;
use super::event::{CallEvent, Event, Outcome as AuditOutcome, Reason};
use super::panic::poll_catching;
use super::sign_in::FinishedWrite;
use super::trace::TraceContext;
use crate::http::path::split_query;
use crate::http::tenant::Tenant;
use crate::tool::{AgentCall, AgentMessage, CallId, Identity, Surface, Tool, ToolResult};

/// The audit record of one call. Dropping it emits the audit event, so no way of ending a call can
/// skip that.
pub(crate) struct CallLog {
    config: Arc<Config>,
    id: CallId,
    surface: Surface,
    identity: Identity,
    tenant: Tenant,
    message: Option<McpMessage>,
    /// This stays `None` for an unknown tool, whose name is the caller's text.
    tool: Option<Tool>,
    /// The span is opened on first use, so a discarded log has none.
    span: OnceLock<Span>,
    started: Instant,
    /// This is `None` if the call is logged elsewhere.
    outcome: Option<AuditOutcome>,
    reason: Option<Reason>,
    invalid_arguments: Vec<String>,
    pub(super) result_bytes: usize,
    /// Whether the call is the use of an upload or download link.
    is_by_link: bool,
    /// The method and the path of a signed-in agent's write, until it has been added to the user's history.
    written_route: Option<String>,
    pub(crate) trace: Option<Arc<TraceContext>>,
    pub(crate) status: Option<u16>,
    pub(crate) is_confirmed: bool,
}

/// The MCP request that makes a call.
#[derive(Clone)]
pub(crate) struct McpMessage {
    pub(crate) method: &'static str,
    pub(crate) revision: &'static str,
    pub(crate) id: String,
    /// The name that the client gives itself, which nothing has checked.
    pub(crate) claimed_client: Option<Arc<str>>,
}

impl CallLog {
    /// Starts the log of a call. The call counts as refused until it runs.
    pub(crate) fn new(context: &Context) -> Self {
        Self {
            config: Arc::clone(&context.config),
            id: CallId::next(),
            surface: context.surface,
            identity: context.identity.clone(),
            tenant: context.tenant.clone(),
            message: None,
            tool: None,
            span: OnceLock::new(),
            started: Instant::now(),
            outcome: Some(AuditOutcome::Refused),
            reason: Some(Reason::UnknownTool),
            invalid_arguments: Vec::new(),
            result_bytes: 0,
            is_by_link: context.is_from_link(),
            written_route: None,
            trace: context.trace.clone(),
            status: None,
            is_confirmed: false,
        }
    }

    /// Returns the log for another round of this call. It emits nothing unless it is started.
    pub(super) fn for_next_round(&self) -> Self {
        Self {
            config: Arc::clone(&self.config),
            id: self.id,
            surface: self.surface,
            identity: self.identity.clone(),
            tenant: self.tenant.clone(),
            message: self.message.clone(),
            tool: self.tool.clone(),
            span: OnceLock::new(),
            started: self.started,
            outcome: None,
            reason: None,
            invalid_arguments: Vec::new(),
            result_bytes: 0,
            is_by_link: self.is_by_link,
            written_route: None,
            trace: self.trace.clone(),
            status: None,
            is_confirmed: false,
        }
    }

    pub(crate) fn start(&mut self) {
        self.started = Instant::now();
        self.refuse(Reason::NoAnswer);
    }

    /// Logs a call that was refused with this status before its caller was admitted.
    pub(crate) fn refused(context: &Context, status: u16) {
        Self::new(context).refuse_with_status(status);
    }

    fn refuse_with_status(&mut self, status: u16) {
        self.refuse(Reason::of_refusal(status));
        self.status = Some(status);
    }

    /// Logs the use of a link that does not exist, or cannot be looked up.
    #[cfg(feature = "sign-in")]
    pub(crate) fn refused_link(context: &Context, status: u16) {
        let mut log = Self::new(context);
        log.refuse_with_status(status);
        log.is_by_link = true;
    }

    pub(crate) fn with_message(mut self, message: McpMessage) -> Self {
        self.message = Some(message);
        self
    }

    pub(crate) fn set_tool(&mut self, tool: &Tool) {
        self.tool = Some(tool.clone());
    }

    fn span(&self) -> &Span {
        self.span.get_or_init(|| {
            let span = self
                .tool
                .as_ref()
                .map_or_else(Span::none, |tool| self.open_span(tool));
            if let (Some(setter), Some(trace)) = (&self.config.trace_parent, &self.trace) {
                setter.apply(&span, trace);
            }
            span
        })
    }

    /// The dotted names are OpenTelemetry's.
    fn open_span(&self, tool: &Tool) -> Span {
        let (message, method) = (self.message.as_ref(), self.method());
        let has_target = matches!(method, "tools/call" | "prompts/get");
        let uri = tool
            .0
            .roles
            .uri
            .as_ref()
            .filter(|_| method == "resources/read");
        tracing::info_span!(
            target: "webmcp",
            "webmcp.call",
            tool = tool.name(),
            surface = self.surface.as_str(),
            outcome = Empty,
            duration_ms = Empty,
            otel.name = if has_target { format!("{method} {}", tool.name()) } else { method.to_owned() },
            otel.kind = "server",
            otel.status_code = Empty,
            mcp.method.name = method,
            gen_ai.operation.name = (method == "tools/call").then_some("execute_tool"),
            gen_ai.tool.name = (method == "tools/call").then(|| tool.name()),
            gen_ai.prompt.name = (method == "prompts/get").then(|| tool.name()),
            // The template stands for the URI, which holds arguments.
            mcp.resource.uri = uri.map(|uri| uri.format(|_| true)),
            mcp.protocol.version = message.map(|message| message.revision),
            jsonrpc.request.id = message.map(|message| &*message.id),
            "error.type" = Empty,
        )
    }

    pub(super) fn method(&self) -> &'static str {
        self.message
            .as_ref()
            .map_or("tools/call", |message| message.method)
    }

    pub(crate) fn set_outcome(&mut self, outcome: AuditOutcome) {
        (self.outcome, self.reason) = (Some(outcome), None);
    }

    /// Records that the route does not run.
    pub(crate) fn refuse(&mut self, reason: Reason) {
        (self.outcome, self.reason) = (Some(AuditOutcome::Refused), Some(reason));
    }

    pub(crate) fn refuse_scope(&mut self) {
        self.refuse(Reason::MissingScope);
        self.status = Some(403);
    }

    /// Records that the call's arguments are refused, and returns the result that says so.
    pub(crate) fn refuse_arguments(&mut self, message: AgentMessage) -> ToolResult {
        self.refuse(Reason::InvalidArguments);
        self.blame(message.locations());
        let result = ToolResult::error(message);
        self.result_bytes = result.content_bytes();
        result
    }

    /// Records the result of a call that was not refused. `type_errors` are the lines that name the arguments
    /// which have the wrong type.
    pub(super) fn set_result(&mut self, result: &ToolResult, type_errors: &[String]) {
        self.result_bytes = result.content_bytes();
        if !result.is_error() {
            return self.set_outcome(AuditOutcome::Ok);
        }
        let reason = match self.status {
            Some(400 | 422) if !type_errors.is_empty() => {
                self.blame(type_errors);
                Reason::InvalidArguments
            }
            _ if result.is_unredirected => Reason::NotRedirected,
            Some(429) => Reason::RateLimited,
            Some(200..300) => Reason::UnusableResponse,
            _ => Reason::RouteError,
        };
        (self.outcome, self.reason) = (Some(AuditOutcome::Error), Some(reason));
    }

    /// Records the arguments with which these texts start, as in `items[2].count`. The rest of such a text may
    /// be the agent's own, such as a key of a map.
    fn blame(&mut self, locations: &[String]) {
        let arguments = self
            .tool
            .iter()
            .filter_map(Tool::plan)
            .flat_map(|plan| &plan.arguments);
        let is_named = |name: &str| {
            let mut rests = locations
                .iter()
                .filter_map(|text| text.trim_start_matches('`').strip_prefix(name));
            rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '[', '`']))
        };
        self.invalid_arguments = arguments
            .map(|argument| argument.name.clone())
            .filter(|name| is_named(name))
            .collect();
    }

    /// Notes the request that is about to be sent to the route, if it belongs in the user's history.
    pub(super) fn set_request(&mut self, method: &str, target: &str) {
        if self.identity.grant_id().is_some()
            && self
                .tool
                .as_ref()
                .is_some_and(|tool| !tool.hints().read_only)
        {
            self.written_route = Some(format!("{method} {}", split_query(target).0));
        }
    }

    /// Adds the call to its user's history, once. The receiver is ready when that is over.
    pub(super) fn record_write(&mut self) -> Option<oneshot::Receiver<()>> {
        let route = self.written_route.take()?;
        // A handler that has asked a question has changed nothing yet.
        let outcome = self
            .outcome
            .filter(|outcome| !matches!(outcome, AuditOutcome::Asked | AuditOutcome::Refused))?;
        self.config.sign_in.as_ref()?.record_write(&FinishedWrite {
            agent: self.identity.signed_in.as_ref()?,
            tenant: &self.tenant,
            tool: self.tool.as_ref()?,
            route: &route,
            outcome,
            // This status would pass for a success.
            status: self
                .status
                .filter(|_| self.reason != Some(Reason::NotRedirected)),
        })
    }

    /// Ends the log with no event, because a later request runs the call and logs it.
    pub(crate) fn discard(mut self) {
        self.outcome = None;
    }

    /// Returns the extension that tells the app about this call.
    pub(super) fn agent_call(&self, tool: &Tool) -> AgentCall {
        let mut call = AgentCall::new(self.id, tool.clone(), self.surface);
        call.identity = self.identity.clone();
        call.claimed_client = self.claimed_client().cloned();
        call
    }

    /// Runs `future` in the span. Returns `None` if it panics.
    pub(super) fn run<F: Future>(
        &mut self,
        mut future: Pin<&mut F>,
    ) -> impl Future<Output = Option<F::Output>> {
        // A call that is dropped before it finishes keeps this outcome.
        self.set_outcome(AuditOutcome::Cancelled);
        poll_fn(move |cx| {
            let polled = self.span().in_scope(|| poll_catching(future.as_mut(), cx));
            if let Poll::Ready(None) = polled {
                self.set_outcome(AuditOutcome::Panic);
            }
            polled
        })
    }

    fn claimed_client(&self) -> Option<&Arc<str>> {
        self.message.as_ref()?.claimed_client.as_ref()
    }
}

impl Drop for CallLog {
    fn drop(&mut self) {
        let Some(outcome) = self.outcome else { return };
        self.record_write();
        let is_error = !matches!(outcome, AuditOutcome::Ok | AuditOutcome::Asked);
        let duration = self.started.elapsed();
        let duration_ms = duration.as_secs_f64() * 1e3;
        self.span().record("outcome", outcome.as_str());
        self.span().record("duration_ms", duration_ms);
        if is_error {
            let is_error_result =
                self.method() == "tools/call" && outcome != AuditOutcome::Cancelled;
            self.span().record(
                "error.type",
                if is_error_result {
                    "tool_error"
                } else {
                    outcome.as_str()
                },
            );
            self.span().record("otel.status_code", "ERROR");
        }
        let message = self.message.as_ref();
        // The dotted names are OpenTelemetry's.
        tracing::event!(
            name: "webmcp.audit",
            target: "webmcp::audit",
            tracing::Level::INFO,
            {
                call_id = %self.id,
                gen_ai.tool.name = self.tool.as_ref().map(Tool::name),
                user.id = self.identity.user(),
                client = self.identity.client(),
                client_host = self.identity.client_host(),
                grant_id = self.identity.grant_id(),
                tenant = self.tenant.for_log(),
                claimed_client = self.claimed_client().map(|name| &**name),
                surface = self.surface.as_str(),
                outcome = outcome.as_str(),
                "error.type" = is_error.then_some(outcome.as_str()),
                reason = self.reason.map(Reason::as_str),
                invalid_arguments = (!self.invalid_arguments.is_empty()).then(|| self.invalid_arguments.join(" ")),
                http.response.status_code = self.status,
                duration_ms,
                result_bytes = self.result_bytes,
                confirmed = self.is_confirmed,
                by_link = self.is_by_link.then_some(true),
                mcp.method.name = message.map(|message| message.method),
                mcp.protocol.version = message.map(|message| message.revision),
                jsonrpc.request.id = message.map(|message| &*message.id),
            },
            "agent call"
        );
        self.config.hooks.notify(|| {
            let identity = &self.identity;
            let client = identity
                .client()
                .or(self.claimed_client().map(|name| &**name));
            Event::Call(CallEvent {
                call_id: self.id.to_string(),
                tool: self.tool.as_ref().map(|tool| tool.name().to_owned()),
                user: identity.user().map(str::to_owned),
                grant_id: identity.grant_id().map(str::to_owned),
                tenant: self.tenant.decoded(),
                client: client.map(str::to_owned),
                client_host: identity.client_host().map(str::to_owned),
                surface: self.surface,
                method: message.map(|message| message.method),
                outcome,
                reason: self.reason,
                invalid_arguments: self.invalid_arguments.clone(),
                status: self.status,
                duration,
                result_bytes: self.result_bytes,
                is_confirmed: self.is_confirmed,
                is_by_link: self.is_by_link,
            })
        });
    }
}
