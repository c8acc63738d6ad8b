//! Ensures that a tool call runs the tool's own route, or no route at all.
//!
//! A router's layers run after routing, so the outermost layer sees the matched route before any of
//! the app's code runs. `Confine` is that layer. Only tool calls and start-up probes go through the
//! copy of the router that has it.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::task::{Context, Poll};

use axum::Extension;
use axum::extract::{MatchedPath, NestedPath, Request};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::Route;
use axum::routing::future::RouteFuture;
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
}

impl App {
    pub(crate) fn new(plain: axum::Router) -> Self {
        let confined = plain.clone().layer(tower_layer::layer_fn(Confine));
        Self {
            plain,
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
        }
    }

    /// Sends a tool call or a probe through the confined router. A call can run only its own route,
    /// and a probe runs no route.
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
pub(crate) struct Probe;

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
        let Some(call) = request.extensions().get::<AgentCall>() else {
            let response = if request.extensions().get::<Probe>().is_some() {
                // Respond with the probe's own extensions, which now include the `MatchedPath`.
                request.into_parts().0.extensions.into_response()
            } else {
                let text = "a layer given to `finish_with` has dropped the request's extensions, so nothing was run";
                (StatusCode::INTERNAL_SERVER_ERROR, text).into_response()
            };
            return Either::Right(ready(Ok(response)));
        };
        // If the finished app is nested in another router, the matched path includes that prefix.
        let prefix = request
            .extensions()
            .get::<NestedPath>()
            .map_or("", |prefix| prefix.as_str().trim_end_matches('/'));
        let matched = request
            .extensions()
            .get::<MatchedPath>()
            .and_then(|path| path.as_str().strip_prefix(prefix));
        if call
            .tool()
            .route()
            .is_some_and(|(_, path)| matched == Some(path))
        {
            Either::Left(self.0.call(request))
        } else {
            let text = "the request does not lead to the tool's route, so nothing was run";
            Either::Right(ready(Ok((
                StatusCode::BAD_REQUEST,
                Extension(Misrouted),
                text,
            )
                .into_response())))
        }
    }
}
