//! Media types.

use mime::Mime;

use super::message::{Message, header_text};

pub(crate) const JSON: &str = "application/json";
pub(crate) const TEXT: &str = "text/plain; charset=utf-8";

/// The media type of a message. Nearly every one is plain JSON, which is not worth parsing.
pub(crate) fn media_type(message: &impl Message) -> Option<Mime> {
    match header_text(message, "content-type")? {
        JSON => Some(mime::APPLICATION_JSON),
        other => other.parse().ok(),
    }
}

pub(crate) fn is_text(media: &Mime) -> bool {
    let syntax = media.suffix().unwrap_or_else(|| media.subtype());
    media.type_() == mime::TEXT
        || matches!(
            syntax.as_str(),
            "json" | "xml" | "yaml" | "x-yaml" | "toml" | "javascript" | "x-ndjson" | "jsonl" | "x-www-form-urlencoded"
        )
}
