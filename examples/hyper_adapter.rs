//! A whole adapter, for bare hyper, from the public API of `webmcp-core` alone.
//!
//! It has no attribute macro, so its app declares tools with `Tool::request`.

mod listen;

use std::convert::Infallible;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::StreamExt;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::StatusCode;
use hyper::body::{Body as _, Bytes, Frame};
use hyper::header::{HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use webmcp_core::adapter::{
    BodyStream, EventStream, Exchange, Framework, Manifest, Message, Middleware, Misrouted,
    Response, Routes, Settings, Setup, Site, TOOL_HEADER, Template, respond,
};
use webmcp_core::{AgentCall, Tool, reads};

type Body = UnsyncBoxBody<Bytes, io::Error>;

fn body(bytes: Bytes) -> Body {
    Full::new(bytes)
        .map_err(|never| match never {})
        .boxed_unsync()
}

// The app: two routes, and the routes that the toolkit asks for.

const SQUARE: &str = "/squares/{number}";

fn route(request: &hyper::Request<Body>) -> &'static str {
    match (request.method().as_str(), request.uri().path()) {
        (_, "/mcp" | "/mcp/") | ("GET", "/agent/manifest.json") => "provider",
        ("GET", "/squares/all") => "/squares/all",
        ("GET", path) if path.starts_with("/squares/") => SQUARE,
        _ => "none",
    }
}

async fn app(Incoming(mut request): Incoming) -> Outgoing {
    match route(&request) {
        "provider" => request
            .extensions_mut()
            .remove()
            .map_or_else(Manifest::unavailable, |tools| {
                Manifest::new(tools).into_response()
            }),
        "/squares/all" => Outgoing::new(200, "1, 4, 9, and so on".into()),
        SQUARE => match request.uri().path()["/squares/".len()..].parse::<u32>() {
            Ok(number) => Outgoing::new(200, u64::from(number).pow(2).to_string().into()),
            Err(error) => Outgoing::new(400, error.to_string().into()),
        },
        _ => Outgoing::new(404, Bytes::new()),
    }
}

struct AppRoutes;

impl Routes for AppRoutes {
    fn locate(&self, method: &str, path: &Template) -> Option<Template> {
        Template::parse(SQUARE)
            .ok()
            .filter(|route| method == "GET" && route.shape() == path.shape())
    }

    /// The only route starts with a fixed segment, so it matches none of webmcp's own paths.
    fn taking(&self, _path: &str) -> Option<Template> {
        None
    }

    /// This app has no middleware.
    fn middleware_beyond_list(&self, _method: &str, _path: &Template) -> Vec<Middleware> {
        Vec::new()
    }
}

// The adapter: hyper's messages, for the core.

struct Incoming(hyper::Request<Body>);
struct Outgoing(hyper::Response<Body>);

macro_rules! messages {
    ($($message:ty),*) => {$(
        impl Message for $message {
            fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
                self.0.headers().iter().map(|(name, value)| (name.as_str(), value.as_bytes()))
            }

            fn remove_headers(&mut self, unwanted: impl Fn(&str) -> bool) {
                let names: Vec<_> = self.0.headers().keys().filter(|name| unwanted(name.as_str())).cloned().collect();
                for name in names {
                    self.0.headers_mut().remove(name);
                }
            }

            fn append_header(&mut self, name: &str, value: &[u8]) {
                self.0.headers_mut().extend(HeaderName::try_from(name).ok().zip(HeaderValue::from_bytes(value).ok()));
            }

            fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
                let frame = ready!(Pin::new(self.0.body_mut()).poll_frame(cx));
                Poll::Ready(frame.map(|frame| Ok(frame?.into_data().unwrap_or_default())))
            }
        }
    )*};
}

messages!(Incoming, Outgoing);

impl Response for Outgoing {
    fn new(status: u16, bytes: Bytes) -> Self {
        let mut outgoing = Self(hyper::Response::default());
        outgoing.replace(status, bytes);
        outgoing
    }

    fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    fn replace(&mut self, status: u16, bytes: Bytes) {
        *self.0.status_mut() = status
            .try_into()
            .unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        *self.0.body_mut() = body(bytes);
    }

