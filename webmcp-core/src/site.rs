use std::sync::Arc;

use serde_json::Value;

use crate::call::{self, CallSpan};
use crate::exchange::{Exchange, Response, refusal};
use crate::mcp::Endpoint;
use crate::page::Page;
use crate::tool_set::AllTools;
use crate::{AgentCall, Catalogue, Surface, Tool, ToolResult, ToolSet};

/// An app's tools and the places where they are served.
#[derive(Debug)]
pub struct Site {
    pub(crate) tools: Arc<AllTools>,
    pub(crate) page: Option<Page>,
    pub(crate) mcp_path: Option<String>,
    pub(crate) endpoint: Endpoint,
    pub(crate) catalogue: Catalogue,
}

/// What to do with a request.
#[derive(Debug)]
#[non_exhaustive]
pub enum Visit<R> {
    /// Pass it to the app as it is. Do the same for any variant that is added later.
    Ordinary,
    /// Send this response.
    Answered(R),
    /// Put the tools in its extensions, for the provider, and pass it to the app.
    Manifest(ToolSet),
    /// Give it to [`Site::serve_mcp`].
    Mcp,
    /// Put the call in its extensions, and pass it to the app within [`AgentCall::watch`]. If it
    /// would reach any route but the tool's, answer [`AgentCall::refuse`] instead.
    BrowserCall(AgentCall),
}

impl Site {
    /// Sorts a request. `tool` is the value of its [`TOOL_HEADER`](crate::adapter::TOOL_HEADER).
    ///
    /// An ordinary request costs a few comparisons, and allocates nothing.
    #[inline]
    pub fn visit<R: Response>(&self, method: &str, path: &str, tool: Option<&[u8]>) -> Visit<R> {
        // A call comes first, so that no argument can steer one to the page or the endpoint.
        if let Some(name) = tool {
            return self.browser_call(method, name);
        }
        if self.mcp_path.as_deref().is_some_and(|mcp| matches!(path.strip_prefix(mcp), Some("" | "/"))) {
            return Visit::Mcp;
        }
        if !matches!(method, "GET" | "HEAD") {
            return Visit::Ordinary;
        }
        let within = self.page.as_ref().and_then(|page| Some((page, path.strip_prefix(&page.path)?)));
        let answer = match within {
            Some((_, "/manifest.json")) => return Visit::Manifest(ToolSet::new(&self.tools, Surface::Browser)),
            Some((page, rest)) => page.serve(rest),
            None => None,
        };
        answer.or_else(|| self.endpoint.metadata(path)).map_or(Visit::Ordinary, Visit::Answered)
    }

    fn browser_call<R: Response>(&self, method: &str, name: &[u8]) -> Visit<R> {
        let tool = str::from_utf8(name).ok().and_then(|name| self.tools.get(name));
        match tool.filter(|tool| tool.is_on(Surface::Browser) && tool.route().is_some_and(|(own, _)| own == method)) {
            Some(tool) => Visit::BrowserCall(AgentCall::new(tool.clone(), Surface::Browser)),
            None => Visit::Answered(refusal(
                400,
                "the `WebMCP-Tool` header names no tool with this method; reload the page",
            )),
        }
    }

    /// Answers a request to the MCP endpoint.
    pub fn serve_mcp<E: Exchange>(&self, exchange: E) -> impl Future<Output = E::Response> {
        self.endpoint.serve(exchange, ToolSet::new(&self.tools, Surface::Mcp))
    }

    /// The method and path of the request that [`call_tool`](Self::call_tool) needs.
    pub fn gate_route(&self) -> (&'static str, String) {
        match (&self.mcp_path, &self.page) {
            (None, Some(page)) => ("GET", format!("{}/manifest.json", page.path)),
            (mcp, _) => ("POST", mcp.clone().filter(|path| !path.is_empty()).unwrap_or_else(|| "/".to_owned())),
        }
    }

    /// Calls a tool of either surface as an MCP client would, through the gate and the middleware.
    /// `exchange` is a request to [`gate_route`](Self::gate_route), with the caller's headers.
    pub async fn call_tool<E: Exchange>(&self, exchange: E, name: &str, arguments: &Value) -> ToolResult {
        self.endpoint.call_directly(exchange, ToolSet::new(&self.tools, Surface::Mcp), name, arguments).await
    }

    /// All of the app's tools.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter()
    }

    /// What the app lets agents do.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }
}

/// For adapters.
impl AgentCall {
    /// Runs a browser's call in its tracing span, and turns a panic into a response.
    pub async fn watch<R: Response>(self, response: impl Future<Output = R>) -> R {
        let mut span = CallSpan::new(self.tool(), self.surface());
        match span.run(std::pin::pin!(response)).await {
            Some(response) => {
                let status = response.status();
                let redirects = self.tool().plan().is_some_and(|plan| plan.redirect_is_success);
                span.finish(if status < 300 || (status < 400 && redirects) { "ok" } else { "error" });
                response
            }
            None => refusal(500, call::PANICKED),
        }
    }

    /// The response to a call whose arguments select another route, which must not run.
    pub fn refuse<R: Response>(&self) -> R {
        let names = self.tool().plan().into_iter().flat_map(|plan| &plan.arguments);
        let names: Vec<_> = names.filter(|one| one.place == crate::tool::Place::Path).map(|one| &one.name).collect();
        let cause = match names[..] {
            [] => "the request".to_owned(),
            _ => format!("the value of {}", crate::error::quoted(names)),
        };
        refusal(400, format!("{cause} does not lead to the route of `{}`, so nothing was run", self.tool().name()))
    }
}
