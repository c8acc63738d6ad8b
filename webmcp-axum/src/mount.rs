//! The `WebMcp` builder, which configures the routes that serve the tools.

use axum::extract::FromRequestParts;
use axum::handler::Handler;
use axum::routing::{MethodRouter, any, get};
use webmcp_core::adapter::Settings;
use webmcp_core::{Credentials, ProtectedResource, ToolBuilder};

use crate::provider::{Manifest, Tools};
use crate::require::Requirement;

/// Configures where and how an app's tools are served. Mount it with
/// [`Router::webmcp`](crate::Router::webmcp).
///
/// ```
/// use webmcp_axum::WebMcp;
///
/// let webmcp = WebMcp::new().page("/agent").mcp("/mcp").server_info("notes", "1.0.0");
/// let app: webmcp_axum::Router = webmcp_axum::Router::new().webmcp(webmcp);
/// ```
#[doc = webmcp_core::settings_docs!()]
#[derive(Debug, Clone)]
#[must_use]
pub struct WebMcp<S = ()> {
    settings: Settings,
    /// The provider is routed twice: `manifest` serves `GET` requests for the manifest, and `gate`
    /// accepts any method, for the request that authorizes a call.
    manifest: MethodRouter<S>,
    gate: MethodRouter<S>,
    requirements: Vec<Requirement<S>>,
    /// The handler that tells sign-in who is logged in.
    #[cfg(feature = "sign-in")]
    user: Option<MethodRouter<S>>,
}

impl<S: Clone + Send + Sync + 'static> WebMcp<S> {
    /// Creates a config that serves nothing until you add a [`page`](Self::page), an
    /// [`mcp`](Self::mcp) endpoint, or both.
    pub fn new() -> Self {
        let everything = async |tools: Tools| Manifest::new(tools);
        Self {
            settings: Settings::default(),
            manifest: get(everything),
            gate: any(everything),
            requirements: Vec::new(),
            #[cfg(feature = "sign-in")]
            user: None,
        }
    }

    /// Sets the handler that decides which tools a caller gets. It takes [`Tools`] and any other
    /// extractor, and returns a [`Manifest`] or a rejection.
    ///
    /// The provider runs for every manifest request and every MCP request. If it fails, the caller
    /// gets no tools.
    ///
    /// ```
    /// use axum::http::HeaderMap;
    /// use webmcp_axum::{Manifest, Tools, WebMcp};
    ///
    /// async fn tools_for(mut tools: Tools, headers: HeaderMap) -> Manifest {
    ///     if headers.contains_key("x-read-only") {
    ///         tools.retain(|tool| tool.hints().read_only);
    ///     }
    ///     Manifest::new(tools)
    /// }
    ///
    /// let webmcp: WebMcp = WebMcp::new().mcp("/mcp").provider(tools_for);
    /// ```
    pub fn provider<H: Handler<T, S>, T: 'static>(self, provider: H) -> Self {
        Self {
            settings: self.settings.provided(),
            manifest: get(provider.clone()),
            gate: any(provider),
            ..self
        }
    }

    /// Serves the manifest and the MCP endpoint only to callers for whom the extractor `E`
    /// succeeds. If you add several requirements, all must pass. They run in order, before the
    /// [`provider`](Self::provider).
    ///
    /// An extractor that never fails, such as an enum with a variant for guests, does not reject
    /// anyone. Use [`require_if`](Self::require_if) with such an extractor.
    pub fn require<E: FromRequestParts<S> + Send + 'static>(self) -> Self {
        self.require_if(|_: &E| true)
    }

    /// Like [`require`](Self::require), but `is_allowed` must also return true for the extracted
    /// value. If it returns false, the response is `401 Unauthorized`.
    ///
    /// ```
    /// use axum::Extension;
    /// use webmcp_axum::WebMcp;
    ///
    /// #[derive(Clone)]
    /// enum Auth { Guest, User(String) }
    ///
    /// let webmcp: WebMcp = WebMcp::new().mcp("/mcp").require_if(|auth: &Extension<Auth>| matches!(**auth, Auth::User(_)));
    /// ```
    pub fn require_if<E: FromRequestParts<S> + Send + 'static>(
        mut self,
        is_allowed: impl Fn(&E) -> bool + Clone + Send + Sync + 'static,
    ) -> Self {
        self.requirements.push(Requirement::new(is_allowed));
        Self {
            settings: self.settings.behind_auth(),
            ..self
        }
    }

    /// Lets MCP clients sign in with OAuth, as a user of the app.
    #[cfg(feature = "sign-in")]
    pub fn sign_in(self, sign_in: crate::sign_in::SignIn<S>) -> Self {
        Self {
            settings: self.settings.sign_in(sign_in.settings),
            user: sign_in.user,
            ..self
        }
    }

    /// Adds the selected operations of an OpenAPI document as tools.
    #[cfg(feature = "openapi")]
    pub fn openapi(self, document: webmcp_core::OpenApi) -> Self {
        Self {
            settings: self.settings.openapi(document),
            ..self
        }
    }

    webmcp_core::forward_settings!();

    /// Returns the routes to add to the app, and the settings for them.
    pub(crate) fn into_routes(self) -> (Vec<(String, MethodRouter<S>)>, Settings) {
        let mut routes = Vec::new();
        for route in self.settings.routes() {
            let mut provider = if route.any_method {
                self.gate.clone()
            } else {
                self.manifest.clone()
            };
            for requirement in self.requirements.iter().rev() {
                provider = requirement.clone().guard(provider);
            }
            routes.push((route.path, provider));
        }
        #[cfg(feature = "sign-in")]
        routes.extend(self.settings.user_route().zip(self.user));
        (routes, self.settings)
    }
}

impl<S: Clone + Send + Sync + 'static> Default for WebMcp<S> {
    fn default() -> Self {
        Self::new()
    }
}