    fn set_stream(&mut self, events: EventStream) {
        *self.0.body_mut() =
            StreamBody::new(events.map(|chunk| Ok(Frame::data(chunk)))).boxed_unsync();
    }

    fn insert_extension<T: Clone + Send + Sync + 'static>(&mut self, value: T) {
        self.0.extensions_mut().insert(value);
    }

    fn take_extension<T: Send + Sync + 'static>(&mut self) -> Option<T> {
        self.0.extensions_mut().remove()
    }
}

impl Exchange for Incoming {
    type Response = Outgoing;

    fn method(&self) -> &str {
        self.0.method().as_str()
    }

    fn authority(&self) -> Option<&str> {
        self.0.uri().host()
    }

    fn target(&self) -> &str {
        self.0
            .uri()
            .path_and_query()
            .map_or("", |target| target.as_str())
    }

    fn set_target(&mut self, method: &str, target: String) -> Result<(), Misrouted> {
        *self.0.method_mut() = method.parse().map_err(|_| Misrouted)?;
        *self.0.uri_mut() = target.parse().map_err(|_| Misrouted)?;
        Ok(())
    }

    fn set_body(&mut self, bytes: Bytes) {
        *self.0.body_mut() = body(bytes);
    }

    fn set_body_stream(&mut self, chunks: BodyStream) {
        *self.0.body_mut() =
            StreamBody::new(chunks.map(|chunk| chunk.map(Frame::data))).boxed_unsync();
    }

    fn copy_head(&self) -> Self {
        let mut copy = hyper::Request::new(Body::default());
        copy.method_mut().clone_from(self.0.method());
        copy.uri_mut().clone_from(self.0.uri());
        copy.headers_mut().clone_from(self.0.headers());
        Self(copy)
    }

    fn split_off_body(&mut self) -> Self {
        let mut copy = self.copy_head();
        std::mem::swap(copy.0.body_mut(), self.0.body_mut());
        copy
    }

    fn discard(self, timeout: Duration) {
        let rest = self
            .0
            .into_body()
            .into_data_stream()
            .all(async |chunk| chunk.is_ok());
        tokio::spawn(tokio::time::timeout(timeout, rest));
    }

    fn insert_extension<T: Clone + Send + Sync + 'static>(&mut self, value: T) {
        self.0.extensions_mut().insert(value);
    }

    fn with_extensions(&mut self, change: impl FnOnce(&mut dyn std::any::Any)) {
        change(self.0.extensions_mut());
    }

    async fn send(self) -> Outgoing {
        app(self).await
    }

    async fn send_to_tool(mut self, call: AgentCall) -> Result<Outgoing, Misrouted> {
        // A call runs its own route or nothing.
        if call
            .tool()
            .route()
            .is_none_or(|(_, own)| own != route(&self.0))
        {
            return Err(Misrouted);
        }
        self.0.extensions_mut().insert(call);
        Ok(app(self).await)
    }

    async fn sleep(duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

/// Wraps the app from outside.
async fn serve(site: Arc<Site>, request: Incoming) -> Outgoing {
    if request.header(TOOL_HEADER).is_none() && !site.handles(request.method(), request.target()) {
        return app(request).await;
    }
    let (response, running_call) =
        respond(|responder| async move { site.serve(request, responder).await }).await;
    if let Some(call) = running_call {
        tokio::spawn(call);
    }
    response
}

#[tokio::main]
async fn main() -> io::Result<()> {
    let square = Tool::request("square", format!("GET {SQUARE}"))
        .description("Square a number.")
        .reads::<reads::Path<u32>>();
    let mut setup = Setup::new(Framework::new("hyper"));
    setup.mount(
        "",
        Settings::default().page("/agent").mcp("/mcp").tool(square),
    );
    let site = Arc::new(setup.finish(&AppRoutes)?);

    let listener = tokio::net::TcpListener::from_std(listen::listen("/agent")?)?;
    loop {
        let (stream, _) = listener.accept().await?;
        let site = Arc::clone(&site);
        let service = service_fn(move |request: hyper::Request<hyper::body::Incoming>| {
            let (site, request) = (
                Arc::clone(&site),
                request.map(|body| body.map_err(io::Error::other).boxed_unsync()),
            );
            async move { Ok::<_, Infallible>(serve(site, Incoming(request)).await.0) }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}
