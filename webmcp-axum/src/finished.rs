//! What `finish` returns.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::ServiceExt;
use axum::body::Body;
use axum::extract::connect_info::IntoMakeServiceWithConnectInfo;
use axum::extract::{ConnectInfo, Request};
use axum::routing::IntoMakeService;
use axum::serve::{IncomingStream, Listener};
use serde_json::Value;
use tower_service::Service;
use webmcp_core::adapter::Site;
use webmcp_core::{Caller, Catalogue, ToolResult};

use crate::confine::App;
use crate::exchange::Incoming;
use crate::service::{FinishedService, SiteAndApp};

/// An app that serves its tools. [`finish`](crate::finish) makes one; give it to [`axum::serve()`].
///
/// A layer cannot wrap it, because tool calls are made inside the app and would skip that layer. Give
/// such a layer to [`finish_with`](crate::finish_with).
///
/// ```
/// use std::net::SocketAddr;
///
/// async fn serve(app: webmcp_axum::Finished, listener: tokio::net::TcpListener) -> std::io::Result<()> {
///     println!("{}", app.catalogue());
///     axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).await
/// }
/// ```
///
/// The type parameter always has its default. It is there to put that advice into the compiler's messages.
#[derive(Debug, Clone)]
pub struct Finished<Advice = <() as Advise>::Advice> {
    shared: Arc<SiteAndApp>,
    advice: PhantomData<Advice>,
}

/// Hides the default of [`Finished`]'s parameter behind a projection, since the compiler prints no plain default.
/// A layer with several `Service` impls, such as `from_fn`, gets an error that shows nothing of ours but this type.
pub trait Advise {
    type Advice;
}

impl Advise for () {
    type Advice = give_layers_to_finish_with;
}

/// The advice, as the name of a type.
#[expect(
    non_camel_case_types,
    reason = "it spells a function's name in an error message"
)]
#[derive(Debug, Clone)]
pub struct give_layers_to_finish_with;

impl Finished {
    pub(crate) fn new(site: Site, app: App) -> Self {
        Self {
            shared: Arc::new(SiteAndApp { site, app }),
            advice: PhantomData,
        }
    }

    /// What the app lets agents do.
    pub fn catalogue(&self) -> &Catalogue {
        self.shared.site.catalogue()
    }

    /// Calls a tool of either surface with no socket, through the provider and all middleware. This is for tests.
    ///
    /// # Panics
    ///
    /// If one of the caller's headers is not valid.
    pub async fn call_tool(&self, name: &str, arguments: Value, caller: &Caller) -> ToolResult {
        self.shared
            .site
            .call_tool(self.gate_request(caller), name, &arguments)
            .await
    }

    /// Makes any MCP request in the same way, such as `resources/read`, and gives its `result` or its `error`.
    ///
    /// It speaks the newest revision, as a client that can be asked anything, unless `params` has a `_meta`.
    ///
    /// # Panics
    ///
    /// If one of the caller's headers is not valid.
    pub async fn mcp_request(
        &self,
        method: &str,
        params: Value,
        caller: &Caller,
    ) -> Result<Value, Value> {
        self.shared
            .site
            .request(self.gate_request(caller), method, params)
            .await
    }

    /// Serves MCP on standard input and output, with no socket, until the input ends.
    ///
    /// Every request comes from `caller`, whose headers may hold a token, and passes the provider and all
    /// middleware. Nothing else may write to standard output.
    ///
    /// # Panics
    ///
    /// If one of the caller's headers is not valid.
    #[cfg(feature = "stdio")]
    pub async fn serve_stdio(&self, caller: &Caller) -> std::io::Result<()> {
        self.shared
            .site
            .serve_stdio(|| self.gate_request(caller))
            .await
    }

    fn gate_request(&self, caller: &Caller) -> Incoming<'_> {
        let (method, path) = self.shared.site.gate_route(caller);
        let request = caller
            .headers
            .iter()
            .fold(Request::builder(), |request, (name, value)| {
                request.header(name, value)
            });
        let request = caller.peer.into_iter().fold(request, |request, peer| {
            request.extension(ConnectInfo(peer))
        });
        let request = request
            .method(method)
            .uri(path)
            .body(Body::empty())
            .expect("the headers are valid");
        self.shared.incoming(request)
    }

    /// Returns the app as a [`Service`] of requests, for a test or a runtime such as AWS Lambda.
    ///
    /// A layer that wraps this service sees a tool call only as `POST /mcp`, so it cannot guard the tool's route.
    pub fn into_service(self) -> FinishedService {
        FinishedService::new(self.shared)
    }

    /// Returns [the service](Self::into_service) as Axum's own router, for a framework whose hook wants one.
    pub fn into_router(self) -> axum::Router {
        axum::Router::new().fallback_service(self.into_service())
    }

    /// Like [`axum::Router::into_make_service`].
    pub fn into_make_service(self) -> IntoMakeService<FinishedService> {
        ServiceExt::<Request>::into_make_service(self.into_service())
    }

    /// Like [`axum::Router::into_make_service_with_connect_info`]. A tool's request has the MCP client's.
    pub fn into_make_service_with_connect_info<C>(
        self,
    ) -> IntoMakeServiceWithConnectInfo<FinishedService, C> {
        ServiceExt::<Request>::into_make_service_with_connect_info(self.into_service())
    }
}

impl<L: Listener> Service<IncomingStream<'_, L>> for Finished {
    type Response = FinishedService;
    type Error = Infallible;
    type Future = Ready<Result<FinishedService, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: IncomingStream<'_, L>) -> Self::Future {
        ready(Ok(self.clone().into_service()))
    }
}
