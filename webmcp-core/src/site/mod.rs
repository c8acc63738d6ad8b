//! Hands each request for one of webmcp's own paths to the part that serves it.

mod mount;

use std::sync::Arc;

use serde_json::Value;

pub(crate) use self::mount::Mount;
use self::mount::OwnPath;
use crate::browser::{serve_call, serve_manifest, serve_prepare};
use crate::call::{Caller, Config, Context, Exchange, text_response};
use crate::catalogue::Catalogue;
use crate::error::SetupError;
use crate::http::Message;
use crate::http::cache::forbid_caching;
use crate::http::header::TOOL_HEADER;
use crate::http::path::split_query;
use crate::http::template::Template;
use crate::http::tenant::{Tenant, parameter_names};
use crate::mcp::{Endpoint, Responder, call_directly, request_directly};
use crate::tool::{AllTools, Surface, Tool, ToolResult, ToolSet};

/// An app's tools and the endpoints that serve them.
#[derive(Debug)]
pub struct Site {
    pub(crate) config: Arc<Config>,
    pub(crate) tools: Arc<AllTools>,
    pub(crate) mount: Mount,
    pub(crate) endpoint: Endpoint,
    pub(crate) catalogue: Catalogue,
    /// The tools from `OpenAPI` documents, which other workers can share for as long as this lives.
    #[cfg(feature = "openapi")]
    pub(crate) _shared_work: Arc<dyn std::fmt::Debug + std::panic::RefUnwindSafe + Send + Sync>,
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
        self.mount.own_path(method, split_query(target).0).is_some()
    }

    /// Returns true if the mount's path has parameters. The adapter must then see to it that a route for
    /// which [`yields_to`](Self::yields_to) returns true gets its own requests, and none of webmcp's.
    pub fn has_tenant(&self) -> bool {
        self.mount
            .templates()
            .any(|mount| !mount.parameters().is_empty())
    }

    /// Returns true if a route or a scope overlaps the mount, and has a fixed segment where the mount has a parameter. For
    /// example, `/files/mcp` is a path of `/files/{name}`, and not of `/{org}/mcp`.
    pub fn yields_to(&self, route: &str) -> bool {
        self.mount.templates().any(|mount| {
            let pairs = || mount.source().split('/').zip(route.split('/'));
            let may_overlap = pairs()
                .all(|(own, other)| own == other || own.contains('{') || other.contains('{'));
            may_overlap
                && pairs().any(|(own, other)| {
                    own.starts_with('{') && !other.is_empty() && !other.starts_with('{')
                })
        })
    }

    /// Serves a request that has the [`TOOL_HEADER`], or for which [`handles`](Self::handles)
    /// returns true.
    ///
    /// Call this within [`respond`](crate::adapter::respond), which supplies the `responder`.
    pub async fn serve<E: Exchange>(&self, exchange: E, responder: Responder<E::Response>) {
        // A tool call from a page takes priority, so that its arguments cannot direct it to one of
        // webmcp's own paths.
        let (path, _) = split_query(exchange.target());
        let own = match exchange.header(TOOL_HEADER) {
            Some(_) => None,
            None => self.mount.own_path(exchange.method(), path),
        };
        let Some((own, template)) = own else {
            return responder.send(Box::pin(self.serve_page_call(exchange)).await);
        };
        // The only calls on the paths of auth are those of MCP clients' links.
        let surface = if let OwnPath::Mcp | OwnPath::Auth(_) = own {
            Surface::Mcp
        } else {
            Surface::Browser
        };
        let Some(context) = self.context(surface, template, path) else {
            return responder.send(text_response(404, "this path names no valid tenant"));
        };
        match own {
            OwnPath::Mcp => {
                self.endpoint
                    .serve(exchange, &self.mount.auth, context, responder)
                    .await;
            }
            // The box keeps the future of an MCP request small.
            _ => responder.send(Box::pin(self.serve_other(exchange, own, context)).await),
        }
    }

    /// Serves each of webmcp's own paths except the MCP endpoint.
    async fn serve_other<E: Exchange>(
        &self,
        exchange: E,
        path: OwnPath<'_>,
        context: Context,
    ) -> E::Response {
        let mut response = match path {
            OwnPath::File(page, asset) => return page.serve(asset, &exchange),
            OwnPath::Auth(route) => self.mount.auth.serve(route, context, exchange).await,
            OwnPath::Manifest => serve_manifest(exchange, context).await,
            OwnPath::Prepare => serve_prepare(exchange, context).await,
            OwnPath::McpAtPage | OwnPath::Mcp => {
                let mcp_path = context
                    .tenant
                    .fill(self.config.mcp_path.as_deref().unwrap_or_default());
                let text =
                    format!("this is the page for browsers; MCP clients connect to `{mcp_path}`");
                let mut response: E::Response = text_response(405, text);
                response.append_header("allow", b"GET, HEAD");
                response
            }
        };
        forbid_caching(&mut response);
        response
    }

    async fn serve_page_call<E: Exchange>(&self, exchange: E) -> E::Response {
        // An app with no page has its provider only at the MCP endpoint.
        let (provider_route, provider_surface) = match &self.config.manifest_path {
            Some(path) => (("GET", &**path), Surface::Browser),
            None => (self.provider_route(), Surface::Mcp),
        };
        let tools = ToolSet::new(&self.tools, provider_surface);
        let context = Context::new(&self.config, tools, Surface::Browser);
        let mut response = serve_call(exchange, provider_route, context).await;
        // This response differs from the route's normal response at the same URL, so caches must keep
        // them apart.
        response.append_header("vary", b"WebMCP-Tool, WebMCP-Result");
        forbid_caching(&mut response);
        response
    }

    /// Returns the context for a path that starts with `mount`, or `None` if its tenant is not valid.
    fn context(&self, surface: Surface, mount: &Template, path: &str) -> Option<Context> {
        let mut context = Context::new(&self.config, ToolSet::new(&self.tools, surface), surface);
        if !mount.parameters().is_empty() {
            context.set_tenant(Tenant::read(mount, path).filter(Tenant::is_valid)?);
        }
        Some(context)
    }

    /// Returns the context for a request to [`gate_route`](Self::gate_route).
    fn context_of(
        &self,
        caller: &Caller,
        request: &impl Exchange,
    ) -> Result<Context, &'static str> {
        let page = self.mount.page.as_ref().map(|(template, _)| template);
        let mount = self.mount.mcp.as_ref().or(page).ok_or(NO_TENANT)?;
        let mut context = self
            .context(Surface::Mcp, mount, split_query(request.target()).0)
            .ok_or(NO_TENANT)?;
        context.given_user.clone_from(&caller.given_user);
        Ok(context)
    }

    fn provider_route(&self) -> (&'static str, &str) {
        match (self.config.mcp_path.as_deref(), &self.config.manifest_path) {
            (None, Some(manifest_path)) => ("GET", manifest_path),
            (None | Some(""), _) => ("POST", "/"),
            (Some(mcp_path), _) => ("POST", mcp_path),
        }
    }

    /// Returns the method and target of the request to pass to [`call_tool`](Self::call_tool).
    pub fn gate_route(&self, caller: &Caller) -> (&'static str, String) {
        let (method, path) = self.provider_route();
        let mut tenant = Tenant::default();
        for name in parameter_names(path) {
            // A missing parameter becomes `.`, which is not a valid tenant, so the call is refused.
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
        match self.context_of(caller, &exchange) {
            Ok(context) => call_directly(exchange, context, name, arguments, caller).await,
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
        caller: &Caller,
    ) -> Result<Value, Value> {
        let context = self
            .context_of(caller, &exchange)
            .map_err(|cause| serde_json::json!({ "code": -32600, "message": cause }))?;
        request_directly(&self.endpoint.server, exchange, context, method, params).await
    }

    /// Serves MCP on stdin and stdout until stdin is closed. This needs a tokio runtime.
    ///
    /// `exchange` is called for each message, and must create a request to
    /// [`gate_route`](Self::gate_route).
    #[cfg(feature = "stdio")]
    #[doc(hidden)]
    pub async fn serve_stdio<E: Exchange>(
        &self,
        exchange: impl Fn() -> E,
        caller: &Caller,
    ) -> std::io::Result<()> {
        let context = self
            .context_of(caller, &exchange())
            .map_err(std::io::Error::other)?;
        crate::mcp::stdio::serve(&self.endpoint.server, &context, exchange).await
    }

    /// Checks this site against those that the server at `address` has built for its other workers.
    #[doc(hidden)]
    pub fn check_worker(&self, address: std::net::SocketAddr) -> Result<(), SetupError> {
        match &self.config.sign_in {
            Some(sign_in) if !sign_in.shares_store_with_workers(address) => {
                Err(SetupError::of_app(
                    "each worker has a `MemoryStore` of its own, so no sign-in would get from one step to the next; create \
                 the store once, before `HttpServer::new`, and give each worker's `SignIn` a clone",
                ))
            }
            _ => Ok(()),
        }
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
