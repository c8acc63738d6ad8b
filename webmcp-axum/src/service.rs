//! The service that wraps the app, and takes out the requests that are ours.

use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::BoxError;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::header::CONTENT_LENGTH;
use axum::http::{HeaderName, Method};
use axum::response::Response;
use axum::routing::future::RouteFuture;
use futures_util::future::Either;
use tower_service::Service;
use webmcp_core::adapter::{Site, TOOL_HEADER, respond};

use crate::confine::App;
use crate::exchange::{Incoming, target};
use crate::response::Outgoing;

/// A finished app as a [`Service`] of requests.
/// [`Finished::into_service`](crate::Finished::into_service) makes one.
///
/// ```
/// use webmcp_axum::{FinishedService, Router, WebMcp};
///
/// let app = webmcp_axum::finish(Router::new().webmcp(WebMcp::new().mcp("/mcp")))?;
/// let service: FinishedService = app.into_service();
/// # Ok::<_, webmcp_axum::SetupError>(())
/// ```
#[derive(Debug, Clone)]
pub struct FinishedService {
    plain: axum::Router,
    shared: Arc<SiteAndApp>,
}

impl FinishedService {
    pub(crate) fn new(shared: Arc<SiteAndApp>) -> Self {
        Self {
            plain: shared.app.plain.clone(),
            shared,
        }
    }
}

#[derive(Debug)]
pub(crate) struct SiteAndApp {
    pub(crate) site: Site,
    pub(crate) app: App,
}

impl SiteAndApp {
    pub(crate) fn incoming(&self, request: Request) -> Incoming<'_> {
        let (head, body) = request.into_parts();
        Incoming {
            head,
            body,
            app: &self.app,
        }
    }
}

type ServiceResult = Result<Response, Infallible>;

pin_project_lite::pin_project! {
    /// The future of [`FinishedService`]. Only our own requests are boxed.
    #[must_use = "futures do nothing unless polled"]
    pub struct ResponseFuture {
        #[pin]
        inner: Either<RouteFuture<Infallible>, Pin<Box<dyn Future<Output = ServiceResult> + Send>>>,
    }
}

impl fmt::Debug for ResponseFuture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}

impl Future for ResponseFuture {
    type Output = ServiceResult;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<ServiceResult> {
        self.project().inner.poll(cx)
    }
}

/// Answers one of the toolkit's own requests.
async fn serve(shared: Arc<SiteAndApp>, request: Request) -> ServiceResult {
    let is_head = request.method() == Method::HEAD;
    let (Outgoing(mut response), running_call) =
        respond(
            |responder| async move { shared.site.serve(shared.incoming(request), responder).await },
        )
        .await;
    if let Some(call) = running_call {
        tokio::spawn(call);
    }
    // Axum's router takes the body off its own answers to HEAD, and HTTP/2 allows none.
    if is_head && let Some(length @ 1..) = std::mem::take(response.body_mut()).size_hint().exact() {
        response.headers_mut().insert(CONTENT_LENGTH, length.into());
    }
    Ok(response)
}

impl<B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static> Service<Request<B>>
    for FinishedService
{
    type Response = Response;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> ResponseFuture {
        static TOOL: HeaderName = HeaderName::from_static(TOOL_HEADER);
        if request.headers().contains_key(&TOOL)
            || self
                .shared
                .site
                .handles(request.method().as_str(), target(request.uri()))
        {
            let serving = serve(Arc::clone(&self.shared), request.map(Body::new));
            return ResponseFuture {
                inner: Either::Right(Box::pin(serving)),
            };
        }
        ResponseFuture {
            inner: Either::Left(self.plain.call(request)),
        }
    }
}
