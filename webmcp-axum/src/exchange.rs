//! Implements the core's `Exchange` for Axum's requests.

use std::any::Any;
use std::future::ready;
use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{OriginalUri, Request};
use axum::http::request::Parts;
use axum::http::uri::{Authority, PathAndQuery, Uri};
use futures_util::StreamExt;
use webmcp_core::AgentCall;
use webmcp_core::adapter::{BodyStream, Exchange, Message, Misrouted};

use crate::confine::App;
use crate::response::{Outgoing, append, entries, poll_chunk, remove};

/// A request that the toolkit answers, with the app that it can be sent through.
pub(crate) struct Incoming<'a> {
    /// The box makes the request cheap to move from one future into the next.
    pub(crate) head: Box<Parts>,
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

    fn set_target(&mut self, method: &str, target: String) -> Result<(), Misrouted> {
        // HTTP/2 has the scheme and the host only in the URI.
        let mut uri = std::mem::take(&mut self.head.uri).into_parts();
        uri.path_and_query = Some(target.try_into().map_err(|_| Misrouted)?);
        self.head.uri = Uri::from_parts(uri).map_err(|_| Misrouted)?;
        self.head.method = method.parse().map_err(|_| Misrouted)?;
        self.head.extensions.remove::<OriginalUri>();
        Ok(())
    }

    fn set_body(&mut self, body: Bytes) {
        self.body = body.into();
    }

    fn set_body_stream(&mut self, chunks: BodyStream) {
        self.body = Body::from_stream(chunks);
    }

    fn copy_head(&self) -> Self {
        Self {
            head: self.head.clone(),
            body: Body::empty(),
            app: self.app,
        }
    }

    fn split_off_body(&mut self) -> Self {
        Self {
            head: self.head.clone(),
            body: std::mem::take(&mut self.body),
            app: self.app,
        }
    }

    fn split_off_headers(&mut self, is_kept: impl Fn(&str) -> bool) -> Self {
        let all = std::mem::take(&mut self.head.headers);
        let mut copy = self.copy_head();
        for (name, value) in all.iter().filter(|(name, _)| is_kept(name.as_str())) {
            self.head.headers.append(name, value.clone());
        }
        copy.head.headers = all;
        copy
    }

    fn discard(self, timeout: Duration) {
        if let (false, Ok(runtime)) = (
            self.body.is_end_stream(),
            tokio::runtime::Handle::try_current(),
        ) {
            runtime.spawn(tokio::time::timeout(
                timeout,
                self.body
                    .into_data_stream()
                    .all(|chunk| ready(chunk.is_ok())),
            ));
        }
    }

    fn insert_extension<T: Clone + Send + Sync + 'static>(&mut self, value: T) {
        self.head.extensions.insert(value);
    }

    fn with_extensions(&mut self, change: impl FnOnce(&mut dyn Any)) {
        change(&mut self.head.extensions);
    }

    async fn send(self) -> Outgoing {
        let Ok(response) = self
            .app
            .send_own(Request::from_parts(*self.head, self.body))
            .await;
        Outgoing(response)
    }

    async fn send_to_tool(mut self, call: AgentCall) -> Result<Outgoing, Misrouted> {
        self.head.extensions.insert(call);
        let Ok(response) = self
            .app
            .send_confined(Request::from_parts(*self.head, self.body))
            .await;
        match response.extensions().get::<Misrouted>() {
            Some(misrouted) => Err(*misrouted),
            None => Ok(Outgoing(response)),
        }
    }

    fn sleep(duration: Duration) -> impl Future<Output = ()> {
        tokio::time::sleep(duration)
    }
}

#[inline]
pub(crate) fn target(uri: &Uri) -> &str {
    uri.path_and_query().map_or("", PathAndQuery::as_str)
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
