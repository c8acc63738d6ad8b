//! Finding things in a document.

use std::collections::HashSet;

use serde_json::Value;

use crate::schema::resolve;

/// Follows a path item, a parameter or a body to where it is defined.
pub(super) fn follow<'a>(document: &'a Value, mut value: &'a Value) -> Result<&'a Value, String> {
    let mut seen = HashSet::new();
    while let Some(reference) = value["$ref"].as_str() {
        if !seen.insert(reference) {
            return Err(format!("the reference `{reference}` leads back to itself; define its target"));
        }
        value = resolve(document, reference)?;
    }
    Ok(value)
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
