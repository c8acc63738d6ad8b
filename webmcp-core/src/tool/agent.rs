//! What handlers and middleware can learn about the request they are serving.

use std::sync::Arc;

use super::lookups::LookupCache;
use super::progress::ProgressReporter;
use super::round::Round;
use crate::tool::Tool;

/// Where an agent meets the tools.
///
/// ```
/// use webmcp_axum::{Manifest, Surface, Tools};
///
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
    /// A page that registered them through WebMCP.
    Browser,
    /// The MCP endpoint.
    Mcp,
}

impl Surface {
    /// `"browser"` or `"mcp"`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Browser => "browser",
            Self::Mcp => "mcp",
        }
    }
}

/// A request extension that says an agent is calling, with which tool and from where.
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
#[derive(Debug, Clone)]
pub struct AgentCall {
    tool: Tool,
    surface: Surface,
    pub(crate) reporter: ProgressReporter,
    /// Set if the tool may ask.
    pub(crate) round: Option<Arc<Round>>,
    pub(crate) lookups: Option<LookupCache>,
}

impl AgentCall {
    pub(crate) fn new(tool: Tool, surface: Surface) -> Self {
        Self {
            tool,
            surface,
            reporter: ProgressReporter::default(),
            round: None,
            lookups: None,
        }
    }

    /// The tool being called.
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

    /// The surface that the call came from.
    pub fn surface(&self) -> Surface {
        self.surface
    }
}

/// A request extension on the two passes that an MCP request makes through the middleware.
///
/// No client can forge it. To count a call once, a rate limiter round the whole app skips
/// [`Pass::Tool`], and never the gate, which is the only pass that listing makes. A limiter on only
/// some routes never sees the gate, so it must skip nothing.
///
/// ```
/// use axum::extract::Request;
/// use webmcp_axum::Pass;
///
/// /// For a limiter round the whole app.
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
