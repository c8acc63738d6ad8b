//! Encodes `multipart/form-data` bodies (RFC 7578).

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};

use super::file::DecodedFile;
use super::nested::{Leaves, is_flat_list, own_members};
use super::value::{ArgumentValue, joined, scalar};
use crate::http::media::{JSON, is_json, parse_media_type};
use crate::json::scan::items;
use crate::tool::{AgentMessage, Cause};
use crate::tool::{Argument, Bindings, Plan, Style};

/// The maximum number of items in one field. Each item becomes a part with its own headers, which
/// could multiply a request's size many times over.
const MAX_ITEMS: usize = 1000;

/// Returns the encoded body and its boundary.
pub(super) fn encode<'a>(
    plan: &Plan,
    bound: &Bindings,
    fields: impl Iterator<Item = &'a ArgumentValue<'a>> + Clone,
) -> Result<(Vec<u8>, String), AgentMessage> {
    // `RandomState` has random keys, so a caller cannot craft content that contains the boundary.
    let boundary = format!(
        "webmcp-{:016x}{:016x}",
        RandomState::new().hash_one(0),
        RandomState::new().hash_one(1)
    );
    let is_file = |field: &&ArgumentValue<'_>| field.argument.style == Style::File;
    let mut body = Vec::new();
    // A handler that streams a file often needs the other fields first.
    for field in fields
        .clone()
        .filter(|field| !is_file(field))
        .chain(fields.filter(is_file))
    {
        for MultipartPart {
            name,
            head,
            content,
        } in parts(plan, bound, field).map_err(|cause| field.invalid(cause))?
        {
            let start = format!(
                "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"{head}\r\n\r\n"
            );
            [start.as_bytes(), &content, b"\r\n"]
                .into_iter()
                .for_each(|piece| body.extend_from_slice(piece));
        }
    }
    body.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
    Ok((body, boundary))
}

struct MultipartPart<'a> {
    name: String,
    /// The header text that follows the name, such as a file name and a content type.
    head: String,
    content: Cow<'a, [u8]>,
}

fn parts<'a>(
    plan: &Plan,
    bound: &Bindings,
    ArgumentValue { argument, json }: &'a ArgumentValue<'_>,
) -> Result<Vec<MultipartPart<'a>>, Cause> {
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

fn leaf_parts(leaves: Leaves<'_>) -> Vec<MultipartPart<'static>> {
    leaves
        .found
        .into_iter()
        .map(|(name, text)| text_part(name, &text, None))
        .collect()
}

fn part<'a>(argument: &Argument, json: &'a str) -> Result<MultipartPart<'a>, Cause> {
    let name = escaped(&argument.wire);
    let declared = argument.media_type.as_deref();
    if argument.style == Style::File {
        let file = DecodedFile::read(json)?;
        let media_type = file
            .media_type
            .as_deref()
            .or(declared)
            .unwrap_or("application/octet-stream");
        let filename = file.name.as_deref().map_or_else(|| name.clone(), escaped);
        let head = format!("; filename=\"{filename}\"\r\nContent-Type: {media_type}");
        return Ok(MultipartPart {
            name,
            head,
            content: file.content.into(),
        });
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

fn text_part(name: String, text: &str, media_type: Option<&str>) -> MultipartPart<'static> {
    MultipartPart {
        name,
        head: media_type
            .map(|media_type| format!("\r\nContent-Type: {media_type}"))
            .unwrap_or_default(),
        content: text.as_bytes().to_vec().into(),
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
