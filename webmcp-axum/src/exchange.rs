//! Axum's requests, for the core.

use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{OriginalUri, Request};
use axum::http::request::Parts;
use axum::http::uri::{Authority, Uri};
use tower_service::Service;
use webmcp_core::adapter::{self, Exchange, Message, ToolRequest};
use webmcp_core::{Pass, ToolSet};

use crate::response::{Outgoing, append, entries, poll_chunk, remove};

/// A request to the MCP endpoint, with the app as it is and confined to one route for each call.
pub(crate) struct Incoming {
    pub(crate) head: Parts,
    pub(crate) body: Body,
    pub(crate) plain: axum::Router,
    pub(crate) confined: axum::Router,
}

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

impl Message for Incoming {
    fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
        entries(&self.head.headers)
    }

    fn remove_headers(&mut self, unwanted: impl Fn(&str) -> bool) {
        remove(&mut self.head.headers, unwanted);
    }

    fn append_header(&mut self, name: &str, value: &[u8]) {
        append(&mut self.head.headers, name, value);
    }

    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        poll_chunk(&mut self.body, cx)
    }
}
