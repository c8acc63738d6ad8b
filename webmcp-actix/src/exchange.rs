//! Actix's requests and responses, for the core.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use actix_http::{Payload, Request};
use actix_web::body::{BoxBody, MessageBody};
use actix_web::http::header::{HeaderMap, HeaderName, HeaderValue};
use actix_web::http::{StatusCode, Uri};
use actix_web::web::Bytes;
use actix_web::{HttpMessage, HttpResponse};
use futures_util::StreamExt;
use webmcp_core::adapter::{self, Exchange, Message, ToolRequest};
use webmcp_core::{Pass, ToolSet};

use crate::finished::{InnerService, Shared};

/// A request to the MCP endpoint, with the app.
pub(crate) struct Incoming<'a, S> {
    pub(crate) request: Request,
    pub(crate) app: &'a Shared<S>,
}

/// A response in two parts, because a whole one does not lend its body out.
pub(crate) struct Outgoing {
    head: HttpResponse<()>,
    body: BoxBody,
}

impl From<HttpResponse> for Outgoing {
    fn from(response: HttpResponse) -> Self {
        let (head, body) = response.into_parts();
        Self { head, body }
    }
}

impl Outgoing {
    pub(crate) fn into_native(self) -> HttpResponse {
        self.head.set_body(self.body)
    }
}

impl<S: InnerService> Exchange for Incoming<'_, S> {
    type Response = Outgoing;

    fn method(&self) -> &str {
        self.request.method().as_str()
    }

    fn authority(&self) -> Option<&str> {
        self.request.uri().authority().map(actix_web::http::uri::Authority::as_str)
    }

    /// Connection data cannot be copied, so it stays with the original, for the tool.
    async fn gate(&mut self, tools: ToolSet) -> Outgoing {
        // A new request comes from a pool with the last one's URI and peer, so all of its head is set.
        let mut copy = Request::new();
        *copy.head_mut() = self.request.head().clone();
        copy.extensions_mut().insert(tools);
        copy.extensions_mut().insert(Pass::Gate);
        self.app.send(copy).await
    }

    async fn call(self, tool: ToolRequest) -> Outgoing {
        let Self { mut request, app } = self;
        let head = request.head_mut();
        // HTTP/2 has the scheme and the host only here.
        let mut uri = std::mem::take(&mut head.uri).into_parts();
        let method = tool.method().parse();
        uri.path_and_query = tool.target.try_into().ok();
        let (Ok(method), true, Ok(uri)) = (method, uri.path_and_query.is_some(), Uri::from_parts(uri)) else {
            return adapter::refuse(&tool.call);
        };
        (head.method, head.uri) = (method, uri);
        *request.payload() = if tool.body.is_empty() { Payload::None } else { tool.body.into() };
        request.extensions_mut().insert(Pass::Tool);
        app.send_confined(request, tool.call).await
    }

    fn sleep(duration: Duration) -> impl Future<Output = ()> {
        actix_web::rt::time::sleep(duration)
    }
}

impl<S> Message for Incoming<'_, S> {
    fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
        entries(self.request.headers())
    }

    fn remove_headers(&mut self, unwanted: impl Fn(&str) -> bool) {
        self.request.headers_mut().retain(|name, _| !unwanted(name.as_str()));
    }

    fn append_header(&mut self, name: &str, value: &[u8]) {
        append(self.request.headers_mut(), name, value);
    }

    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        self.request.payload().poll_next_unpin(cx).map_err(io::Error::other)
    }
}

impl Message for Outgoing {
    fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
        entries(self.head.headers())
    }

    fn remove_headers(&mut self, unwanted: impl Fn(&str) -> bool) {
        self.head.headers_mut().retain(|name, _| !unwanted(name.as_str()));
    }

    fn append_header(&mut self, name: &str, value: &[u8]) {
        append(self.head.headers_mut(), name, value);
    }

    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        Pin::new(&mut self.body).poll_next(cx).map_err(|error| io::Error::other(error.to_string()))
    }
}

impl adapter::Response for Outgoing {
    fn new(status: u16, body: Bytes) -> Self {
        let mut outgoing = Self::from(HttpResponse::new(StatusCode::OK));
        outgoing.replace(status, body);
        outgoing
    }

    fn status(&self) -> u16 {
        self.head.status().as_u16()
    }

    fn replace(&mut self, status: u16, body: Bytes) {
        *self.head.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        self.body = BoxBody::new(body);
    }

    fn put_tools(&mut self, tools: ToolSet) {
        self.head.extensions_mut().insert(tools);
    }

    fn take_tools(&mut self) -> Option<ToolSet> {
        self.head.extensions_mut().remove()
    }
}

fn entries(headers: &HeaderMap) -> impl Iterator<Item = (&str, &[u8])> {
    headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()))
}

fn append(headers: &mut HeaderMap, name: &str, value: &[u8]) {
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::from_bytes(value)) {
        headers.append(name, value);
    }
}
