//! The audit events, as the function given to `WebMcp::on_call` gets them.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::log_error;
use crate::tool::Surface;

/// Something that an agent or its user has done. It holds no arguments, results or credentials.
///
/// ```
/// use webmcp_axum::WebMcp;
/// use webmcp_axum::audit::{Event, SignInKind};
///
/// let webmcp: WebMcp = WebMcp::new().mcp("/mcp").on_call(|event| match event {
///     Event::Call(call) => println!("{:?}: {}", call.tool, call.outcome.as_str()),
///     Event::SignIn(event) if event.kind == SignInKind::Consent => println!("{} has a new agent", event.user),
///     _ => {}
/// });
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// A call has ended or was refused, or one of its rounds has ended with a question.
    Call(CallEvent),
    /// A grant or an approval has changed.
    SignIn(SignInEvent),
}

/// One call of a tool, a resource or a prompt.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CallEvent {
    /// The id that a handler gets from `AgentCall::id`.
    pub call_id: String,
    /// The tool's name. It is `None` if the caller has named no tool of the app, so it is safe as a label of a metric.
    pub tool: Option<String>,
    /// The user who has signed in, or whom the provider has named.
    pub user: Option<String>,
    /// The id of the agent's grant.
    pub grant_id: Option<String>,
    /// The parameters in the path of the MCP endpoint, such as `org`.
    pub tenant: BTreeMap<String, String>,
    /// The client's name, as on the consent page or else as in the request. A client chooses its own name.
    pub client: Option<String>,
    /// The host that publishes the client's name, such as `claude.ai`.
    pub client_host: Option<String>,
    /// Where the agent runs.
    pub surface: Surface,
    /// The MCP method, such as `tools/call`.
    pub method: Option<&'static str>,
    /// How the call has ended.
    pub outcome: Outcome,
    /// Why the call was refused or has failed.
    pub reason: Option<Reason>,
    /// The names of the tool's arguments that were missing or invalid. A name that the tool does not have is left out.
    pub invalid_arguments: Vec<String>,
    /// The status of the route's response, or of the refusal.
    pub status: Option<u16>,
    /// How long the call has taken.
    pub duration: Duration,
    /// The size of the result's content in bytes, or zero if the call has given none.
    pub result_bytes: usize,
    /// Whether the client has reported that its user confirmed the call.
    pub is_confirmed: bool,
    /// Whether the call is the use of an upload or download link.
    pub is_by_link: bool,
}

/// A change to a grant or an approval.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SignInEvent {
    /// What has happened.
    pub kind: SignInKind,
    /// Who or what has ended a grant, or has denied a client in the user's place.
    pub reason: Option<SignInReason>,
    /// The user's id.
    pub user: String,
    /// The id of the grant. A denied client has none.
    pub grant_id: Option<String>,
    /// The parameters in the path of the MCP endpoint, such as `org`.
    pub tenant: BTreeMap<String, String>,
    /// The name that the client has given itself. Escape it before you show it.
    pub client: Option<String>,
    /// The host that publishes the client's name, such as `claude.ai`.
    pub client_host: Option<String>,
    /// The grant's scopes.
    pub scopes: Vec<String>,
    /// The tool whose call the user has allowed or denied.
    pub tool: Option<String>,
}

/// Defines an enum whose variants each have a name for logs.
macro_rules! named_variants {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident $text:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// Returns the name that the audit log has.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    )*};
}

named_variants! {
    /// How a call has ended.
    Outcome {
        /// The call has succeeded.
        Ok "ok",
        /// The call waits for the user's answer or approval, or for its file.
        Asked "asked",
        /// The route has run, and the result is an error.
        Error "error",
        /// The route has not run.
        Refused "refused",
        /// The client has cancelled the call, or has disconnected.
        Cancelled "cancelled",
        /// The route has panicked.
        Panic "panic",
    }

    /// Why a call was refused or has failed.
    Reason {
        /// The caller's token is not valid, or the app has turned the caller away.
        NotAdmitted "not_admitted",
        /// The app has answered 429.
        RateLimited "rate_limited",
        /// The HTTP request is not a valid MCP request, or is too large.
        InvalidRequest "invalid_request",
        /// The caller has no tool of that name.
        UnknownTool "unknown_tool",
        /// The caller lacks the tool's scope.
        MissingScope "missing_scope",
        /// An argument is missing, unknown or invalid.
        InvalidArguments "invalid_arguments",
        /// The user has not confirmed the call.
        Declined "declined",
        /// The call needs an answer, and the client cannot ask its user.
        CannotAsk "cannot_ask",
        /// A question has got no answer.
        NoAnswer "no_answer",
        /// The answers did not fit, came too late, or have been used before.
        InvalidAnswer "invalid_answer",
        /// The caller has lost their access while the call waited.
        AccessEnded "access_ended",
        /// The store, `act_as` or the app's auth has failed.
        Unavailable "unavailable",
        /// The route has answered with a status that is not a success.
        RouteError "route_error",
        /// A write with `redirect_is_success` has answered with a page, so it may have changed nothing.
        NotRedirected "not_redirected",
        /// The route has succeeded, but its response cannot be a result, as when it is too large.
        UnusableResponse "unusable_response",
    }

    /// What has happened to a grant or an approval.
    SignInKind {
        /// The user has allowed a client to connect.
        Consent "consent",
        /// The app has made a token with `Grants::issue`.
        Issue "issue",
        /// The user has allowed one call.
        Approval "approval",
        /// A client or a call was denied, or an approval was withdrawn.
        Denial "denial",
        /// A code or a retired refresh token was used again.
        TokenReuse "token_reuse",
        /// A grant has ended.
        Revocation "revocation",
    }

    /// Who or what has ended a grant or denied a client.
    SignInReason {
        /// The user has revoked the grant.
        User "user",
        /// The app has revoked the grant through `Grants`.
        App "app",
        /// The client has revoked its own token.
        Client "client",
        /// Two parties had the grant's code or refresh token.
        TokenReuse "token_reuse",
        /// The user had too many grants.
        Limit "limit",
        /// The grant is older than `grant_lifetime` allows.
        Lifetime "lifetime",
        /// The app's `consent_policy` has denied the client.
        Policy "policy",
    }
}

impl Reason {
    /// Returns the reason for a request that has got this status before its message was read.
    pub(crate) fn of_refusal(status: u16) -> Self {
        match status {
            408 | 413 | 415 => Self::InvalidRequest,
            429 => Self::RateLimited,
            500.. => Self::Unavailable,
            _ => Self::NotAdmitted,
        }
    }
}

type Hook = Arc<dyn Fn(&Event) + Send + Sync>;

/// The functions that an app has given to `on_call`.
#[derive(Clone, Default)]
pub(crate) struct Hooks(Vec<Hook>);

impl Hooks {
    pub(crate) fn add(&mut self, hook: impl Fn(&Event) + Send + Sync + 'static) {
        self.0.push(Arc::new(hook));
    }

    /// Calls each hook. An app that has none does not pay for making the event.
    pub(crate) fn notify(&self, make_event: impl FnOnce() -> Event) {
        if self.0.is_empty() {
            return;
        }
        let event = make_event();
        for hook in &self.0 {
            if catch_unwind(AssertUnwindSafe(|| hook(&event))).is_err() {
                log_error("the function given to `on_call` has panicked");
            }
        }
    }
}

/// A hook's panic is caught, and the hook is called again for the next event.
impl std::panic::RefUnwindSafe for Hooks {}
impl std::panic::UnwindSafe for Hooks {}

impl fmt::Debug for Hooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hooks").finish_non_exhaustive()
    }
}
