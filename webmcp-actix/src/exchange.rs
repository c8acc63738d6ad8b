//! Actix's requests, for the core.

use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use actix_http::{Payload, Request};
use actix_web::HttpMessage;
use actix_web::http::header::HeaderValue;
use actix_web::http::uri::{Authority, PathAndQuery};
use actix_web::http::{Method, Uri};
use actix_web::web::Bytes;
use futures_util::StreamExt;
use webmcp_core::adapter::{self, BrowserExchange, Exchange, Message, ToolRequest};
use webmcp_core::{AgentCall, Pass, ToolSet};

use crate::app::{InnerService, Shared};
use crate::response::{Outgoing, append, entries};

/// A request of ours, with the app.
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
        self.request.uri().authority().map(Authority::as_str)
    }

    fn target(&self) -> &str {
        target(self.request.uri())
    }

    async fn gate(&mut self, tools: ToolSet) -> Outgoing {
        let copy = copy_head(&self.request);
        copy.extensions_mut().insert(tools);
        copy.extensions_mut().insert(Pass::Gate);
        self.app.send(copy).await
    }

    async fn call(mut self, tool: ToolRequest) -> Outgoing {
        if retarget(&mut self.request, tool.method().parse().ok(), tool.target).is_none() {
            return adapter::refuse(&tool.call);
        }
        self.set_body(tool.body);
        self.request.extensions_mut().insert(Pass::Tool);
        self.forward(tool.call).await
    }

    fn sleep(duration: Duration) -> impl Future<Output = ()> {
        actix_web::rt::time::sleep(duration)
    }
}

impl<S: InnerService> BrowserExchange for Incoming<'_, S> {
    fn forward(self, call: AgentCall) -> impl Future<Output = Outgoing> {
        self.app.send_confined(self.request, call)
    }

    fn set_body(&mut self, body: Bytes) -> bool {
        *self.request.payload() = if body.is_empty() { Payload::None } else { body.into() };
        true
    }

    fn retargeted(&self, method: &str, target: &str) -> Option<Self> {
        let mut request = copy_head(&self.request);
        retarget(&mut request, method.parse().ok(), target.to_owned())?;
        Some(Self { request, app: self.app })
    }
}

/// Connection data cannot be copied, so it stays with the original, for the tool.
fn copy_head(request: &Request) -> Request {
    // A new request comes from a pool with the last one's URI and peer, so all of its head is set.
    let mut copy = Request::new();
    *copy.head_mut() = request.head().clone();
    copy
}

#[inline]
pub(crate) fn target(uri: &Uri) -> &str {
    uri.path_and_query().map_or("", PathAndQuery::as_str)
}

fn retarget(request: &mut Request, method: Option<Method>, target: String) -> Option<()> {
    let head = request.head_mut();
    // HTTP/2 has the scheme and the host only here.
    let mut uri = std::mem::take(&mut head.uri).into_parts();
    uri.path_and_query = Some(target.try_into().ok()?);
    (head.method, head.uri) = (method?, Uri::from_parts(uri).ok()?);
    Some(())
}

impl<S> Message for Incoming<'_, S> {
    fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
        entries(self.request.headers())
    }

    fn header(&self, name: &str) -> Option<&[u8]> {
        self.request.headers().get(name).map(HeaderValue::as_bytes)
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
