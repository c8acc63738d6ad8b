//! An app's settings, start-up and catalogue, and the dispatch of incoming requests.

mod adapter_macros;
mod auth;
mod catalogue;
mod collect;
mod discover;
#[cfg(feature = "openapi")]
mod documents;
#[cfg(feature = "openapi")]
mod drift;
mod handler_types;
mod route_choice;
mod routes;
mod settings;
mod setup;
mod validate;

use std::sync::Arc;

use serde_json::Value;

pub use self::adapter_macros::NOT_ALLOWED;
pub use self::catalogue::Catalogue;
pub use self::routes::{Middleware, Routes};
pub use self::settings::{OwnRoute, Settings};
pub use self::setup::Setup;
use crate::browser::{Asset, Page, serve_call, serve_prepare};
use crate::call::{Caller, Exchange, text_response};
use crate::http::Message;
use crate::http::cache::forbid_caching;
use crate::http::header::TOOL_HEADER;
use crate::http::path::split_query;
use crate::mcp::{Endpoint, Metadata, Responder, call_directly, request_directly};
use crate::tool::{AllTools, Surface, Tool, ToolResult, ToolSet};

/// An app's tools and the endpoints that serve them.
#[derive(Debug)]
pub struct Site {
    pub(crate) tools: Arc<AllTools>,
    pub(crate) page: Option<Page>,
    pub(crate) mcp_path: Option<String>,
    pub(crate) endpoint: Endpoint,
    pub(crate) catalogue: Catalogue,
    #[cfg(feature = "openapi")]
    _kept: Vec<documents::DocumentCache>,
}

/// A path that webmcp serves itself.
enum OwnPath<'a> {
    Mcp,
    Manifest,
    Prepare,
    File(&'a Page, &'a Asset),
    /// An MCP client has been given the page's URL by mistake.
    McpAtPage(&'a str),
    OAuthMetadata(&'a Metadata),
    #[cfg(feature = "sign-in")]
    SignIn(
        &'a crate::sign_in::AuthorizationServer,
        crate::sign_in::SignInRoute,
    ),
}

impl Site {
    /// Returns true if a request is for a path that webmcp serves itself. `target` is the request's
    /// path and query.
    ///
    /// This costs an ordinary request a few comparisons, and allocates nothing.
    #[inline]
    pub fn handles(&self, method: &str, target: &str) -> bool {
        self.own_path(method, target).is_some()
    }

    #[inline]
    fn own_path(&self, method: &str, target: &str) -> Option<OwnPath<'_>> {
        let below = |prefix: &str| Some(split_query(target.strip_prefix(prefix)?).0);
        if matches!(self.mcp_path.as_deref().and_then(below), Some("" | "/")) {
            return Some(OwnPath::Mcp);
        }
        if let Some(page) = &self.page
            && let Some(rest) = below(&page.path)
        {
            match (method, rest, &self.mcp_path) {
                ("GET" | "HEAD", "/manifest.json", _) => return Some(OwnPath::Manifest),
                (_, "/prepare.json", _) => return Some(OwnPath::Prepare),
                ("POST", "", Some(mcp_path)) => return Some(OwnPath::McpAtPage(mcp_path)),
                _ => {}
            }
            if let ("GET" | "HEAD", Some(asset)) = (method, page.asset(rest)) {
                return Some(OwnPath::File(page, asset));
            }
        }
        let metadata = self.endpoint.auth.metadata.as_ref()?;
        #[cfg(feature = "sign-in")]
        if let Some(server) = &self.endpoint.auth.sign_in
            && let Some(route) = server.route(target)
        {
            return Some(OwnPath::SignIn(server, route));
        }
        metadata
            .handles(method, target)
            .then_some(OwnPath::OAuthMetadata(metadata))
    }

    /// Serves a request that has the [`TOOL_HEADER`], or for which [`handles`](Self::handles)
    /// returns true.
    ///
    /// Call this within [`respond`](crate::adapter::respond), which supplies the `responder`.
    pub async fn serve<E: Exchange>(&self, exchange: E, responder: Responder<E::Response>) {
        // A tool call from a page takes priority, so that its arguments cannot direct it to one of
        // webmcp's own paths.
        let is_call = exchange.header(TOOL_HEADER).is_some();
        let path = self
            .own_path(exchange.method(), exchange.target())
            .filter(|_| !is_call);
        if let Some(OwnPath::Mcp) = path {
            return self
                .endpoint
                .serve(exchange, self.tools_for(Surface::Mcp), responder)
                .await;
        }
        responder.send(Box::pin(self.serve_browser(exchange, path)).await);
    }

    /// Serves every request that is not for the MCP endpoint. If `path` is `None`, the request is a
    /// tool call from a page.
    async fn serve_browser<E: Exchange>(
        &self,
        mut exchange: E,
        path: Option<OwnPath<'_>>,
    ) -> E::Response {
        let tools = self.tools_for(Surface::Browser);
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
                serve_prepare(exchange, manifest_path.unwrap_or_default(), tools).await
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
                        let (method, path) = self.gate_route(&Caller::new());
                        serve_call(exchange, (method, &path), self.tools_for(Surface::Mcp)).await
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

    fn tools_for(&self, surface: Surface) -> ToolSet {
        ToolSet::new(&self.tools, surface)
    }

    /// Returns the method and target of the request to pass to [`call_tool`](Self::call_tool).
    pub fn gate_route(&self, caller: &Caller) -> (&'static str, String) {
        let (method, path) = match (&self.mcp_path, &self.tools.config().manifest_path) {
            (None, Some(manifest_path)) => ("GET", manifest_path.clone()),
            (mcp, _) => (
                "POST",
                mcp.clone()
                    .filter(|path| !path.is_empty())
                    .unwrap_or_else(|| "/".to_owned()),
            ),
        };
        (
            method,
            if caller.query.is_empty() {
                path
            } else {
                format!("{path}?{}", caller.query)
            },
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
        call_directly(
            exchange,
            self.tools_for(Surface::Mcp),
            name,
            arguments,
            caller,
        )
        .await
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
        request_directly(
            &self.endpoint.server,
            exchange,
            self.tools_for(Surface::Mcp),
            method,
            params,
        )
        .await
    }

    /// Serves MCP on stdin and stdout until stdin is closed. This needs a tokio runtime.
    ///
    /// `exchange` is called for each message, and must create a request to
    /// [`gate_route`](Self::gate_route).
    #[cfg(feature = "stdio")]
    #[doc(hidden)]
    pub async fn serve_stdio<E: Exchange>(&self, exchange: impl Fn() -> E) -> std::io::Result<()> {
        crate::mcp::stdio::serve(
            &self.endpoint.server,
            &self.tools_for(Surface::Mcp),
            exchange,
        )
        .await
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
