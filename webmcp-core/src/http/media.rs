//! Media types, charsets and content encodings.

use std::borrow::Cow;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use mime::Mime;

use super::events::Framing;
use super::header::is_sendable;
use super::message::{Message, header_text};

pub(crate) const JSON: &str = "application/json";
pub(crate) const TEXT: &str = "text/plain; charset=utf-8";

pub(crate) fn media_type(message: &impl Message) -> Option<Mime> {
    parse_media_type(header_text(message, "content-type")?)
}

/// Parses a `Content-Type` value. Nearly every value is plain JSON, so that case skips the parser.
pub(crate) fn parse_media_type(value: &str) -> Option<Mime> {
    if value == JSON {
        return Some(mime::APPLICATION_JSON);
    }
    // HTTP allows spaces around a semicolon, and empty parameters. The `mime` crate does not.
    let pieces = value
        .split(';')
        .map(str::trim)
        .filter(|piece| !piece.is_empty());
    pieces.collect::<Vec<_>>().join("; ").parse().ok()
}

pub(crate) fn is_text(media: &Mime) -> bool {
    let syntax = media.suffix().unwrap_or_else(|| media.subtype());
    media.type_() == mime::TEXT
        || Framing::of(media).is_some()
        || matches!(
            syntax.as_str(),
            "json" | "xml" | "yaml" | "x-yaml" | "toml" | "javascript" | "x-www-form-urlencoded"
        )
}

/// Returns true if `text` can be sent as a `Content-Type`.
pub(crate) fn is_media_type(text: &str) -> bool {
    text.len() <= 255
        && is_sendable(text)
        && text
            .parse::<Mime>()
            .is_ok_and(|media| !media.subtype().as_str().is_empty())
}

/// Decodes a body with the charset that its media type declares, or with UTF-8 by default.
pub(crate) fn decode(body: &[u8], media: Option<&Mime>) -> String {
    charset(media).decode(body).0.into_owned()
}

/// Like [`decode`], but avoids a copy if the body is UTF-8 and its buffer is not shared. This saves
/// memory, but takes longer.
pub(crate) fn decode_in_place(body: Bytes, media: Option<&Mime>) -> String {
    match charset(media).decode(&body).0 {
        Cow::Borrowed(text) if text.len() == body.len() => {
            String::from_utf8(body.into()).unwrap_or_default()
        }
        text => text.into_owned(),
    }
}

pub(crate) fn charset(media: Option<&Mime>) -> &'static Encoding {
    media
        .and_then(|media| Encoding::for_label(media.get_param(mime::CHARSET)?.as_str().as_bytes()))
        .unwrap_or(UTF_8)
}

/// Returns the media type without its `charset` parameter, for a body that has been decoded.
pub(crate) fn without_charset(media: &Mime) -> String {
    let others = media
        .params()
        .filter(|(name, _)| *name != mime::CHARSET)
        .map(|(name, value)| format!(";{name}={value}"));
    std::iter::once(media.essence_str().to_owned())
        .chain(others)
        .collect()
}

pub(crate) fn is_json(media: &Mime) -> bool {
    media.suffix().unwrap_or_else(|| media.subtype()) == mime::JSON
}

/// Returns true if `media` matches a type such as `text/plain` or `image/*`, ignoring parameters.
pub(crate) fn is_of_type(media: &Mime, wanted: &str) -> bool {
    wanted.parse::<Mime>().is_ok_and(|wanted| {
        wanted.essence_str() == media.essence_str()
            || (wanted.subtype() == mime::STAR && wanted.type_() == media.type_())
    })
}

/// Returns the encoding that the body is compressed with, if any.
pub(crate) fn content_encoding(message: &impl Message) -> Option<&str> {
    header_text(message, "content-encoding")
        .filter(|coding| !coding.is_empty() && !coding.eq_ignore_ascii_case("identity"))
}
