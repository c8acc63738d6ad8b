//! The `WebMcp` builder, which configures the routes that serve the tools.

use std::fmt;

use actix_web::dev::{AppService, HttpServiceFactory};
use actix_web::{FromRequest, Handler, Responder, Route, web};
use webmcp_core::adapter::Settings;
use webmcp_core::{Credentials, ProtectedResource, ToolBuilder};

use crate::confine::not_the_apps;
use crate::provider::{Manifest, Tools};
use crate::record::{self, RecordKind};
use crate::require::require;

/// Configures where and how an app's tools are served.
///
/// Register it as a service. Add it before other services, so that they cannot shadow its routes,
/// and inside any middleware that should protect the tool list.
///
/// ```
/// use webmcp_actix::WebMcp;
///
/// let webmcp = WebMcp::new().page("/agent").mcp("/mcp").server_info("notes", "1.0.0");
/// let app = actix_web::App::new().service(webmcp);
/// ```
#[doc = webmcp_core::settings_docs!()]
#[must_use]
pub struct WebMcp {
    settings: Settings,
    /// Sets the provider as a route's handler.
    provide: Box<dyn Fn(Route) -> Route>,
    /// One function for each call to `require`, which wraps a route in that check.
    requirements: Vec<Box<dyn Fn(Route) -> Route>>,
    /// The handler that tells sign-in who is logged in.
    #[cfg(feature = "sign-in")]
    user: Option<Route>,
}

impl WebMcp {
    /// Creates a config that serves nothing until you add a [`page`](Self::page), an
    /// [`mcp`](Self::mcp) endpoint, or both.
    pub fn new() -> Self {
        Self {
            settings: Settings::default(),
            provide: Box::new(|route| route.to(async |tools: Tools| Manifest::new(tools))),
            requirements: Vec::new(),
            #[cfg(feature = "sign-in")]
            user: None,
        }
    }

    /// Sets the handler that decides which tools a caller gets. It takes [`Tools`] and any other
    /// extractor, and returns a [`Manifest`] or an error.
    ///
    /// The provider runs for every manifest request and every MCP request. If it fails, the caller
    /// gets no tools.
    ///
    /// ```
    /// use actix_web::HttpRequest;
    /// use webmcp_actix::{Manifest, Tools, WebMcp};
    ///
    /// async fn tools_for(mut tools: Tools, request: HttpRequest) -> Manifest {
    ///     if request.headers().contains_key("x-read-only") {
    ///         tools.retain(|tool| tool.hints().read_only);
    ///     }
    ///     Manifest::new(tools)
    /// }
    ///
    /// let webmcp = WebMcp::new().mcp("/mcp").provider(tools_for);
    /// ```
    pub fn provider<F: Handler<Args, Output: Responder + 'static>, Args: FromRequest + 'static>(
        self,
        provider: F,
    ) -> Self {
        Self {
            settings: self.settings.provided(),
            provide: Box::new(move |route| route.to(provider.clone())),
            ..self
        }
    }

    /// Serves the manifest and the MCP endpoint only to callers for whom the extractor `E`
    /// succeeds. If you add several requirements, all must pass. They run in order, before the
    /// [`provider`](Self::provider).
    ///
    /// An extractor that never fails, such as an enum with a variant for guests, does not reject
    /// anyone. Use [`require_if`](Self::require_if) with such an extractor.
    pub fn require<E: FromRequest + 'static>(self) -> Self {
        self.require_if(|_: &E| true)
    }

    /// Like [`require`](Self::require), but `is_allowed` must also return true for the extracted
    /// value. If it returns false, the response is `401 Unauthorized`.
    ///
    /// ```
    /// use actix_web::web::ReqData;
    /// use webmcp_actix::WebMcp;
    ///
    /// #[derive(Clone)]
    /// enum Auth { Guest, User(String) }
    ///
    /// let webmcp: WebMcp = WebMcp::new().mcp("/mcp").require_if(|auth: &ReqData<Auth>| matches!(**auth, Auth::User(_)));
    /// ```
    pub fn require_if<E: FromRequest + 'static>(
        mut self,
        is_allowed: impl Fn(&E) -> bool + Clone + 'static,
    ) -> Self {
        self.requirements
            .push(Box::new(move |route| require(route, is_allowed.clone())));
        Self {
            settings: self.settings.behind_auth(),
            ..self
        }
    }

    /// Lets MCP clients sign in with OAuth, as a user of the app.
    #[cfg(feature = "sign-in")]
    pub fn sign_in(self, sign_in: crate::sign_in::SignIn) -> Self {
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

    /// Sets the provider as the handler of `route`, and wraps it in the requirements.
    fn provider_route(&self, route: Route) -> Route {
        self.requirements
            .iter()
            .rev()
            .fold((self.provide)(route), |route, require| require(route))
    }
}

impl HttpServiceFactory for WebMcp {
    fn register(self, config: &mut AppService) {
        let mut names = Vec::new();
        for route in self.settings.routes() {
            let name = record::unique_name();
            let methods = if route.any_method {
                web::route()
            } else {
                web::get()
            };
            web::resource(&route.path)
                .name(&name)
                .guard(not_the_apps())
                .route(self.provider_route(methods))
                .register(config);
            // `NormalizePath` may add a trailing slash. That path gets its own resource, because a
            // resource with two paths would add a regex match to every request.
            if !route.any_method {
                web::resource(format!("{}/", route.path))
                    .guard(not_the_apps())
                    .route(self.provider_route(web::get()))
                    .register(config);
            }
            names.push((name, route.path));
        }
        #[cfg(feature = "sign-in")]
        if let Some((path, user)) = self.settings.user_route().zip(self.user) {
            let name = record::unique_name();
            web::resource(&path)
                .name(&name)
                .guard(not_the_apps())
                .route(user)
                .register(config);
            names.push((name, path));
        }
        record::note(
            RecordKind::Mount {
                settings: Box::new(self.settings),
                names,
            },
            config,
        );
    }
}

impl Default for WebMcp {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for WebMcp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebMcp")
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
