//! Makes a schema smaller by describing less. The result accepts every value that the original did.

use std::collections::{BTreeMap, BinaryHeap};

use serde_json::{Value, json};

use super::keywords::{describe, each_child, each_child_mut};
use super::portable::loosen;
use crate::error::start_of;

/// A schema of at most this size is kept, because its outline would be no shorter.
const SMALL_BYTES: usize = 320;

pub(super) fn size(schema: &Value) -> usize {
    crate::json::to_raw(schema).get().len()
}

/// Repeatedly removes the deepest level of the largest argument or definition, until the schema has
/// at most `max` bytes or only outlines are left. Returns the places that were truncated.
pub(super) fn cut(schema: &mut Value, max: usize) -> Vec<String> {
    let mut total = size(schema);
    let mut largest = BinaryHeap::new();
    for section in ["properties", "$defs"] {
        let members = schema[section].as_object().into_iter().flatten();
        largest.extend(
            members.map(|(name, member)| (size(member), section, name.clone(), height(member))),
        );
    }
    let mut cuts = BTreeMap::new();
    while total > max
        && let Some((before, section, name, levels)) = largest.pop()
    {
        let Some(levels) = levels.checked_sub(1) else {
            continue;
        };
        let member = &mut schema[section][&name];
        if prune(member, levels) {
            cuts.insert(
                if section == "$defs" {
                    format!("$defs/{name}")
                } else {
                    name.clone()
                },
                levels,
            );
        }
        let after = size(member);
        total = total - before + after;
        largest.push((after, section, name, levels));
    }
    cuts.into_iter()
        .map(|(name, levels)| {
            if levels == 0 {
                name
            } else {
                format!("{name} at depth {levels}")
            }
        })
        .collect()
}

fn height(schema: &Value) -> usize {
    let mut below = 0;
    each_child(schema, false, |child| below = below.max(height(child)));
    below + 1
}

/// Replaces the large subschemas at depth `levels` with outlines. Returns true if any was replaced.
fn prune(schema: &mut Value, levels: usize) -> bool {
    if levels == 0 {
        let is_large = size(schema) > SMALL_BYTES;
        if is_large {
            *schema = outline(schema);
        }
        return is_large;
    }
    let mut widened = Vec::new();
    each_child_mut(schema, |keyword, child| {
        widened.extend(prune(child, levels - 1).then(|| keyword.to_owned()));
    });
    if let Some(keywords) = schema.as_object_mut() {
        widened.iter().for_each(|keyword| loosen(keywords, keyword));
    }
    !widened.is_empty()
}

/// Returns a summary of a schema that has only its type and the start of its description.
pub(super) fn outline(schema: &Value) -> Value {
    let mut outline = serde_json::Map::new();
    outline.extend(
        schema
            .get("type")
            .map(|kind| ("type".to_owned(), kind.clone())),
    );
    outline.extend((schema["type"] == "array").then(|| ("items".to_owned(), json!({}))));
    outline.extend(
        schema["description"]
            .as_str()
            .map(|text| ("description".to_owned(), start_of(text, 160).into())),
    );
    describe(&mut outline, &["Details left out.".to_owned()]);
    outline.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_largest_argument_loses_its_depths_and_a_union_round_them_is_opened() {
        let long = json!({ "type": "string", "enum": (0..500).map(|n| n.to_string()).collect::<Vec<_>>() });
        let medium = json!({ "type": "string", "description": "a".repeat(400) });
        let mut schema =
            json!({ "properties": { "a": { "oneOf": [long, { "type": "null" }] }, "b": medium } });
        assert_eq!(cut(&mut schema, 1000), ["a at depth 1"]);
        let outlined =
            json!([{ "type": "string", "description": "Details left out." }, { "type": "null" }]);
        assert_eq!(
            schema,
            json!({ "properties": { "a": { "anyOf": outlined }, "b": medium } })
        );
    }
}
