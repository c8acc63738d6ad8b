//! Ensures that a tool call runs the tool's own route, or no route at all.
//!
//! A router's layers run after routing, so the outermost layer sees the matched route before any of
//! the app's code runs. `Confine` is that layer. Only tool calls and start-up probes go through the
//! copy of the router that has it.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::Extension;
use axum::body::Body;
use axum::extract::{MatchedPath, NestedPath, Request};
use axum::http::header::ALLOW;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::Route;
use axum::routing::future::RouteFuture;
use futures_util::FutureExt;
use futures_util::future::Either;
use tower_layer::Layer;
use tower_service::Service;
use webmcp_core::AgentCall;
use webmcp_core::adapter::{Misrouted, TOOL_HEADER};

/// The header that marks a request as a tool call while it passes through the `finish_with` layer.
/// Unlike an extension, a header survives a layer that builds a new request. A client cannot forge
/// the mark, because any request that has [`TOOL_HEADER`] is handled as a tool call.
static CALL_MARK: HeaderName = HeaderName::from_static(TOOL_HEADER);

/// Two copies of the app's router: `plain` is unchanged, and `confined` restricts each tool call to
/// the tool's route.
#[derive(Debug)]
pub(crate) struct App {
    pub(crate) plain: axum::Router,
    confined: axum::Router,
    /// Whether the app is wrapped in a `finish_with` layer, which runs before routing.
    is_wrapped: bool,
    /// The confined router without that layer, which a probe must not run.
    for_probes: axum::Router,
    /// The paths of webmcp's own routes, if they have parameters, so that other routes may overlap them.
    own_routes: Option<OwnRoutes>,
}

/// A request extension that confines one of webmcp's own requests to these routes.
#[derive(Debug, Clone)]
struct OwnRoutes(Arc<[String]>);

impl App {
    pub(crate) fn new(plain: axum::Router) -> Self {
        let confined = plain.clone().layer(tower_layer::layer_fn(Confine));
        Self {
            plain,
            for_probes: confined.clone(),
            own_routes: None,
            confined,
            is_wrapped: false,
        }
    }

    /// Wraps the app in a single instance of `layer`, so that tool calls and ordinary requests
    /// share the layer's state.
    pub(crate) fn wrap<L>(self, layer: &L) -> Self
    where
        L: Layer<axum::Router>,
        L::Service:
            Service<Request, Error = Infallible, Response: IntoResponse, Future: Send + 'static>,
        L::Service: Clone + Send + Sync + 'static,
    {
        let inner = axum::Router::new().fallback_service(ChooseRouter {
            plain: self.plain,
            confined: self.confined,
        });
        let wrapped = axum::Router::new().fallback_service(layer.layer(inner));
        Self {
            plain: wrapped.clone(),
            confined: wrapped,
            is_wrapped: true,
            for_probes: self.for_probes,
            own_routes: self.own_routes,
        }
    }

    pub(crate) fn confine_own_requests(&mut self, routes: Vec<String>) {
        self.own_routes = Some(OwnRoutes(routes.into()));
    }

    /// Sends a request that is meant for one of webmcp's own routes, such as the gate.
    pub(crate) fn send_own(&self, mut request: Request) -> RouteFuture<Infallible> {
        let Some(own_routes) = &self.own_routes else {
            return self.plain.clone().call(request);
        };
        request.extensions_mut().insert(own_routes.clone());
        self.send_confined(request)
    }

    /// Finds out which route has a path, without running any of the app's code. Returns the route, and
    /// whether it has this method.
    pub(crate) fn probe(&self, method: &str, path: &str) -> Option<(MatchedPath, bool)> {
        let probe = Request::builder()
            .method(method)
            .uri(path)
            .extension(Probe)
            .body(Body::empty())
            .ok()?;
        let Ok(mut response) = self.for_probes.clone().call(probe).now_or_never()?;
        // Axum adds `Allow` when the path has a route, but not for this method.
        let has_method = !response.headers().contains_key(ALLOW);
        Some((response.extensions_mut().remove()?, has_method))
    }

    /// Sends a request through the confined router, where it can run only the route that it is meant for.
    pub(crate) fn send_confined(&self, mut request: Request) -> RouteFuture<Infallible> {
        if self.is_wrapped {
            request
                .headers_mut()
                .entry(&CALL_MARK)
                .or_insert(HeaderValue::from_static("mcp"));
        }
        self.confined.clone().call(request)
    }
}

/// A service inside the `finish_with` layer that sends tool calls to the confined router, and other
/// requests to the plain router.
#[derive(Clone)]
struct ChooseRouter {
    plain: axum::Router,
    confined: axum::Router,
}

impl Service<Request> for ChooseRouter {
    type Response = Response;
    type Error = Infallible;
    type Future = RouteFuture<Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request) -> Self::Future {
        let is_marked = request.headers_mut().remove(&CALL_MARK).is_some();
        if is_marked || request.extensions().get::<AgentCall>().is_some() {
            self.confined.call(request)
        } else {
            self.plain.call(request)
        }
    }
}

/// A request extension that marks a probe, which is a request that only finds out which route
/// matches.
#[derive(Clone)]
struct Probe;

#[derive(Clone)]
struct Confine(Route);

impl Service<Request> for Confine {
    type Response = Response;
    type Error = Infallible;
    type Future = Either<RouteFuture<Infallible>, Ready<Result<Response, Infallible>>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Service::<Request>::poll_ready(&mut self.0, cx)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        if request.extensions().get::<Probe>().is_some() {
            // Respond with the probe's own extensions, which now include the `MatchedPath`.
            return Either::Right(ready(Ok(request.into_parts().0.extensions.into_response())));
        }
        // If the finished app is nested in another router, the matched path includes that prefix.
        let prefix = request
            .extensions()
            .get::<NestedPath>()
            .map_or("", |prefix| prefix.as_str().trim_end_matches('/'));
        let matched = request
            .extensions()
            .get::<MatchedPath>()
            .and_then(|path| path.as_str().strip_prefix(prefix));
        let extensions = request.extensions();
        let refusal = match (extensions.get::<AgentCall>(), extensions.get::<OwnRoutes>()) {
            (Some(call), _)
                if call
                    .tool()
                    .matched_route()
                    .is_some_and(|path| matched == Some(path)) =>
            {
                None
            }
            (Some(_), _) => {
                let text = "the request does not lead to the tool's route, so nothing was run";
                Some((StatusCode::BAD_REQUEST, Extension(Misrouted), text).into_response())
            }
            (None, Some(OwnRoutes(own))) if own.iter().any(|path| matched == Some(path)) => None,
            (None, Some(_)) => {
                Some((StatusCode::NOT_FOUND, "this path names no valid tenant").into_response())
            }
            (None, None) => {
                let text = "a layer given to `finish_with` has dropped the request's extensions, so nothing was run";
                Some((StatusCode::INTERNAL_SERVER_ERROR, text).into_response())
            }
        };
        match refusal {
            None => Either::Left(self.0.call(request)),
            Some(refusal) => Either::Right(ready(Ok(refusal))),
        }
    }
}
