//! Actix's requests, for the core.

use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use actix_http::{Payload, Request};
use actix_web::HttpMessage;
use actix_web::http::Uri;
use actix_web::web::Bytes;
use futures_util::StreamExt;
use webmcp_core::adapter::{self, Exchange, Message, ToolRequest};
use webmcp_core::{Pass, ToolSet};

use crate::app::{InnerService, Shared};
use crate::response::{Outgoing, append, entries};

/// A request to the MCP endpoint, with the app.
pub(crate) struct Incoming<'a, S> {
    pub(crate) request: Request,
    pub(crate) app: &'a Shared<S>,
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
