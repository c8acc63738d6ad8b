//! Implements the core's `Response` for Axum's responses.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::body::{Body, Bytes, HttpBody};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::Response;
use futures_util::StreamExt;
use webmcp_core::adapter::{self, EventStream, Message};

pub(crate) struct Outgoing(pub(crate) Response);

impl Message for Outgoing {
    fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
        entries(self.0.headers())
    }

    fn remove_headers(&mut self, unwanted: impl Fn(&str) -> bool) {
        remove(self.0.headers_mut(), unwanted);
    }

    fn append_header(&mut self, name: &str, value: &[u8]) {
        append(self.0.headers_mut(), name, value);
    }

    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        poll_chunk(self.0.body_mut(), cx)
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
        *self.0.status_mut() =
            StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        *self.0.body_mut() = if body.is_empty() {
            Body::empty()
        } else {
            body.into()
        };
    }

    fn set_stream(&mut self, events: EventStream) {
        *self.0.body_mut() = Body::from_stream(events.map(io::Result::Ok));
    }

    fn insert_extension<T: Clone + Send + Sync + 'static>(&mut self, value: T) {
        self.0.extensions_mut().insert(value);
    }

    fn take_extension<T: Send + Sync + 'static>(&mut self) -> Option<T> {
        self.0.extensions_mut().remove()
    }
}

pub(crate) fn entries(headers: &HeaderMap) -> impl Iterator<Item = (&str, &[u8])> {
    headers
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_bytes()))
}

pub(crate) fn remove(headers: &mut HeaderMap, unwanted: impl Fn(&str) -> bool) {
    let names = headers.keys().filter(|name| unwanted(name.as_str()));
    for name in names.cloned().collect::<Vec<_>>() {
        headers.remove(name);
    }
}

pub(crate) fn append(headers: &mut HeaderMap, name: &str, value: &[u8]) {
    if (name, value) == ("content-type", b"application/json") {
        headers.append(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    } else if let (Ok(name), Ok(value)) =
        (HeaderName::try_from(name), HeaderValue::from_bytes(value))
    {
        headers.append(name, value);
    }
}

pub(crate) fn poll_chunk(body: &mut Body, cx: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
    let frame = ready!(Pin::new(body).poll_frame(cx));
    // A frame that is not data holds trailers, which count as an empty chunk.
    Poll::Ready(frame.map(|frame| {
        Ok(frame
            .map_err(io::Error::other)?
            .into_data()
            .unwrap_or_default())
    }))
}
