//! `Finished`, the app that `finish` returns.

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

/// An app that serves its tools. Create it with [`finish`](crate::finish), and pass it to
/// [`axum::serve()`].
///
/// You cannot wrap this type in a layer, because tool calls are dispatched inside the app and would
/// bypass the layer. Pass the layer to [`finish_with`](crate::finish_with) instead.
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
/// You never need to set the type parameter. It only exists so that compiler errors mention
/// `finish_with`.
#[derive(Debug, Clone)]
pub struct Finished<Advice = <() as Advise>::Advice> {
    shared: Arc<SiteAndApp>,
    advice: PhantomData<Advice>,
}

/// Provides the default for [`Finished`]'s type parameter as an associated type, because the
/// compiler omits a plain default from its messages.
///
/// If a layer has several `Service` impls, as `from_fn` does, the error for wrapping `Finished` in
/// it shows none of our diagnostics. The type's name is then the only place for the advice.
pub trait Advise {
    type Advice;
}

impl Advise for () {
    type Advice = give_layers_to_finish_with;
}

/// A type whose name is the advice that appears in compiler errors.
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

    /// Returns the catalogue, which lists what the app exposes to agents.
    pub fn catalogue(&self) -> &Catalogue {
        self.shared.site.catalogue()
    }

    /// Calls a browser or MCP tool in process, without a socket. The call goes through the provider
    /// and all middleware. This is meant for tests.
    ///
    /// # Panics
    ///
    /// Panics if one of the caller's headers is invalid.
    pub async fn call_tool(&self, name: &str, arguments: Value, caller: &Caller) -> ToolResult {
        self.shared
            .site
            .call_tool(self.gate_request(caller), name, &arguments, caller)
            .await
    }

    /// Sends any MCP request, such as `resources/read`, in process like
    /// [`call_tool`](Self::call_tool). Returns the response's `result` as `Ok`, or its `error` as
    /// `Err`.
    ///
    /// Unless `params` has a `_meta`, the request uses the newest protocol revision and declares
    /// that the client supports every kind of question (elicitation).
    ///
    /// # Panics
    ///
    /// Panics if one of the caller's headers is invalid.
    pub async fn mcp_request(
        &self,
        method: &str,
        params: Value,
        caller: &Caller,
    ) -> Result<Value, Value> {
        self.shared
            .site
            .request(self.gate_request(caller), method, params, caller)
            .await
    }

    /// Serves MCP on standard input and output, with no socket, until the input ends.
    ///
    /// Every request is made as `caller`, whose headers may contain a token, and goes through the
    /// provider and all middleware. Nothing else in the program may write to standard output.
    ///
    /// # Panics
    ///
    /// Panics if one of the caller's headers is invalid.
    #[cfg(feature = "stdio")]
    pub async fn serve_stdio(&self, caller: &Caller) -> std::io::Result<()> {
        self.shared
            .site
            .serve_stdio(|| self.gate_request(caller), caller)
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
    /// A layer that wraps this service sees a tool call only as `POST /mcp`, so it cannot guard the
    /// tool's route.
    pub fn into_service(self) -> FinishedService {
        FinishedService::new(self.shared)
    }

    /// Returns [the service](Self::into_service) as an [`axum::Router`], for a framework that
    /// requires that type.
    pub fn into_router(self) -> axum::Router {
        axum::Router::new().fallback_service(self.into_service())
    }

    /// Like [`axum::Router::into_make_service`].
    pub fn into_make_service(self) -> IntoMakeService<FinishedService> {
        ServiceExt::<Request>::into_make_service(self.into_service())
    }

    /// Like [`axum::Router::into_make_service_with_connect_info`]. A tool's handler sees the
    /// `ConnectInfo` of the MCP client.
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
