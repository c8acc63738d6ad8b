//! Response to result.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use mime::Mime;

use super::ToolResult;
use super::result::Block;
use crate::call::{Exchange, Response};
use crate::http::body::{End, read_body};
use crate::http::json::Text;
use crate::http::link::is_paging;
use crate::http::media::{content_encoding, decode, is_text, media_type};
use crate::http::method::is_safe;
use crate::http::{Message, header_text, joined_header};
use crate::tool::{Limits, Plan};

/// How much of a failure's body an agent is shown.
pub(crate) const MAX_ERROR_BYTES: usize = 4096;

pub(crate) async fn to_result<E: Exchange>(response: &mut E::Response, plan: &Plan, limits: &Limits) -> ToolResult {
    let status = response.status();
    let writes = !is_safe(&plan.method);
    match status {
        200..300 => {}
        300..400 if plan.redirect_is_success => {
            return ToolResult::of_text(format!("HTTP {status}")).with_links(links(response));
        }
        300..400 => {
            let applied = if writes { " The write may have been applied." } else { "" };
            return ToolResult::error(format!(
                "HTTP {status}: the route answered with a redirect, which is not followed.{applied}"
            ));
        }
        _ => return failure::<E>(response, limits).await,
    }

    let media_type = media_type(response);
    let succeeded = if writes { " The write succeeded." } else { "" };
    if media_type.as_ref().is_some_and(|media| media.subtype() == mime::EVENT_STREAM) {
        return ToolResult::error(format!(
            "HTTP {status}, but the response is an event stream, which cannot be a result.{succeeded}"
        ));
    }
    let (body, end) = read_body(response, limits.result_bytes, limits.result_timeout, E::sleep).await;
    let unknown = if writes { " The outcome is unknown: the write may have been applied." } else { "" };
    let fault = match end {
        End::Complete => match content_encoding(response).filter(|_| !body.is_empty()) {
            Some(coding) => format!("{}.{succeeded}", encoded(coding)),
            None => return success(response, media_type, body),
        },
        End::TooLarge => format!("is over the limit of {} bytes (`max_result_bytes`).{succeeded}", limits.result_bytes),
        End::TimedOut => {
            format!("did not end within {} ms (`result_timeout`).{unknown}", limits.result_timeout.as_millis())
        }
        End::CutOff => format!("was cut off.{unknown}"),
    };
    ToolResult::error(format!("HTTP {status}, but the response {fault}"))
}

fn success(response: &impl Response, media_type: Option<Mime>, body: Bytes) -> ToolResult {
    let status = response.status();
    let block = match media_type {
        _ if status == 204 => Block::text("HTTP 204: done, with no content.".to_owned()),
        _ if body.is_empty() => Block::text(format!("HTTP {status}, with an empty body.")),
        Some(media) if is_text(&media) => Block::text(decode(&body, Some(&media))),
        Some(media) if is_shown_by_hosts(&media) => media_block(&media, &body),
        Some(media) => Block::text(binary_note(status, media.essence_str(), &body)),
        None if str::from_utf8(&body).is_ok() => Block::text(decode(&body, None)),
        None => Block::text(binary_note(status, "an unknown type", &body)),
    };
    ToolResult::of_response(status, block).with_links(links(response))
}

/// The result of a response that is no success.
pub(crate) async fn failure<E: Exchange>(response: &mut E::Response, limits: &Limits) -> ToolResult {
    let mut text = format!("HTTP {}", response.status());
    let media_type = media_type(response);
    if let Some(coding) = content_encoding(response) {
        text = format!("{text}, and the response {}.", encoded(coding));
    } else if media_type.as_ref().is_none_or(|media| is_text(media) && media.subtype() != mime::EVENT_STREAM) {
        let (body, end) = read_body(response, MAX_ERROR_BYTES, limits.result_timeout, E::sleep).await;
        if !body.is_empty() {
            text = format!(
                "{text}: {}{}",
                decode(&body, media_type.as_ref()),
                if end == End::Complete { "" } else { " [cut]" }
            );
        }
    }
    if let Some(wait) = header_text(response, "retry-after") {
        text = format!("{text}\nRetry-After: {wait}");
    }
    ToolResult::error(text)
}

/// The headers that an agent needs in order to go on.
fn links(response: &impl Message) -> String {
    let location = joined_header(response, "location").map(|value| format!("Location: {value}"));
    let link = joined_header(response, "link").filter(|value| is_paging(value)).map(|value| format!("Link: {value}"));
    location.into_iter().chain(link).collect::<Vec<_>>().join("\n")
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
