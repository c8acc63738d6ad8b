use std::convert::Infallible;
use std::future::{Ready, ready};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::connect_info::IntoMakeServiceWithConnectInfo;
use axum::extract::{ConnectInfo, Request};
use axum::http::header::CONTENT_LENGTH;
use axum::http::{HeaderName, Method};
use axum::response::Response;
use axum::routing::IntoMakeService;
use axum::routing::future::RouteFuture;
use axum::serve::{IncomingStream, Listener};
use axum::{BoxError, ServiceExt};
use futures_util::FutureExt;
use futures_util::future::Either;
use serde_json::Value;
use tower_service::Service;
use webmcp_core::adapter::{Site, TOOL_HEADER, Visit};
use webmcp_core::{Caller, Catalogue, ToolResult};

use crate::confine::App;
use crate::exchange::{Incoming, target};
use crate::response::{Outgoing, streamed};

/// An app that serves its tools. [`finish`](crate::finish) makes one; give it to [`axum::serve()`].
///
/// ```
/// use std::net::SocketAddr;
///
/// async fn serve(app: webmcp_axum::Finished, listener: tokio::net::TcpListener) -> std::io::Result<()> {
///     println!("{}", app.catalogue());
///     axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).await
/// }
/// ```
#[derive(Debug, Clone)]
pub struct Finished {
    plain: axum::Router,
    shared: Arc<Shared>,
}

#[derive(Debug)]
struct Shared {
    site: Site,
    app: App,
}

impl Shared {
    fn incoming(&self, request: Request) -> Incoming<'_> {
        let (head, body) = request.into_parts();
        Incoming { head, body, app: &self.app }
    }
}

impl Finished {
    pub(crate) fn new(site: Site, app: App) -> Self {
        Self { plain: app.plain.clone(), shared: Arc::new(Shared { site, app }) }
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
        self.shared.site.call_tool(self.gate_request(caller), name, &arguments).await
    }

    /// Makes any MCP request in the same way, such as `resources/read`, and gives its `result` or its `error`.
    ///
    /// It speaks the newest revision, as a client that can be asked anything, unless `params` has a `_meta`.
    ///
    /// # Panics
    ///
    /// If one of the caller's headers is not valid.
    pub async fn mcp_request(&self, method: &str, params: Value, caller: &Caller) -> Result<Value, Value> {
        self.shared.site.request(self.gate_request(caller), method, params).await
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
        self.shared.site.serve_stdio(|| self.gate_request(caller)).await
    }

    fn gate_request(&self, caller: &Caller) -> Incoming<'_> {
        let (method, path) = self.shared.site.gate_route(caller);
        let request =
            caller.headers.iter().fold(Request::builder(), |request, (name, value)| request.header(name, value));
        let request = caller.peer.into_iter().fold(request, |request, peer| request.extension(ConnectInfo(peer)));
        let request = request.method(method).uri(path).body(Body::empty()).expect("the headers are valid");
        self.shared.incoming(request)
    }

    /// The app as Axum's own router, for a framework whose hook wants one.
    ///
    /// A layer that is added to it is outside [`finish`](crate::finish), so do this last.
    pub fn into_router(self) -> axum::Router {
        axum::Router::new().fallback_service(self)
    }

    /// Like [`axum::Router::into_make_service`].
    pub fn into_make_service(self) -> IntoMakeService<Self> {
        ServiceExt::<Request>::into_make_service(self)
    }

    /// Like [`axum::Router::into_make_service_with_connect_info`]. A tool's request has the MCP client's.
    pub fn into_make_service_with_connect_info<C>(self) -> IntoMakeServiceWithConnectInfo<Self, C> {
        ServiceExt::<Request>::into_make_service_with_connect_info(self)
    }
}

type Outcome = Result<Response, Infallible>;

pin_project_lite::pin_project! {
    /// The future of [`Finished`]. Only our own requests are boxed.
    pub struct ResponseFuture {
        #[pin]
        inner: Either<RouteFuture<Infallible>, Pin<Box<dyn Future<Output = Outcome> + Send>>>,
    }
}

impl Future for ResponseFuture {
    type Output = Outcome;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Outcome> {
        self.project().inner.poll(cx)
    }
}

/// Axum's router takes the body off its own answers to HEAD, and HTTP/2 allows none.
fn boxed(is_head: bool, outgoing: impl Future<Output = Outgoing> + Send + 'static) -> ResponseFuture {
    let response = outgoing.map(move |Outgoing(mut response)| {
        if is_head && let Some(length @ 1..) = std::mem::take(response.body_mut()).size_hint().exact() {
            response.headers_mut().insert(CONTENT_LENGTH, length.into());
        }
        Ok(response)
    });
    ResponseFuture { inner: Either::Right(Box::pin(response)) }
}

impl<B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static> Service<Request<B>> for Finished {
    type Response = Response;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<B>) -> ResponseFuture {
        static TOOL: HeaderName = HeaderName::from_static(TOOL_HEADER);
        let is_head = request.method() == Method::HEAD;
        if request.headers().contains_key(&TOOL) {
            let (request, shared) = (request.map(Body::new), Arc::clone(&self.shared));
            return boxed(is_head, async move { shared.site.serve_browser(shared.incoming(request)).await });
        }
        match self.shared.site.visit(request.method().as_str(), target(request.uri()), None) {
            Visit::Answered(response) => return boxed(is_head, ready(response)),
            Visit::Mcp => {
                let (request, shared) = (request.map(Body::new), Arc::clone(&self.shared));
                return boxed(
                    is_head,
                    streamed(|outlet| async move { shared.site.stream_mcp(shared.incoming(request), outlet).await }),
                );
            }
            Visit::Manifest(tools) => drop(request.extensions_mut().insert(tools)),
            _ => {}
        }
        ResponseFuture { inner: Either::Left(self.plain.call(request)) }
    }
}

impl<L: Listener> Service<IncomingStream<'_, L>> for Finished {
    type Response = Self;
    type Error = Infallible;
    type Future = Ready<Result<Self, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: IncomingStream<'_, L>) -> Self::Future {
        ready(Ok(self.clone()))
    }
}
