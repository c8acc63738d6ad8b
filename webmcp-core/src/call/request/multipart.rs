//! `multipart/form-data` (RFC 7578).

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};

use super::file::File;
use super::value::{Given, scalar};
use crate::http::json::scan::items;
use crate::tool::Style;

/// Each part has a head of its own, which could multiply a request's size many times over.
const MAX_ITEMS: usize = 1000;

/// The body and its boundary.
pub(super) fn encode<'a>(fields: impl Iterator<Item = &'a Given<'a>> + Clone) -> Result<(Vec<u8>, String), String> {
    // These are keyed at random, so no content can be made to hold the boundary.
    let boundary = format!("webmcp-{:016x}{:016x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1));
    let is_file = |field: &&Given<'_>| field.argument.style == Style::File;
    let mut body = Vec::new();
    // A handler that streams a file often needs the other fields first.
    for field in fields.clone().filter(|field| !is_file(field)).chain(fields.filter(is_file)) {
        let values: Vec<_> = if field.json.starts_with('[') {
            items(&field.json).take(MAX_ITEMS + 1).collect()
        } else {
            vec![&field.json]
        };
        if values.len() > MAX_ITEMS {
            return Err(field.invalid(&format!("has more than {MAX_ITEMS} items")));
        }
        for json in values {
            let (head, content) =
                part(&field.argument.wire, json, is_file(&field)).map_err(|cause| field.invalid(&cause))?;
            let start = format!(
                "--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"{head}\r\n\r\n",
                escaped(&field.argument.wire)
            );
            [start.as_bytes(), &content, b"\r\n"].into_iter().for_each(|piece| body.extend_from_slice(piece));
        }
    }
    body.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
    Ok((body, boundary))
}

/// What follows a part's name in its head, and its content.
fn part<'a>(name: &str, json: &'a str, is_file: bool) -> Result<(String, Cow<'a, [u8]>), String> {
    if is_file {
        let file = File::read(json)?;
        let media_type = file.media_type.as_deref().unwrap_or("application/octet-stream");
        let head =
            format!("; filename=\"{}\"\r\nContent-Type: {media_type}", escaped(file.name.as_deref().unwrap_or(name)));
        return Ok((head, file.content.into()));
    }
    if json.starts_with(['{', '[']) {
        return Ok(("\r\nContent-Type: application/json".to_owned(), json.as_bytes().into()));
    }
    Ok((String::new(), scalar(json)?.ok_or("cannot hold null")?.into_owned().into_bytes().into()))
}

/// Escapes what could end a quoted name or its line, as browsers do, and what parsers take for an escape.
fn escaped(name: &str) -> String {
    let is_special = |mark: char| mark.is_ascii_control() || matches!(mark, '"' | '\\');
    name.chars().map(|mark| if is_special(mark) { format!("%{:02X}", mark as u8) } else { mark.to_string() }).collect()
}
