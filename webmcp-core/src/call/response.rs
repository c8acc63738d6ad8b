//! Response to result, for both surfaces.

use base64::prelude::{BASE64_STANDARD, Engine};
use mime::Mime;

use super::exchange::{Exchange, Response};
use crate::http::body::{End, read_body};
use crate::http::json::Text;
use crate::http::link::is_paging;
use crate::http::media::{content_encoding, decode, is_text, media_type};
use crate::http::method::is_safe;
use crate::http::{header_text, joined_header};
use crate::tool::{Block, Head, Limits, Plan, Surface, ToolResult};

/// How much of a failure's body an agent is shown.
pub(crate) const MAX_ERROR_BYTES: usize = 4096;

/// What is known of the request whose response is read.
pub(crate) struct Reader<'a> {
    pub(crate) method: &'a str,
    /// None for a request that was turned away as no tool's.
    pub(crate) plan: Option<&'a Plan>,
    pub(crate) surface: Surface,
    pub(crate) limits: &'a Limits,
}

impl Reader<'_> {
    pub(crate) async fn read<E: Exchange>(&self, response: &mut E::Response) -> ToolResult {
        let (status, media) = (response.status(), media_type(response));
        let result = match status {
            200..300 => match self.success::<E>(response, media.as_ref()).await {
                Ok(block) => ToolResult::of_block(block),
                Err(fault) => ToolResult::error(format!("HTTP {status}, but the response {fault}")),
            },
            300..400 if self.plan.is_some_and(|plan| plan.redirect_is_success) => {
                ToolResult::of_text(format!("HTTP {status}"))
            }
            300..400 => ToolResult::error(format!(
                "HTTP {status}: the route answered with a redirect, which is not followed.{}",
                self.of_write(" The write may have been applied.")
            )),
            _ => ToolResult::error(self.failure::<E>(response, media.as_ref()).await),
        };
        let is_json = media.is_some_and(|media| media.suffix().unwrap_or_else(|| media.subtype()) == mime::JSON);
        let shown = self.shown_headers(response, result.is_error());
        result.with_head(Head { status, is_json, shown })
    }

    /// The block for a body, or what is wrong with the response.
    async fn success<E: Exchange>(&self, response: &mut E::Response, media: Option<&Mime>) -> Result<Block, String> {
        let succeeded = self.of_write(" The write succeeded.");
        let unknown = self.of_write(" The outcome is unknown: the write may have been applied.");
        if media.is_some_and(|media| media.subtype() == mime::EVENT_STREAM) {
            return Err(format!("is an event stream, which cannot be a result.{succeeded}"));
        }
        let Limits { result_bytes, result_timeout, .. } = *self.limits;
        let (body, end) = read_body(response, result_bytes, result_timeout, E::sleep).await;
        match (end, content_encoding(response).filter(|_| !body.is_empty())) {
            (End::Complete, None) => Ok(self.block(response.status(), media, &body)),
            (End::Complete, Some(coding)) => Err(format!("{}.{succeeded}", encoded(coding))),
            (End::TooLarge, _) => {
                Err(format!("is over the limit of {result_bytes} bytes (`max_result_bytes`).{succeeded}"))
            }
            (End::TimedOut, _) => {
                Err(format!("did not end within {} ms (`result_timeout`).{unknown}", result_timeout.as_millis()))
            }
            (End::CutOff, _) => Err(format!("was cut off.{unknown}")),
        }
    }

    fn block(&self, status: u16, media: Option<&Mime>, body: &[u8]) -> Block {
        Block::text(match media {
            _ if status == 204 => "HTTP 204: done, with no content.".to_owned(),
            _ if body.is_empty() => format!("HTTP {status}, with an empty body."),
            Some(text) if is_text(text) => decode(body, media),
            // A browser would hand its agent the base64 as text.
            Some(media) if self.surface == Surface::Mcp && is_shown_by_hosts(media) => return media_block(media, body),
            Some(media) => binary_note(status, media.essence_str(), body),
            None if str::from_utf8(body).is_ok() => decode(body, None),
            None => binary_note(status, "an unknown type", body),
        })
    }

    async fn failure<E: Exchange>(&self, response: &mut E::Response, media: Option<&Mime>) -> String {
        let mut text = format!("HTTP {}", response.status());
        if let Some(coding) = content_encoding(response) {
            text = format!("{text}, and the response {}.", encoded(coding));
        } else if media.is_none_or(|media| is_text(media) && media.subtype() != mime::EVENT_STREAM) {
            let (body, end) = read_body(response, MAX_ERROR_BYTES, self.limits.result_timeout, E::sleep).await;
            if !body.is_empty() {
                text = format!("{text}: {}{}", decode(&body, media), if end == End::Complete { "" } else { " [cut]" });
            }
        }
        if let Some(wait) = header_text(response, "retry-after") {
            text = format!("{text}\nRetry-After: {wait}");
        }
        text
    }

    /// The headers that the tool names, and after a success those that an agent needs in order to go on.
    fn shown_headers(&self, response: &impl Response, is_error: bool) -> Vec<(String, String)> {
        // A caller who is turned away must not learn from this that the tool exists.
        let Some(plan) = self.plan.filter(|_| !matches!(response.status(), 401 | 403)) else { return Vec::new() };
        let named = plan.shown_headers.iter().map(|name| (&**name, true));
        let mut shown = Vec::<(String, String)>::new();
        for (name, is_named) in named.chain([("Location", false), ("Link", false)]) {
            let Some(value) = joined_header(response, name) else { continue };
            let is_wanted = is_named || (!is_error && (name == "Location" || is_paging(&value)));
            if is_wanted && !shown.iter().any(|(other, _)| other.eq_ignore_ascii_case(name)) {
                shown.push((name.to_owned(), value));
            }
        }
        shown
    }

    fn of_write(&self, remark: &'static str) -> &'static str {
        if is_safe(self.method) { "" } else { remark }
    }
}

/// Other image types break some hosts.
fn is_shown_by_hosts(media: &Mime) -> bool {
    media.type_() == mime::AUDIO
        || (media.type_() == mime::IMAGE && matches!(media.subtype().as_str(), "png" | "jpeg" | "gif" | "webp"))
}

fn media_block(media: &Mime, body: &[u8]) -> Block {
    let (mime_type, data) = (media.essence_str().to_owned(), Text(BASE64_STANDARD.encode(body)));
    if media.type_() == mime::AUDIO { Block::Audio { mime_type, data } } else { Block::Image { mime_type, data } }
}

/// The request asks for no encoding, so only a body that is stored compressed has one.
fn encoded(coding: &str) -> String {
    format!("has the content encoding `{coding}`, which was not asked for and cannot be read")
}

fn binary_note(status: u16, media_type: &str, body: &[u8]) -> String {
    format!("HTTP {status}: {} bytes of {media_type}, which cannot be shown.", body.len())
}
