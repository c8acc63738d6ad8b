//! Implements the core's `Exchange` for Actix's requests.

use std::any::Any;
use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use actix_http::{Payload, Request};
use actix_web::HttpMessage;
use actix_web::error::PayloadError;
use actix_web::http::Uri;
use actix_web::http::header::HeaderValue;
use actix_web::http::uri::{Authority, PathAndQuery};
use actix_web::web::Bytes;
use futures_util::StreamExt;
use webmcp_core::AgentCall;
use webmcp_core::adapter::{BodyStream, Exchange, Message, Misrouted};

use crate::app::{InnerService, WorkerApp};
use crate::response::{Outgoing, append, entries};

/// A request that the toolkit answers, with the app that it can be sent through.
pub(crate) struct Incoming<'a, S> {
    pub(crate) request: Request,
    pub(crate) app: &'a WorkerApp<S>,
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

    fn set_target(&mut self, method: &str, target: String) -> Result<(), Misrouted> {
        let head = self.request.head_mut();
        // HTTP/2 has the scheme and the host only in the URI.
        let mut uri = std::mem::take(&mut head.uri).into_parts();
        uri.path_and_query = Some(target.try_into().map_err(|_| Misrouted)?);
        head.uri = Uri::from_parts(uri).map_err(|_| Misrouted)?;
        head.method = method.parse().map_err(|_| Misrouted)?;
        Ok(())
    }

    fn set_body(&mut self, body: Bytes) {
        *self.request.payload() = if body.is_empty() {
            Payload::None
        } else {
            body.into()
        };
    }

    fn set_body_stream(&mut self, chunks: BodyStream) {
        let chunks = chunks.map(|chunk| chunk.map_err(PayloadError::Io));
        *self.request.payload() = Payload::Stream {
            payload: Box::pin(chunks),
        };
    }

    /// Connection data cannot be copied, so it stays with the original.
    fn copy_head(&self) -> Self {
        // A new request comes from a pool with the last one's URI and peer, so all of its head is
        // set.
        let mut request = Request::new();
        *request.head_mut() = self.request.head().clone();
        Self {
            request,
            app: self.app,
        }
    }

    fn split_off_body(&mut self) -> Self {
        let mut copy = self.copy_head();
        *copy.request.payload() = self.request.take_payload();
        copy
    }

    fn split_off_headers(&mut self, is_kept: impl Fn(&str) -> bool) -> Self {
        let all = std::mem::take(self.request.headers_mut());
        let mut copy = self.copy_head();
        for (name, value) in all.iter().filter(|(name, _)| is_kept(name.as_str())) {
            self.request
                .headers_mut()
                .append(name.clone(), value.clone());
        }
        *copy.request.headers_mut() = all;
        copy
    }

    /// Actix itself reads the rest of a body before it closes the connection.
    fn discard(self, _: Duration) {}

    fn insert_extension<T: Clone + Send + Sync + 'static>(&mut self, value: T) {
        self.request.extensions_mut().insert(value);
    }

    fn with_extensions(&mut self, change: impl FnOnce(&mut dyn Any)) {
        change(&mut *self.request.extensions_mut());
    }

    async fn send(self) -> Outgoing {
        self.app.send(self.request).await
    }

    async fn send_to_tool(self, call: AgentCall) -> Result<Outgoing, Misrouted> {
        self.app.send_confined(self.request, call).await
    }

    fn sleep(duration: Duration) -> impl Future<Output = ()> {
        actix_web::rt::time::sleep(duration)
    }
}

#[inline]
pub(crate) fn target(uri: &Uri) -> &str {
    uri.path_and_query().map_or("", PathAndQuery::as_str)
}

impl<S> Message for Incoming<'_, S> {
    fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
        entries(self.request.headers())
    }

    fn header(&self, name: &str) -> Option<&[u8]> {
        self.request.headers().get(name).map(HeaderValue::as_bytes)
    }

    fn remove_headers(&mut self, unwanted: impl Fn(&str) -> bool) {
        self.request
            .headers_mut()
            .retain(|name, _| !unwanted(name.as_str()));
    }

    fn append_header(&mut self, name: &str, value: &[u8]) {
        append(self.request.headers_mut(), name, value);
    }

    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        self.request
            .payload()
            .poll_next_unpin(cx)
            .map_err(io::Error::other)
    }
}
