//! Queries and URL-encoded forms.

use super::value::{Given, scalar};
use crate::http::json::scan::{items, members, text};
use crate::http::template::MAX_TARGET_BYTES;
use crate::tool::{Argument, Style};

const MAX_DEPTH: usize = 16;

pub(super) fn encode<'a>(given: impl Iterator<Item = &'a Given<'a>>) -> Result<String, String> {
    let mut pairs = String::new();
    for given in given {
        let pushed = match given.argument.style {
            Style::Nested => {
                push_nested(&mut pairs, &encoded(&given.argument.wire), &given.json, &mut { MAX_TARGET_BYTES })
            }
            _ => push_pairs(&mut pairs, given.argument, &given.json),
        };
        pushed.map_err(|cause| given.invalid(&cause))?;
    }
    Ok(pairs)
}

fn push_pairs(target: &mut String, argument: &Argument, json: &str) -> Result<(), String> {
    let mut pairs = form_urlencoded::Serializer::for_suffix(target, 0);
    let (Style::List(separator), true) = (argument.style, json.starts_with('[')) else {
        pairs.extend_pairs(scalar(json)?.map(|text| (&argument.wire, text)));
        return Ok(());
    };
    // Each item repeats the key, which could multiply a request's size many times over.
    if items(json).count().saturating_mul(argument.wire.len() + 2) > MAX_TARGET_BYTES {
        return Err(too_many());
    }
    let texts = items(json).map(|item| scalar(item).ok().flatten()).collect::<Option<Vec<_>>>();
    let texts = texts.ok_or("must hold only strings, numbers or booleans")?;
    if separator.is_empty() {
        pairs.extend_pairs(texts.iter().map(|text| (&argument.wire, text)));
    } else if texts.iter().any(|text| text.contains(separator)) {
        return Err(format!("cannot have an item that contains `{separator}`, which separates the items"));
    } else if !texts.is_empty() {
        pairs.append_pair(&argument.wire, &texts.join(separator));
    }
    Ok(())
}

/// Appends a pair for each scalar in a value. Brackets stay as they are, which every parser of them takes.
/// `room` is how many bytes of keys may still be written.
fn push_nested(target: &mut String, key: &str, json: &str, room: &mut usize) -> Result<(), String> {
    *room = room.checked_sub(key.len() + 2).ok_or_else(too_many)?;
    match json.as_bytes().first() {
        Some(b'[' | b'{') if key.matches('[').count() == MAX_DEPTH => {
            Err(format!("is nested more than {MAX_DEPTH} deep"))
        }
        Some(b'[') => items(json).enumerate().try_for_each(|(index, item)| match item {
            "null" => Err("cannot have null in an array".to_owned()),
            _ => push_nested(target, &format!("{key}[{index}]"), item, room),
        }),
        Some(b'{') => members(json).try_for_each(|(name, value)| {
            let name = text(name).filter(|name| !name.is_empty() && !name.contains(['[', ']']));
            let name = name.ok_or("cannot have a key that is empty or has a bracket")?;
            push_nested(target, &format!("{key}[{}]", encoded(&name)), value, room)
        }),
        _ => {
            if let Some(value) = scalar(json)? {
                target.extend([if target.is_empty() { "" } else { "&" }, key, "=", &encoded(&value)]);
            }
            Ok(())
        }
    }
}

fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn too_many() -> String {
    format!("has too many items: their keys come to more than {MAX_TARGET_BYTES} bytes")
}
