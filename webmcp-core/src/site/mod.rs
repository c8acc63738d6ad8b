//! Hands each request for one of webmcp's own paths to the part that serves it.

mod mount;

use std::sync::Arc;

use serde_json::Value;

pub(crate) use self::mount::Mount;
use self::mount::OwnPath;
use crate::browser::{serve_call, serve_prepare};
use crate::call::{Caller, Exchange, text_response};
use crate::catalogue::Catalogue;
use crate::http::Message;
use crate::http::cache::forbid_caching;
use crate::http::header::TOOL_HEADER;
use crate::http::tenant::{Tenant, parameter_names};
use crate::mcp::{Endpoint, Responder, call_directly, request_directly};
use crate::tool::{AllTools, Surface, Tool, ToolResult, ToolSet};

/// An app's tools and the endpoints that serve them.
#[derive(Debug)]
pub struct Site {
    pub(crate) tools: Arc<AllTools>,
    pub(crate) mount: Mount,
    /// See [`Mount::tenant_paths`].
    pub(crate) tenant_paths: Vec<String>,
    pub(crate) endpoint: Endpoint,
    pub(crate) catalogue: Catalogue,
    #[cfg(feature = "openapi")]
    pub(crate) _kept: Arc<dyn std::fmt::Debug + std::panic::RefUnwindSafe + Send + Sync>,
}

const NO_TENANT: &str = "`WebMcp` is mounted at a path with parameters, so the `Caller` needs a valid value for each; \
                         add `.path_parameter(name, value)`";

impl Site {
    /// Returns true if a request is for a path that webmcp serves itself. `target` is the request's
    /// path and query.
    ///
    /// This costs an ordinary request a few comparisons, and allocates nothing.
    #[inline]
    pub fn handles(&self, method: &str, target: &str) -> bool {
        if self.tenant_paths.is_empty() {
            return self.mount.own_path(method, target).is_some();
        }
        self.tenant_of(target).is_some_and(|tenant| {
            self.mount
                .for_tenant(&tenant)
                .own_path(method, target)
                .is_some()
        })
    }

    fn tenant_of(&self, target: &str) -> Option<Tenant> {
        self.tenant_paths
            .iter()
            .find_map(|path| Tenant::read(path, target))
    }

    /// Serves a request that has the [`TOOL_HEADER`], or for which [`handles`](Self::handles)
    /// returns true.
    ///
    /// Call this within [`respond`](crate::adapter::respond), which supplies the `responder`.
    pub async fn serve<E: Exchange>(&self, exchange: E, responder: Responder<E::Response>) {
        // A tool call from a page takes priority, so that its arguments cannot direct it to one of
        // webmcp's own paths.
        if exchange.header(TOOL_HEADER).is_some() {
            let tools = ToolSet::new(&self.tools, Surface::Browser);
            return responder.send(Box::pin(self.serve_browser(exchange, None, tools)).await);
        }
        let tenant = self.tenant_of(exchange.target());
        let own_mount = tenant
            .as_ref()
            .map(|tenant| Box::new(self.mount.for_tenant(tenant)));
        let mount = own_mount.as_deref().unwrap_or(&self.mount);
        let path = mount.own_path(exchange.method(), exchange.target());
        let surface = if let Some(OwnPath::Mcp) = path {
            Surface::Mcp
        } else {
            Surface::Browser
        };
        let Some(tools) = self.tools_for(surface, tenant) else {
            return responder.send(text_response(404, "this path names no valid tenant"));
        };
        if surface == Surface::Mcp {
            return self
                .endpoint
                .serve(exchange, &mount.auth, tools, responder)
                .await;
        }
        responder.send(Box::pin(self.serve_browser(exchange, path, tools)).await);
    }

    /// Serves every request that is not for the MCP endpoint. If `path` is `None`, the request is a
    /// tool call from a page.
    async fn serve_browser<E: Exchange>(
        &self,
        mut exchange: E,
        path: Option<OwnPath<'_>>,
        tools: ToolSet,
    ) -> E::Response {
        let manifest_path = self.tools.config().manifest_path.as_deref();
        let mut response = match path {
            Some(OwnPath::File(page, asset)) => return page.serve(asset, &exchange),
            Some(OwnPath::OAuthMetadata(metadata)) => {
                return metadata.serve(exchange.method(), exchange.target());
            }
            #[cfg(feature = "sign-in")]
            Some(OwnPath::SignIn(server, route)) => server.serve(route, exchange).await,
            Some(OwnPath::Manifest) => {
                exchange.insert_extension(tools);
                exchange.send().await
            }
            Some(OwnPath::Prepare) => {
                let manifest_path = tools.tenant.fill(manifest_path.unwrap_or_default());
                serve_prepare(exchange, &manifest_path, tools).await
            }
            Some(OwnPath::McpAtPage(mcp_path)) => {
                let text =
                    format!("this is the page for browsers; MCP clients connect to `{mcp_path}`");
                let mut response: E::Response = text_response(405, text);
                response.append_header("allow", b"GET, HEAD");
                response
            }
            Some(OwnPath::Mcp) | None => {
                let mut response = match manifest_path {
                    Some(path) => serve_call(exchange, ("GET", path), tools).await,
                    None => {
                        serve_call(
                            exchange,
                            self.provider_route(),
                            ToolSet::new(&self.tools, Surface::Mcp),
                        )
                        .await
                    }
                };
                // This response differs from the route's normal response at the same URL, so caches
                // must keep them apart.
                response.append_header("vary", b"WebMCP-Tool, WebMCP-Result");
                response
            }
        };
        forbid_caching(&mut response);
        response
    }

