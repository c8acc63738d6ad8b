//! An app's settings, its start-up and its catalogue, and where each request goes.

mod catalogue;
mod choice;
mod collect;
#[cfg(feature = "openapi")]
mod documents;
mod handler_types;
mod review;
mod routes;
mod settings;
mod setup;
mod shared;

use std::sync::Arc;

use serde_json::Value;

pub use self::catalogue::Catalogue;
pub use self::routes::{Middleware, Routes};
pub use self::settings::{OwnRoute, Settings};
pub use self::setup::Setup;
pub use self::shared::NOT_ALLOWED;
use crate::browser::{self, Page};
use crate::call::{BrowserExchange, Caller, Exchange, Response, refuse_unnamed, text_response};
use crate::http::header::TOOL_HEADER;
use crate::http::path::split_query;
use crate::mcp::{Endpoint, Outlet, call_directly, request_directly};
use crate::tool::{AgentCall, AllTools, Surface, Tool, ToolResult, ToolSet};

/// An app's tools and the places where they are served.
#[derive(Debug)]
pub struct Site {
    pub(crate) tools: Arc<AllTools>,
    pub(crate) page: Option<Page>,
    pub(crate) mcp_path: Option<String>,
    pub(crate) endpoint: Endpoint,
    pub(crate) catalogue: Catalogue,
    #[cfg(feature = "openapi")]
    _kept: Vec<documents::Kept>,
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
    /// Put the call in its extensions, and pass it to the app within [`watch`](crate::adapter::watch). If it
    /// would reach any route but the tool's, answer [`refuse`](crate::adapter::refuse) instead.
    BrowserCall(AgentCall),
}

impl Site {
    /// Sorts a request. `target` is its path, with the query if it has one, and `tool` is the value of its [`TOOL_HEADER`].
    ///
    /// It is better to give a request with that header to [`serve_browser`](Self::serve_browser). Here a
    /// wrong name is refused before any auth, which tells anyone the right ones, and the page is left
    /// to make the result.
    ///
    /// An ordinary request costs a few comparisons, and allocates nothing.
    #[inline]
    pub fn visit<R: Response>(&self, method: &str, target: &str, tool: Option<&[u8]>) -> Visit<R> {
        // A call comes first, so that no argument can steer one to the page or the endpoint.
        if let Some(name) = tool {
            return self
                .browser_call(method, name)
                .map_or_else(|| Visit::Answered(refuse_unnamed()), Visit::BrowserCall);
        }
        // Only a target with one of our prefixes is searched for a query.
        let below = |prefix: &str| Some(split_query(target.strip_prefix(prefix)?).0);
        if matches!(self.mcp_path.as_deref().and_then(below), Some("" | "/")) {
            return Visit::Mcp;
        }
        let within = self.page.as_ref().and_then(|page| Some((page, below(&page.path)?)));
        let answer = match (method, within, &self.mcp_path) {
            ("GET" | "HEAD", Some((_, "/manifest.json")), _) => {
                let mut tools = ToolSet::new(&self.tools, Surface::Browser);
                let mut pairs = form_urlencoded::parse(split_query(target).1.trim_start_matches('?').as_bytes());
                tools.asked = pairs.find(|(key, _)| key == "webmcp-search").map(|(_, arguments)| arguments.into());
                return Visit::Manifest(tools);
            }
            ("GET" | "HEAD", Some((page, rest)), _) => page.serve(rest),
            ("POST", Some((_, "")), Some(mcp)) => {
                let mut response: R =
                    text_response(405, format!("this is the page for browsers; MCP clients connect to `{mcp}`"));
                response.append_header("allow", b"GET, HEAD");
                Some(response)
            }
            _ => None,
        };
        let answer = answer.or_else(|| self.endpoint.auth.metadata.as_ref()?.serve(method, target));
        answer.map_or(Visit::Ordinary, Visit::Answered)
    }

    /// The call that a browser makes with this method and this value of the header.
    fn browser_call(&self, method: &str, name: &[u8]) -> Option<AgentCall> {
        let tool = self.tools.get(str::from_utf8(name).ok()?)?;
        let fits = tool.is_on(Surface::Browser) && tool.route().is_some_and(|(own, _)| own == method);
        fits.then(|| AgentCall::new(tool.clone(), Surface::Browser))
    }

    /// Answers a request that has the [`TOOL_HEADER`], which is a call from a page.
    pub async fn serve_browser<E: BrowserExchange>(&self, exchange: E) -> E::Response {
        let call = exchange.header(TOOL_HEADER).and_then(|name| self.browser_call(exchange.method(), name));
        let (surface, (method, path)) = match self.manifest_route() {
            Some(route) => (Surface::Browser, route),
            None => (Surface::Mcp, self.gate_route(&Caller::new())),
        };
        browser::serve(exchange, call, (method, &path), ToolSet::new(&self.tools, surface)).await
    }

    fn manifest_route(&self) -> Option<(&'static str, String)> {
        self.page.as_ref().map(|page| ("GET", format!("{}/manifest.json", page.path)))
    }

    /// Answers a request to the MCP endpoint, always as a whole.
    pub fn serve_mcp<E: Exchange>(&self, exchange: E) -> impl Future<Output = E::Response> {
        self.endpoint.serve(exchange, ToolSet::new(&self.tools, Surface::Mcp), None)
    }

    /// The same, but a call that is slow or reports progress becomes an event stream. Call this within [`Outlet::run`].
    #[doc(hidden)]
    pub fn stream_mcp<E: Exchange>(
        &self,
        exchange: E,
        outlet: Outlet<E::Response>,
    ) -> impl Future<Output = E::Response> {
        self.endpoint.serve(exchange, ToolSet::new(&self.tools, Surface::Mcp), Some(outlet))
    }

    /// The method and target of the request that [`call_tool`](Self::call_tool) needs.
    pub fn gate_route(&self, caller: &Caller) -> (&'static str, String) {
        let (method, path) = match (&self.mcp_path, self.manifest_route()) {
            (None, Some(route)) => route,
            (mcp, _) => ("POST", mcp.clone().filter(|path| !path.is_empty()).unwrap_or_else(|| "/".to_owned())),
        };
        (method, if caller.query.is_empty() { path } else { format!("{path}?{}", caller.query) })
    }

    /// Calls a tool of either surface as an MCP client would, through the gate and the middleware.
    /// `exchange` is a request to [`gate_route`](Self::gate_route), with the caller's headers.
    pub async fn call_tool<E: Exchange>(&self, exchange: E, name: &str, arguments: &Value) -> ToolResult {
        call_directly(exchange, ToolSet::new(&self.tools, Surface::Mcp), name, arguments).await
    }

    /// Makes any MCP request in the same way, and gives its `result` or its `error`.
    #[doc(hidden)]
    pub async fn request<E: Exchange>(&self, exchange: E, method: &str, params: Value) -> Result<Value, Value> {
        request_directly(&self.endpoint.server, exchange, ToolSet::new(&self.tools, Surface::Mcp), method, params).await
    }

    /// Serves MCP on standard input and output until the input ends, on a tokio runtime. `exchange` makes a
    /// request to [`gate_route`](Self::gate_route) for each message.
    #[cfg(feature = "stdio")]
    #[doc(hidden)]
    pub async fn serve_stdio<E: Exchange>(&self, exchange: impl Fn() -> E) -> std::io::Result<()> {
        crate::mcp::stdio::serve(&self.endpoint.server, &ToolSet::new(&self.tools, Surface::Mcp), exchange).await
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
