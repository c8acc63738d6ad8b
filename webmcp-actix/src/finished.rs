//! `Finished`, the service that serves an app and its tools on one worker.

use std::fmt;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use actix_http::Request;
use actix_service::Service;
use actix_web::body::EitherBody;
use actix_web::dev::ServiceResponse;
use actix_web::http::header::HeaderName;
use actix_web::{Error, HttpMessage};
use futures_util::future::{Either, LocalBoxFuture};
use serde_json::Value;
use webmcp_core::adapter::{TOOL_HEADER, respond};
use webmcp_core::{Caller, Catalogue, ToolResult};

use crate::app::{InnerService, WorkerApp, blank_request};
use crate::confine::AppsRequest;
use crate::exchange::{Incoming, target};

/// An app that serves its tools on one worker. Create it with
/// [`Finishing::start`](crate::Finishing::start).
///
/// ```
/// use actix_web::{App, get};
/// use webmcp_actix::{Caller, WebMcp, webmcp_tool};
///
/// /// Say hello.
/// #[webmcp_tool]
/// #[get("/hello")]
/// async fn hello() -> &'static str { "Hello" }
///
/// # #[actix_web::main] async fn main() {
/// let app = App::new().service(WebMcp::new().mcp("/mcp")).service(hello);
/// let app = webmcp_actix::finish(app).start().await.unwrap();
/// assert_eq!(app.call_tool("hello", serde_json::json!({}), &Caller::new()).await.text(), "Hello");
/// # }
/// ```
pub struct Finished<S>(pub(crate) Rc<WorkerApp<S>>);

impl<S: InnerService> Finished<S> {
    /// Returns the catalogue, which lists what the app exposes to agents.
    pub fn catalogue(&self) -> &Catalogue {
        self.0.site.catalogue()
    }

    /// Calls a browser or MCP tool in process, without a socket. The call goes through the provider
    /// and all middleware. This is meant for tests.
    ///
    /// # Panics
    ///
    /// Panics if one of the caller's headers is invalid.
    pub async fn call_tool(&self, name: &str, arguments: Value, caller: &Caller) -> ToolResult {
        self.0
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
        self.0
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
        self.0
            .site
            .serve_stdio(|| self.gate_request(caller), caller)
            .await
    }

    fn gate_request(&self, caller: &Caller) -> Incoming<'_, S> {
        let (method, path) = self.0.site.gate_route(caller);
        let mut request = blank_request();
        let head = request.head_mut();
        head.method = method.parse().unwrap_or_default();
        head.uri = path.parse().unwrap_or_default();
        head.peer_addr = caller.peer;
        for (name, value) in &caller.headers {
            head.headers.append(
                name.parse().expect("a valid header name"),
                value.parse().expect("a valid header value"),
            );
        }
        Incoming {
            request,
            app: &self.0,
        }
    }
}

pin_project_lite::pin_project! {
    /// The response future of [`Finished`]. Ordinary requests use the app's own future, and only
    /// the requests that webmcp handles are boxed.
    #[must_use = "futures do nothing unless polled"]
    pub struct ResponseFuture<F> {
        #[pin]
        inner: Either<F, LocalBoxFuture<'static, ServiceResponse>>,
    }
}

impl<F> std::fmt::Debug for ResponseFuture<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}

impl<F: Future<Output = Result<ServiceResponse<B>, Error>>, B> Future for ResponseFuture<F> {
    type Output = Result<ServiceResponse<EitherBody<B>>, Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        match self.project().inner.as_pin_mut() {
            Either::Left(ordinary) => ordinary
                .poll(cx)
                .map_ok(ServiceResponse::map_into_left_body),
            Either::Right(ours) => ours
                .poll(cx)
                .map(|response| Ok(response.map_into_right_body())),
        }
    }
}

/// Responds to a request that webmcp handles itself, such as an MCP request.
async fn serve<S: InnerService>(app: Rc<WorkerApp<S>>, request: Request) -> ServiceResponse {
    // A `ServiceResponse` must contain a request. Any request works, because the server never reads
    // it.
    let any_request = app.map.request.clone();
    let (response, running_call) = respond(|responder| async move {
        app.site
            .serve(Incoming { request, app: &app }, responder)
            .await;
    })
    .await;
    if let Some(call) = running_call {
        actix_web::rt::spawn(call);
    }
    ServiceResponse::new(any_request, response.into_native())
}

impl<S: InnerService> Service<Request> for Finished<S> {
    type Response = ServiceResponse<EitherBody<S::Body>>;
    type Error = Error;
    type Future = ResponseFuture<S::Future>;

    fn poll_ready(&self, cx: &mut Context<'_>) -> Poll<Result<(), Error>> {
        self.0.app.poll_ready(cx)
    }

    fn call(&self, request: Request) -> Self::Future {
        static TOOL: HeaderName = HeaderName::from_static(TOOL_HEADER);
        let mut is_own_path = self
            .0
            .site
            .handles(request.method().as_str(), target(request.uri()));
        if is_own_path && self.0.taken_paths.contains(request.uri()) {
            request.extensions_mut().insert(AppsRequest);
            is_own_path = false;
        }
        if is_own_path || request.headers().contains_key(&TOOL) {
            return ResponseFuture {
                inner: Either::Right(Box::pin(serve(Rc::clone(&self.0), request))),
            };
        }
        ResponseFuture {
            inner: Either::Left(self.0.app.call(request)),
        }
    }
}

impl<S> fmt::Debug for Finished<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Finished")
            .field("site", &self.0.site)
            .finish_non_exhaustive()
    }
}
