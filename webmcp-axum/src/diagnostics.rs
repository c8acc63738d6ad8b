//! Items that exist only to give common mistakes a helpful compiler error. Code that uses them
//! never compiles.

use std::convert::Infallible;
use std::future::Pending;
use std::task::{Context, Poll};

use axum::extract::Request;
use axum::response::Response;
use axum::serve::{IncomingStream, Listener};
use tower_service::Service;

use crate::finished::Finished;
use crate::mount::WebMcp;
use crate::router::Router;
use crate::service::FinishedService;

#[diagnostic::on_unimplemented(
    message = "a `webmcp_axum::Router` must be finished before it is served",
    label = "serve `webmcp_axum::finish(app)?` instead"
)]
pub trait ServesUnfinished {}

#[doc(hidden)]
impl<L: Listener + ServesUnfinished, S> Service<IncomingStream<'_, L>> for Router<S> {
    type Response = FinishedService;
    type Error = Infallible;
    type Future = Pending<Result<FinishedService, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Pending
    }

    fn call(&mut self, _: IncomingStream<'_, L>) -> Self::Future {
        std::future::pending()
    }
}

#[diagnostic::on_unimplemented(
    message = "a layer cannot be added after `finish`, where MCP calls would not pass through it",
    label = "add it to the router, or give it to `webmcp_axum::finish_with(app, layer)`",
    note = "to send requests to the finished app with no layer, as a test does, call `into_service()` on it"
)]
pub trait LayersGoInFinishWith {}

#[doc(hidden)]
impl<B: LayersGoInFinishWith> Service<Request<B>> for Finished {
    type Response = Response;
    type Error = Infallible;
    type Future = Pending<Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Pending
    }

    fn call(&mut self, _: Request<B>) -> Self::Future {
        std::future::pending()
    }
}

impl Finished {
    #[doc(hidden)]
    pub fn layer(self, _: impl LayersGoInFinishWith) -> Self {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "a `webmcp_axum::Router` is needed, and this is `{Self}`",
    note = "Axum's own `Router` cannot list its routes: import `Router` and `routing` from `webmcp_axum` instead",
    note = "or convert it: `webmcp_axum::Router::from(router).webmcp(WebMcp::new().discover(module_path!()))`"
)]
pub trait OurRouter {}

/// The compiler suggests importing this trait when `.webmcp(..)` is called on Axum's own router, so
/// the trait's name tells the user what to do.
pub trait UseTheRouterOfWebmcpAxumInsteadOfAxums<S> {
    /// Always fails to compile, because no type implements `OurRouter`.
    fn webmcp(self, webmcp: WebMcp<S>) -> Router<S>
    where
        Self: Sized + OurRouter;
}

impl<S> UseTheRouterOfWebmcpAxumInsteadOfAxums<S> for axum::Router<S> {
    fn webmcp(self, _: WebMcp<S>) -> Router<S> {
        self.into()
    }
}
