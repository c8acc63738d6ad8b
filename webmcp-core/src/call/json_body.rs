//! Reads the JSON body of a request to the MCP endpoint or to `prepare.json`.

use bytes::Bytes;

use super::config::Limits;
use super::exchange::Exchange;
use crate::http::Message;
use crate::http::body::{End, read_body};
use crate::http::media::{JSON, parse_media_type};

/// The status and the message with which a body is refused.
type Refusal = (u16, String);

/// What a request's headers say about its body.
#[derive(Clone, Copy, Default)]
pub(crate) struct BodyHeaders {
    /// This is `None` if the request has no `Content-Type`.
    is_json: Option<bool>,
    length: Option<u64>,
}

impl BodyHeaders {
    pub(crate) fn of(request: &impl Message) -> Self {
        let mut headers = Self::default();
        for (name, value) in request.headers() {
            headers.add(name, value);
        }
        headers
    }

    /// Takes note of a header, if it is the first one to give the body's type or its length.
    pub(crate) fn add(&mut self, name: &str, value: &[u8]) {
        let text = || str::from_utf8(value).unwrap_or_default();
        match name {
            "content-type" if self.is_json.is_none() => {
                self.is_json =
                    Some(parse_media_type(text()).is_some_and(|media| media.essence_str() == JSON));
            }
            "content-length" if self.length.is_none() => self.length = text().parse().ok(),
            _ => {}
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
    if headers.is_json != Some(true) {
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
            format!(
                "the request is over the limit of {request_bytes} bytes (`max_request_bytes`). If the app has `sign_in`, an agent that has \
                 signed in can send a file of any size as `{{\"upload\": true}}`"
            ),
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
