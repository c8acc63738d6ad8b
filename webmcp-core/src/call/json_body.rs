//! Reads the JSON body of a request to the MCP endpoint or to `prepare.json`.

use bytes::Bytes;

use super::config::Limits;
use super::exchange::Exchange;
use crate::http::body::{End, read_body};
use crate::http::header_text;
use crate::http::media::{JSON, media_type};

/// Reads a request's body, which must be JSON. The error is the status and the message to refuse it
/// with.
pub(crate) async fn read_json_body<E: Exchange>(
    request: &mut E,
    limits: &Limits,
) -> Result<Bytes, (u16, String)> {
    // A page of another site can send other types without a preflight.
    if media_type(request).is_none_or(|media| media.essence_str() != JSON) {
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
    let length =
        header_text(request, "content-length").and_then(|length| length.parse::<u64>().ok());
    let (body, end) = match length {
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
