//! A call runs its own route or nothing.
//!
//! A layer on a router runs after routing, so the outermost one sees which route was chosen before
//! any of the app's code does. Only calls and start-up probes go through a router with this layer.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::task::{Context, Poll};

use axum::extract::{MatchedPath, NestedPath, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::Route;
use axum::routing::future::RouteFuture;
use futures_util::future::Either;
use tower_service::Service;
use webmcp_core::AgentCall;
use webmcp_core::adapter::refuse;

use crate::response::Outgoing;

/// The app as it is, and confined to one route for each call.
#[derive(Debug)]
pub(crate) struct App {
    pub(crate) plain: axum::Router,
    pub(crate) confined: axum::Router,
    /// Whether a layer runs before routing, and so may change the path.
    pub(crate) is_wrapped: bool,
}

impl App {
    /// A path with no parameter needs no check, since start-up has seen where it leads.
    pub(crate) fn router_for(&self, call: &AgentCall, path: &str) -> &axum::Router {
        let is_fixed = call.tool().route().is_some_and(|(_, own)| own == path && !own.contains('{'));
        if is_fixed && !self.is_wrapped { &self.plain } else { &self.confined }
    }
}

pub(crate) fn confine(router: axum::Router) -> axum::Router {
    router.layer(tower_layer::layer_fn(Confine))
}

/// Marks a request that only asks which route it would reach.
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
                // It gets its own extensions back, which now name the route.
                request.into_parts().0.extensions.into_response()
            } else {
                let text = "a layer given to `finish_with` has dropped the request's extensions, so nothing was run";
                (StatusCode::INTERNAL_SERVER_ERROR, text).into_response()
            };
            return Either::Right(ready(Ok(response)));
        };
        // A finished app that is nested in another has that prefix in its matched path.
        let prefix =
            request.extensions().get::<NestedPath>().map_or("", |prefix| prefix.as_str().trim_end_matches('/'));
        let matched = request.extensions().get::<MatchedPath>().and_then(|path| path.as_str().strip_prefix(prefix));
        if call.tool().route().is_some_and(|(_, path)| matched == Some(path)) {
            Either::Left(self.0.call(request))
        } else {
            Either::Right(ready(Ok(refuse::<Outgoing>(call).0)))
        }
    }
}
