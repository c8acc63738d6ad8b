//! Reads the JSON body of a request to the MCP endpoint or to `prepare.json`.

use bytes::Bytes;

use super::config::Limits;
use super::exchange::Exchange;
use crate::http::body::{End, read_body};
use crate::http::media::{JSON, media_type};
use crate::http::{Message, header_text};

/// The status and the message with which a body is refused.
type Refusal = (u16, String);

/// What a request's headers say about its body.
#[derive(Clone, Copy)]
pub(crate) struct BodyHeaders {
    is_json: bool,
    length: Option<u64>,
}

impl BodyHeaders {
    pub(crate) fn of(request: &impl Message) -> Self {
        Self {
            is_json: media_type(request).is_some_and(|media| media.essence_str() == JSON),
            length: header_text(request, "content-length").and_then(|length| length.parse().ok()),
        }
    }
}

/// Reads a request's body, which must be JSON.
pub(crate) async fn read_json_body<E: Exchange>(
    request: &mut E,
    headers: BodyHeaders,
    limits: &Limits,
) -> Result<Bytes, Refusal> {
    // A page of another site can send other types without a preflight.
    if !headers.is_json {
        return Err((
            415,
            "the `Content-Type` must be `application/json`".to_owned(),
        ));
    }
    let Limits {
        request_bytes,
        request_timeout,
        ..
    } = *limits;
    let (body, end) = match headers.length {
        Some(length) if length > request_bytes as u64 => (Bytes::new(), End::TooLarge),
        _ => read_body(request, request_bytes, request_timeout, E::sleep).await,
    };
    match end {
        End::Complete => Ok(body),
        End::TooLarge => Err((
            413,
            format!("the request is over the limit of {request_bytes} bytes (`max_request_bytes`)"),
        )),
        End::TimedOut => Err((
            408,
            format!(
                "the request did not end within {} ms (`request_timeout`)",
                request_timeout.as_millis()
            ),
        )),
        End::CutOff => Err((400, "the request was cut off".to_owned())),
    }
}
