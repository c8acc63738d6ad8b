//! Queries and URL-encoded forms.

use super::value::{Given, scalar};
use crate::http::json::scan::items;
use crate::http::template::MAX_TARGET_BYTES;
use crate::tool::Argument;

pub(super) fn encode<'a>(given: impl Iterator<Item = &'a Given<'a>>) -> Result<String, String> {
    let mut pairs = String::new();
    for given in given {
        push_pairs(&mut pairs, given.argument, &given.json).map_err(|cause| given.invalid(&cause))?;
    }
    Ok(pairs)
}

fn push_pairs(target: &mut String, argument: &Argument, json: &str) -> Result<(), String> {
    let mut pairs = form_urlencoded::Serializer::for_suffix(target, 0);
    let (Some(separator), true) = (argument.list, json.starts_with('[')) else {
        pairs.extend_pairs(scalar(json)?.map(|text| (&argument.wire, text)));
        return Ok(());
    };
    // Each item repeats the key, which could multiply a request's size many times over.
    if items(json).count().saturating_mul(argument.wire.len() + 2) > MAX_TARGET_BYTES {
        return Err(format!("has too many items: with its key they come to more than {MAX_TARGET_BYTES} bytes"));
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
