//! Turns the gate's response into the endpoint's.
//!
//! A reply is made outside the app's middleware. It takes over the gate's response, and so keeps
//! the CORS, security and cookie headers that the middleware set.

use bytes::Bytes;

use crate::call::Response;
use crate::http::cache::controls_caching;
use crate::http::header::describes_body;
use crate::http::media::JSON;
use crate::mcp::protocol::reply::Reply;

pub(super) fn with_reply<R: Response>(head: R, reply: Reply) -> R {
    with_body(head, reply.status, Some(JSON), reply.json.into())
}

pub(super) fn with_body<R: Response>(
    mut head: R,
    status: u16,
    media_type: Option<&str>,
    body: Bytes,
) -> R {
    head.remove_headers(|name| describes_body(name) || controls_caching(name));
    head.replace(status, body);
    if let Some(media_type) = media_type {
        head.append_header("content-type", media_type.as_bytes());
    }
    head.append_header("cache-control", b"no-store, no-transform");
    head
}
