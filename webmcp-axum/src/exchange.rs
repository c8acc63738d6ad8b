//! Axum's requests and responses, for the core.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{OriginalUri, Request};
use axum::http::request::Parts;
use axum::http::uri::{Authority, Uri};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::Response;
use tower_service::Service;
use webmcp_core::adapter::{self, Exchange, Message, ToolRequest};
use webmcp_core::{Pass, ToolSet};

/// A request to the MCP endpoint, with the app as it is and confined to one route for each call.
pub(crate) struct Incoming {
    pub(crate) head: Parts,
    pub(crate) body: Body,
    pub(crate) plain: axum::Router,
    pub(crate) confined: axum::Router,
}

pub(crate) struct Outgoing(pub(crate) Response);

impl Exchange for Incoming {
    type Response = Outgoing;

    fn method(&self) -> &str {
        self.head.method.as_str()
    }

    fn authority(&self) -> Option<&str> {
        self.head.uri.authority().map(Authority::as_str)
    }

    async fn gate(&mut self, tools: ToolSet) -> Outgoing {
        let mut head = self.head.clone();
        head.extensions.insert(tools);
        head.extensions.insert(Pass::Gate);
        let Ok(response) = self.plain.call(Request::from_parts(head, Body::empty())).await;
        Outgoing(response)
    }

    async fn call(self, request: ToolRequest) -> Outgoing {
        let Self { mut head, mut confined, .. } = self;
        // HTTP/2 has the scheme and the host only here.
        let mut uri = head.uri.into_parts();
        let method = request.method().parse();
        uri.path_and_query = request.target.try_into().ok();
        let (Ok(method), true, Ok(uri)) = (method, uri.path_and_query.is_some(), Uri::from_parts(uri)) else {
            return adapter::refuse(&request.call);
        };
        (head.method, head.uri) = (method, uri);
        head.extensions.remove::<OriginalUri>();
        head.extensions.insert(request.call);
        head.extensions.insert(Pass::Tool);
        let Ok(response) = confined.call(Request::from_parts(head, Body::from(request.body))).await;
        Outgoing(response)
    }

    fn sleep(duration: Duration) -> impl Future<Output = ()> {
        tokio::time::sleep(duration)
    }
}

impl adapter::Response for Outgoing {
    fn new(status: u16, body: Bytes) -> Self {
        let mut outgoing = Self(Response::default());
        outgoing.replace(status, body);
        outgoing
    }

    fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    fn replace(&mut self, status: u16, body: Bytes) {
        *self.0.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        *self.0.body_mut() = body.into();
    }

    fn put_tools(&mut self, tools: ToolSet) {
        self.0.extensions_mut().insert(tools);
    }

    fn take_tools(&mut self) -> Option<ToolSet> {
        self.0.extensions_mut().remove()
    }
}

/// Where a message keeps its headers and its body.
trait HasParts {
    fn header_map(&self) -> &HeaderMap;
    fn header_map_mut(&mut self) -> &mut HeaderMap;
    fn body(&mut self) -> &mut Body;
}

impl HasParts for Incoming {
    fn header_map(&self) -> &HeaderMap {
        &self.head.headers
    }
    fn header_map_mut(&mut self) -> &mut HeaderMap {
        &mut self.head.headers
    }
    fn body(&mut self) -> &mut Body {
        &mut self.body
    }
}

impl HasParts for Outgoing {
    fn header_map(&self) -> &HeaderMap {
        self.0.headers()
    }
    fn header_map_mut(&mut self) -> &mut HeaderMap {
        self.0.headers_mut()
    }
    fn body(&mut self) -> &mut Body {
        self.0.body_mut()
    }
}

macro_rules! messages {
    ($($message:ty),*) => {$(
        impl Message for $message {
            fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
                self.header_map().iter().map(|(name, value)| (name.as_str(), value.as_bytes()))
            }

            fn remove_headers(&mut self, unwanted: impl Fn(&str) -> bool) {
                let headers = self.header_map_mut();
                while let Some(name) = headers.keys().find(|name| unwanted(name.as_str())).cloned() {
                    headers.remove(name);
                }
            }

            fn append_header(&mut self, name: &str, value: &[u8]) {
                if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::from_bytes(value)) {
                    self.header_map_mut().append(name, value);
                }
            }

            fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
                let frame = ready!(Pin::new(self.body()).poll_frame(cx));
                // A frame that is not data holds trailers, which count as an empty chunk.
                Poll::Ready(frame.map(|frame| Ok(frame.map_err(io::Error::other)?.into_data().unwrap_or_default())))
            }
        }
    )*};
}

messages!(Incoming, Outgoing);
