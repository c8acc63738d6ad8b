//! Encodes `multipart/form-data` bodies (RFC 7578).

use std::hash::{BuildHasher, RandomState};

use super::file::{DecodedFile, FileLabel, Gap};
use super::nested::{Leaves, is_flat_list, own_members};
use super::value::{ArgumentValue, joined, scalar};
use crate::http::media::{JSON, is_json, parse_media_type};
use crate::json::scan::items;
use crate::tool::{AgentMessage, Cause};
use crate::tool::{Argument, Bindings, Plan, Style};

/// The maximum number of items in one field. Each item becomes a part with its own headers, which
/// could multiply a request's size many times over.
const MAX_ITEMS: usize = 1000;

/// Returns the encoded body, its boundary, and the gap for a file that is still to come.
pub(super) fn encode<'a>(
    plan: &Plan,
    bound: &Bindings,
    fields: impl Iterator<Item = &'a ArgumentValue<'a>> + Clone,
) -> Result<(Vec<u8>, String, Option<Gap>), AgentMessage> {
    // `RandomState` has random keys, so a caller cannot craft content that contains the boundary.
    let boundary = format!(
        "webmcp-{:016x}{:016x}",
        RandomState::new().hash_one(0),
        RandomState::new().hash_one(1)
    );
    let is_file = |field: &&ArgumentValue<'_>| field.argument.style == Style::File;
    let (mut body, mut gap) = (Vec::new(), None);
    // A handler that streams a file often needs the other fields first.
    for field in fields
        .clone()
        .filter(|field| !is_file(field))
        .chain(fields.filter(is_file))
    {
        for MultipartPart { name, content } in
            parts(plan, bound, field).map_err(|cause| field.invalid(cause))?
        {
            body.extend_from_slice(
                format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"")
                    .as_bytes(),
            );
            match content {
                Content::Given { head, bytes } => {
                    body.extend_from_slice(head.as_bytes());
                    body.extend_from_slice(&bytes);
                }
                Content::ToCome(_) if gap.is_some() => {
                    return Err(field.invalid(
                        "asks for a second upload, but a call can have only one. Make a call for each file, or send the others \
                         as `text` or `base64`",
                    ));
                }
                Content::ToCome(label) => {
                    gap = Some(Gap {
                        position: body.len(),
                        argument: field.argument.clone(),
                        label,
                    });
                }
            }
            body.extend_from_slice(b"\r\n");
        }
    }
    body.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
    Ok((body, boundary, gap))
}

struct MultipartPart {
    name: String,
    content: Content,
}

enum Content {
    /// `head` is the header text that follows the part's name, with the empty line that ends it.
    Given {
        head: String,
        bytes: Vec<u8>,
    },
    ToCome(FileLabel),
}

/// Returns the header text that follows the name of a file's part.
pub(super) fn file_head(argument: &Argument, label: &FileLabel) -> String {
    let media_type = label.media_type.as_ref().or(argument.media_type.as_ref());
    let media_type = media_type.map_or("application/octet-stream", String::as_str);
    let filename = escaped(label.name.as_ref().unwrap_or(&argument.wire));
    format!("; filename=\"{filename}\"\r\nContent-Type: {media_type}\r\n\r\n")
}

fn parts(
    plan: &Plan,
    bound: &Bindings,
    ArgumentValue { argument, json }: &ArgumentValue<'_>,
) -> Result<Vec<MultipartPart>, Cause> {
    match (argument.style, json.as_bytes().first()) {
        (Style::Nested, _) => {
            let mut leaves = Leaves::new(escaped);
            leaves.add(&argument.wire, json)?;
            return Ok(leaf_parts(leaves));
        }
        (Style::Members(""), Some(b'{')) => {
            let mut leaves = Leaves::new(escaped);
            for (name, value) in own_members(plan, bound, argument, json)? {
                if is_flat_list(value) {
                    items(value).try_for_each(|item| leaves.add(&name, item))?;
                } else {
                    leaves.add(&name, value)?;
                }
            }
            return Ok(leaf_parts(leaves));
        }
        (Style::List(separator), Some(b'[')) | (Style::Members(separator), Some(b'{'))
            if !separator.is_empty() =>
        {
            let text = joined(json, separator)?;
            return Ok(Vec::from_iter(
                text.map(|text| text_part(escaped(&argument.wire), &text, None)),
            ));
        }
        _ => {}
    }
    let repeats = json.starts_with('[') && argument.style != Style::Json;
    let values: Vec<_> = if repeats {
        items(json).take(MAX_ITEMS + 1).collect()
    } else {
        vec![json]
    };
    if values.len() > MAX_ITEMS {
        return Err(format!("has more than {MAX_ITEMS} items").into());
    }
    values
        .into_iter()
        .map(|json| part(argument, json))
        .collect()
}

fn leaf_parts(leaves: Leaves<'_>) -> Vec<MultipartPart> {
    leaves
        .found
        .into_iter()
        .map(|(name, text)| text_part(name, &text, None))
        .collect()
}

fn part(argument: &Argument, json: &str) -> Result<MultipartPart, Cause> {
    let name = escaped(&argument.wire);
    let declared = argument.media_type.as_deref();
    if argument.style == Style::File {
        let DecodedFile { label, content } = DecodedFile::read(json)?;
        let content = match content {
            Some(bytes) => Content::Given {
                head: file_head(argument, &label),
                bytes,
            },
            None => Content::ToCome(label),
        };
        return Ok(MultipartPart { name, content });
    }
    if argument.style == Style::Json || json.starts_with(['{', '[']) {
        let declared = declared
            .filter(|declared| parse_media_type(declared).is_some_and(|media| is_json(&media)));
        return Ok(text_part(name, json, declared.or(Some(JSON))));
    }
    Ok(text_part(
        name,
        &scalar(json)?.ok_or("cannot hold null")?,
        declared,
    ))
}

fn text_part(name: String, text: &str, media_type: Option<&str>) -> MultipartPart {
    let type_line = media_type.map(|media_type| format!("\r\nContent-Type: {media_type}"));
    let (head, bytes) = (type_line.unwrap_or_default() + "\r\n\r\n", text.into());
    MultipartPart {
        name,
        content: Content::Given { head, bytes },
    }
}

/// Percent-encodes the characters that could end a quoted name or its line, as browsers do. Also
/// encodes the backslash, which parsers treat as an escape.
fn escaped(name: &str) -> String {
    let is_special = |mark: char| mark.is_ascii_control() || matches!(mark, '"' | '\\');
    name.chars()
        .map(|mark| {
            if is_special(mark) {
                format!("%{:02X}", mark as u8)
            } else {
                mark.to_string()
            }
        })
        .collect()
}
