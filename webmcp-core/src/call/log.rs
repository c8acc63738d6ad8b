//! The tracing span and the audit event of one call. Neither holds arguments or credentials.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::time::Instant;

use tracing::Span;
use tracing::field::Empty;

use super::context::Context;
use super::panic::poll_catching;
use crate::http::tenant::Tenant;
use crate::tool::{AgentCall, CallId, Identity, Surface, Tool};

/// The audit record of one call. Dropping it emits the audit event, so no way of ending a call can
/// skip that.
pub(crate) struct CallLog {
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
    pub(crate) status: Option<u16>,
    pub(crate) is_confirmed: bool,
}

/// How a call has ended, as its span and its audit event say it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AuditOutcome {
    Ok,
    /// The call waits for the user's answer.
    Asked,
    /// The route's response is an error.
    Error,
    /// The route has not run.
    Refused,
    Cancelled,
    Panic,
}

impl AuditOutcome {
    fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Asked => "asked",
            Self::Error => "error",
            Self::Refused => "refused",
            Self::Cancelled => "cancelled",
            Self::Panic => "panic",
        }
    }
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
    /// Starts the log of a call. The call counts as refused until it
    /// runs.
    pub(crate) fn new(context: &Context) -> Self {
        Self {
            id: CallId::next(),
            surface: context.surface,
            identity: context.identity.clone(),
            tenant: context.tenant.clone(),
            message: None,
            tool: None,
            span: OnceLock::new(),
            started: Instant::now(),
            outcome: Some(AuditOutcome::Refused),
            status: None,
            is_confirmed: false,
        }
    }

    /// Returns the log for another round of this call. It emits nothing unless it is started.
    pub(super) fn for_next_round(&self) -> Self {
        Self {
            id: self.id,
            surface: self.surface,
            identity: self.identity.clone(),
            tenant: self.tenant.clone(),
            message: self.message.clone(),
            tool: self.tool.clone(),
            span: OnceLock::new(),
            started: self.started,
            outcome: None,
            status: None,
            is_confirmed: false,
        }
    }

    pub(crate) fn start(&mut self) {
        self.started = Instant::now();
        self.set_outcome(AuditOutcome::Refused);
    }

    /// Logs a call that was refused with this status before its caller was admitted.
    pub(crate) fn refused(context: &Context, status: u16) {
        Self::new(context).status = Some(status);
    }

    pub(crate) fn with_message(mut self, message: McpMessage) -> Self {
        self.message = Some(message);
        self
    }

    pub(crate) fn set_tool(&mut self, tool: &Tool) {
        self.tool = Some(tool.clone());
    }

    fn span(&self) -> &Span {
        self.span.get_or_init(|| match &self.tool {
            Some(tool) => tracing::info_span!(
                target: "webmcp",
                "webmcp.call",
                tool = tool.name(),
                surface = self.surface.as_str(),
                outcome = Empty,
                duration_ms = Empty,
            ),
            None => Span::none(),
        })
    }

    pub(crate) fn set_outcome(&mut self, outcome: AuditOutcome) {
        self.outcome = Some(outcome);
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
        let is_error = !matches!(outcome, AuditOutcome::Ok | AuditOutcome::Asked);
        let outcome = outcome.as_str();
        let duration_ms = self.started.elapsed().as_secs_f64() * 1e3;
        self.span().record("outcome", outcome);
        self.span().record("duration_ms", duration_ms);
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
                outcome,
                "error.type" = is_error.then_some(outcome),
                http.response.status_code = self.status,
                duration_ms,
                confirmed = self.is_confirmed,
                mcp.method.name = message.map(|message| message.method),
                mcp.protocol.version = message.map(|message| message.revision),
                jsonrpc.request.id = message.map(|message| &*message.id),
            },
            "agent call"
        );
    }
}