    /// Returns all tools, bound to the tenant. Returns `None` if the tenant is not valid.
    fn tools_for(&self, surface: Surface, tenant: Option<Tenant>) -> Option<ToolSet> {
        let mut tools = ToolSet::new(&self.tools, surface);
        match tenant {
            Some(tenant) => tools.set_tenant(tenant).then_some(tools),
            None => Some(tools),
        }
    }

    /// Returns the tools for a request to [`gate_route`](Self::gate_route).
    fn tools_of_caller(&self, request: &impl Exchange) -> Result<ToolSet, &'static str> {
        self.tools_for(Surface::Mcp, self.tenant_of(request.target()))
            .ok_or(NO_TENANT)
    }

    fn provider_route(&self) -> (&'static str, &str) {
        match (&self.mount.mcp_path, &self.tools.config().manifest_path) {
            (None, Some(manifest_path)) => ("GET", manifest_path),
            (mcp, _) => (
                "POST",
                mcp.as_deref()
                    .filter(|path| !path.is_empty())
                    .unwrap_or("/"),
            ),
        }
    }

    /// Returns the method and target of the request to pass to [`call_tool`](Self::call_tool).
    pub fn gate_route(&self, caller: &Caller) -> (&'static str, String) {
        let (method, path) = self.provider_route();
        let mut tenant = Tenant::default();
        for name in parameter_names(path) {
            // No tenant is called `.`, so the call is then refused.
            let given = caller
                .path_parameters
                .get(name)
                .filter(|value| !value.is_empty());
            tenant.insert(name.to_owned(), given.map_or(".", String::as_str));
        }
        let separator = if caller.query.is_empty() { "" } else { "?" };
        (
            method,
            format!("{}{separator}{}", tenant.fill(path), caller.query),
        )
    }

    /// Calls a tool of either surface as an MCP client would, through the access check and the
    /// app's middleware.
    ///
    /// `exchange` must be a request to [`gate_route`](Self::gate_route) with the caller's headers.
    pub async fn call_tool<E: Exchange>(
        &self,
        exchange: E,
        name: &str,
        arguments: &Value,
        caller: &Caller,
    ) -> ToolResult {
        match self.tools_of_caller(&exchange) {
            Ok(tools) => call_directly(exchange, tools, name, arguments, caller).await,
            Err(cause) => ToolResult::error(cause.to_owned()),
        }
    }

    /// Makes any MCP request in the same way as [`call_tool`](Self::call_tool), and returns its
    /// `result` or its `error`.
    #[doc(hidden)]
    pub async fn request<E: Exchange>(
        &self,
        exchange: E,
        method: &str,
        params: Value,
    ) -> Result<Value, Value> {
        let tools = self
            .tools_of_caller(&exchange)
            .map_err(|cause| serde_json::json!({ "code": -32600, "message": cause }))?;
        request_directly(&self.endpoint.server, exchange, tools, method, params).await
    }

    /// Serves MCP on stdin and stdout until stdin is closed. This needs a tokio runtime.
    ///
    /// `exchange` is called for each message, and must create a request to
    /// [`gate_route`](Self::gate_route).
    #[cfg(feature = "stdio")]
    #[doc(hidden)]
    pub async fn serve_stdio<E: Exchange>(&self, exchange: impl Fn() -> E) -> std::io::Result<()> {
        let tools = self
            .tools_of_caller(&exchange())
            .map_err(std::io::Error::other)?;
        crate::mcp::stdio::serve(&self.endpoint.server, &tools, exchange).await
    }

    /// Checks this site against those that the server at `address` has built for its other workers.
    #[cfg(feature = "sign-in")]
    #[doc(hidden)]
    pub fn check_worker(
        &self,
        address: std::net::SocketAddr,
    ) -> Result<(), crate::error::SetupError> {
        let mut servers = self.mount.auth.sign_in.iter();
        servers
            .try_for_each(|server| server.check_worker(address))
            .map_err(crate::error::SetupError::of_app)
    }

    /// Returns all of the app's tools.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter()
    }

    /// Returns the catalogue, which describes everything that the app lets agents do.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }
}
