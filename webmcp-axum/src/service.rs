//! The service that wraps the app, and takes out the requests that are ours.

use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use axum::BoxError;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::header::CONTENT_LENGTH;
use axum::http::{HeaderName, Method, Uri};
use axum::response::Response;
use axum::routing::future::RouteFuture;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Either};
use tower_service::Service;
use webmcp_core::adapter::{Responding, Site, TOOL_HEADER};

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
    #[inline]
    fn is_own_path(&self, method: &Method, uri: &Uri) -> bool {
        let is_the_apps = || {
            self.app
                .probe(method.as_str(), uri.path())
                .is_some_and(|(route, _)| self.site.yields_to(route.as_str()))
        };
        self.site.handles(method.as_str(), target(uri))
            && !(self.site.has_tenant() && is_the_apps())
    }

    pub(crate) fn incoming(&self, request: Request) -> Incoming<'_> {
        let (head, body) = request.into_parts();
        Incoming {
            head: Box::new(head),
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
        inner: Either<RouteFuture<Infallible>, Serving>,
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

/// The future for one of webmcp's own requests.
struct Serving {
    responding: Responding<Outgoing, BoxFuture<'static, ()>>,
    is_head: bool,
}

impl Serving {
    fn new(shared: Arc<SiteAndApp>, request: Request) -> Self {
        let (head, body) = request.into_parts();
        let head = Box::new(head);
        Self {
            is_head: head.method == Method::HEAD,
            responding: Responding::new(|responder| -> BoxFuture<'static, ()> {
                Box::pin(async move {
                    let incoming = Incoming {
                        head,
                        body,
                        app: &shared.app,
                    };
                    shared.site.serve(incoming, responder).await;
                })
            }),
        }
    }
}

impl Future for Serving {
    type Output = ServiceResult;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<ServiceResult> {
        let (Outgoing(mut response), running_call) = ready!(self.responding.poll_unpin(cx));
        if let Some(call) = running_call {
            tokio::spawn(call);
        }
        // Axum's router removes the body from its own responses to HEAD, and HTTP/2 allows none.
        if self.is_head
            && let Some(length @ 1..) = std::mem::take(response.body_mut()).size_hint().exact()
        {
            response.headers_mut().insert(CONTENT_LENGTH, length.into());
        }
        Poll::Ready(Ok(response))
    }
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
            || self.shared.is_own_path(request.method(), request.uri())
        {
            let serving = Serving::new(Arc::clone(&self.shared), request.map(Body::new));
            return ResponseFuture {
                inner: Either::Right(serving),
            };
        }
        ResponseFuture {
            inner: Either::Left(self.plain.call(request)),
        }
    }
}
