//! What handlers and middleware can learn about the request they are serving.

use std::fmt;
use std::sync::Arc;

use super::identity::{CallId, Identity};
use super::lookups::LookupCache;
use super::progress::ProgressReporter;
use super::round::Round;
use crate::tool::Tool;

/// The way in which an agent reaches the tools: through a browser or over MCP.
///
/// ```
/// # use webmcp_axum::{Manifest, Surface, Tools};
/// /// A provider that lets MCP clients only read.
/// async fn tools_for(mut tools: Tools) -> Manifest {
///     if tools.surface() == Surface::Mcp {
///         tools.retain(|tool| tool.hints().read_only);
///     }
///     Manifest::new(tools)
/// }
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Surface {
    /// A page that registered the tools through WebMCP.
    Browser,
    /// The MCP endpoint.
    Mcp,
}

impl Surface {
    /// Returns `"browser"` or `"mcp"`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Browser => "browser",
            Self::Mcp => "mcp",
        }
    }
}

/// A request extension that marks a request as an agent's call, and names the tool and the surface.
///
/// From a browser this is the client's own claim: use it for attribution, not for authorization.
///
/// ```
/// use axum::Extension;
/// use webmcp_axum::AgentCall;
///
/// // On Actix, take `Option<web::ReqData<AgentCall>>`.
/// async fn author(call: Option<Extension<AgentCall>>) -> String {
///     match call {
///         Some(call) => format!("an agent, through {}", call.tool().name()),
///         None => "a person".to_owned(),
///     }
/// }
/// ```
#[derive(Clone)]
pub struct AgentCall {
    id: CallId,
    tool: Tool,
    surface: Surface,
    pub(crate) identity: Identity,
    pub(crate) claimed_client: Option<Arc<str>>,
    pub(crate) reporter: ProgressReporter,
    /// Set if the tool may ask the user questions.
    pub(crate) round: Option<Arc<Round>>,
    pub(crate) lookups: Option<LookupCache>,
}

impl AgentCall {
    pub(crate) fn new(id: CallId, tool: Tool, surface: Surface) -> Self {
        Self {
            id,
            tool,
            surface,
            identity: Identity::default(),
            claimed_client: None,
            reporter: ProgressReporter::default(),
            round: None,
            lookups: None,
        }
    }

    /// Returns the call's id, which the audit event has as `call_id`.
    pub fn id(&self) -> String {
        self.id.to_string()
    }

    /// Returns the id of the user who has signed in, or whom the provider has named with
    /// [`set_principal`](crate::ToolSet::set_principal).
    pub fn user(&self) -> Option<&str> {
        self.identity.user()
    }

    /// Returns the name of the MCP client, such as `claude-code`. A client chooses its own name, so
    /// use it for attribution, not for authorization.
    pub fn client(&self) -> Option<&str> {
        self.identity.client().or(self.claimed_client.as_deref())
    }

    /// Returns the tool that is being called.
    pub fn tool(&self) -> &Tool {
        &self.tool
    }

    #[doc(hidden)]
    pub fn reporter(&self) -> ProgressReporter {
        self.reporter.clone()
    }

    #[doc(hidden)]
    pub fn lookups(&self) -> Option<&LookupCache> {
        self.lookups.as_ref()
    }

    /// Returns the surface that the call came from.
    pub fn surface(&self) -> Surface {
        self.surface
    }
}

impl fmt::Debug for AgentCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentCall")
            .field("id", &self.id())
            .field("tool", &self.tool.name())
            .field("surface", &self.surface)
            .field("user", &self.user())
            .field("client", &self.client())
            .finish()
    }
}

/// A request extension that identifies which of an MCP request's two passes through the middleware
/// is running.
///
/// A client cannot forge this extension. To count each call once, a rate limiter that wraps the
/// whole app should skip [`Pass::Tool`]. It must not skip [`Pass::Gate`], which is the only pass
/// that a list request makes. A limiter on only some routes never sees the gate, so it must skip
/// nothing.
///
/// ```
/// use axum::extract::Request;
/// use webmcp_axum::Pass;
///
/// /// For a limiter around the whole app.
/// fn is_counted(request: &Request) -> bool {
///     request.extensions().get() != Some(&Pass::Tool)
/// }
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// The request to the endpoint's own route, which decides who may use which tools.
    Gate,
    /// The request to the tool's route.
    Tool,
}

/// A request extension that tells one signed-in agent from all others, for a rate limiter to count by.
///
/// It is on both [passes](Pass) of an MCP request, and stays the same when the agent refreshes its token.
/// Other requests do not have it, because nothing has checked their credentials before your middleware runs.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AgentKey(pub(crate) Arc<str>);

/// Writes the id of the agent's grant, which is no secret.
impl fmt::Display for AgentKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
