//! Implements the core's `Response` for Actix's responses.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use actix_web::HttpResponse;
use actix_web::body::{BodyStream, BoxBody, MessageBody};
use actix_web::http::StatusCode;
use actix_web::http::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use actix_web::web::Bytes;
use futures_util::StreamExt;
use webmcp_core::adapter::{self, EventStream, Message};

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

impl Message for Outgoing {
    fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
        entries(self.head.headers())
    }

    fn header(&self, name: &str) -> Option<&[u8]> {
        self.head.headers().get(name).map(HeaderValue::as_bytes)
    }

    fn remove_headers(&mut self, unwanted: impl Fn(&str) -> bool) {
        self.head
            .headers_mut()
            .retain(|name, _| !unwanted(name.as_str()));
    }

    fn append_header(&mut self, name: &str, value: &[u8]) {
        append(self.head.headers_mut(), name, value);
    }

    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        Pin::new(&mut self.body)
            .poll_next(cx)
            .map_err(|error| io::Error::other(error.to_string()))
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
        *self.head.status_mut() =
            StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        self.body = BoxBody::new(body);
    }

    fn set_stream(&mut self, events: EventStream) {
        self.body = BoxBody::new(BodyStream::new(events.map(io::Result::Ok)));
    }

    fn insert_extension<T: Clone + Send + Sync + 'static>(&mut self, value: T) {
        self.head.extensions_mut().insert(value);
    }

    fn take_extension<T: Send + Sync + 'static>(&mut self) -> Option<T> {
        self.head.extensions_mut().remove()
    }
}

pub(crate) fn entries(headers: &HeaderMap) -> impl Iterator<Item = (&str, &[u8])> {
    headers
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_bytes()))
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
