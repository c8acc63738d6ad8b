//! Axum's requests, for the core.

use std::future::ready;
use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{OriginalUri, Request};
use axum::http::Method;
use axum::http::request::Parts;
use axum::http::uri::{Authority, PathAndQuery, Uri};
use futures_util::StreamExt;
use tower_service::Service;
use webmcp_core::__private::ends_at_gate;
use webmcp_core::adapter::{self, BrowserExchange, Exchange, Message, ToolRequest};
use webmcp_core::{AgentCall, Pass, ToolSet};

use crate::confine::App;
use crate::response::{Outgoing, append, entries, poll_chunk, remove};

/// A request of ours, with the app.
pub(crate) struct Incoming<'a> {
    pub(crate) head: Parts,
    pub(crate) body: Body,
    pub(crate) app: &'a App,
}

impl Exchange for Incoming<'_> {
    type Response = Outgoing;

    fn method(&self) -> &str {
        self.head.method.as_str()
    }

    fn authority(&self) -> Option<&str> {
        self.head.uri.authority().map(Authority::as_str)
    }

    fn target(&self) -> &str {
        target(&self.head.uri)
    }

    async fn gate(&mut self, tools: ToolSet) -> Outgoing {
        // Copying a few headers costs less than copying all and removing most.
        let headers = std::mem::take(&mut self.head.headers);
        let mut head = self.head.clone();
        for (name, value) in headers.iter().filter(|(name, _)| !ends_at_gate(name.as_str())) {
            self.head.headers.append(name, value.clone());
        }
        head.headers = headers;
        head.extensions.insert(tools);
        head.extensions.insert(Pass::Gate);
        let Ok(response) = self.app.plain.clone().call(Request::from_parts(head, Body::empty())).await;
        Outgoing(response)
    }

    async fn call(mut self, request: ToolRequest) -> Outgoing {
        if retarget(&mut self.head, request.method().parse().ok(), request.target).is_none() {
            return adapter::refuse(&request.call);
        }
        self.head.extensions.insert(Pass::Tool);
        self.body = request.body.into();
        self.forward(request.call).await
    }

    fn discard_body(&mut self, timeout: Duration) {
        let body = std::mem::take(&mut self.body);
        if let (false, Ok(runtime)) = (body.is_end_stream(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(tokio::time::timeout(timeout, body.into_data_stream().all(|chunk| ready(chunk.is_ok()))));
        }
    }

    fn sleep(duration: Duration) -> impl Future<Output = ()> {
        tokio::time::sleep(duration)
    }
}

impl BrowserExchange for Incoming<'_> {
    async fn forward(mut self, call: AgentCall) -> Outgoing {
        self.head.extensions.insert(call);
        let Ok(response) = self.app.send_confined(Request::from_parts(self.head, self.body)).await;
        Outgoing(response)
    }

    fn set_body(&mut self, body: Bytes) -> bool {
        self.body = body.into();
        true
    }

    fn retargeted(&self, method: &str, target: &str) -> Option<Self> {
        let mut head = self.head.clone();
        retarget(&mut head, method.parse().ok(), target.to_owned())?;
        Some(Self { head, body: Body::empty(), app: self.app })
    }
}

#[inline]
pub(crate) fn target(uri: &Uri) -> &str {
    uri.path_and_query().map_or("", PathAndQuery::as_str)
}

fn retarget(head: &mut Parts, method: Option<Method>, target: String) -> Option<()> {
    // HTTP/2 has the scheme and the host only here.
    let mut uri = std::mem::take(&mut head.uri).into_parts();
    uri.path_and_query = Some(target.try_into().ok()?);
    (head.method, head.uri) = (method?, Uri::from_parts(uri).ok()?);
    head.extensions.remove::<OriginalUri>();
    Some(())
}

impl Message for Incoming<'_> {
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
