//! Merges `allOf` into one schema, where that preserves the meaning.

use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::keywords::{READ_ONLY_NAMES, is_annotation};

/// Merges each part of `allOf` into `schema`. Parts that conflict with `schema` stay under `allOf`.
pub(super) fn merge_all_of(schema: &mut Map<String, Value>) {
    let Some(Value::Array(parts)) = schema.remove("allOf") else {
        return;
    };
    let mut left = Vec::new();
    for part in parts {
        match part {
            Value::Object(part) if agrees(schema, &part) => absorb(schema, part),
            other => left.push(other),
        }
    }
    if !left.is_empty() {
        schema.insert("allOf".to_owned(), left.into());
    }
}

fn agrees(schema: &Map<String, Value>, part: &Map<String, Value>) -> bool {
    part.iter().all(|(keyword, value)| match keyword.as_str() {
        "allOf" => false,
        "properties" | "required" | READ_ONLY_NAMES => true,
        "enum" => schema.get(keyword).is_none_or(|own| is_subset(own, value)),
        _ => is_annotation(keyword) || schema.get(keyword).is_none_or(|own| own == value),
    })
}

fn is_subset(values: &Value, of: &Value) -> bool {
    values
        .as_array()
        .zip(of.as_array())
        .is_some_and(|(values, of)| values.iter().all(|value| of.contains(value)))
}

/// Adds the keywords of `part` to `schema`. Existing annotations win, because they are more
/// specific. The exception is an enum's description, which explains the values and is appended to
/// the field's description.
pub(super) fn absorb(schema: &mut Map<String, Value>, part: Map<String, Value>) {
    let explains_values = part.contains_key("enum");
    for (keyword, value) in part {
        let is_legend = explains_values && keyword == "description";
        let is_properties = keyword == "properties";
        let is_name_list = keyword == "required" || keyword == READ_ONLY_NAMES;
        match (schema.entry(keyword), value) {
            (Entry::Vacant(entry), value) => drop(entry.insert(value)),
            (Entry::Occupied(mut entry), Value::Object(more)) if is_properties => {
                if let Value::Object(own) = entry.get_mut() {
                    more.into_iter()
                        .for_each(|(name, property)| add_property(own, name, property));
                }
            }
            (Entry::Occupied(mut entry), Value::Array(mut more)) if is_name_list => {
                if let Value::Array(own) = entry.get_mut() {
                    more.retain(|name| !own.contains(name));
                    own.append(&mut more);
                }
            }
            (Entry::Occupied(mut entry), Value::String(legend)) if is_legend => {
                if let Value::String(own) = entry.get_mut()
                    && *own != legend
                {
                    *own = format!("{own}\n\n{legend}");
                }
            }
            _ => {}
        }
    }
}

fn add_property(properties: &mut Map<String, Value>, name: String, property: Value) {
    match properties.entry(name) {
        Entry::Vacant(entry) => drop(entry.insert(property)),
        Entry::Occupied(mut entry) => {
            let parts = vec![entry.get_mut().take(), property];
            let mut both = Map::from_iter([("allOf".to_owned(), parts.into())]);
            merge_all_of(&mut both);
            entry.insert(both.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn merged(mut schema: Value) -> Value {
        merge_all_of(schema.as_object_mut().unwrap());
        schema
    }

    #[test]
    fn properties_and_requirements_add_up() {
        let one =
            json!({ "properties": { "a": { "minimum": 1 } }, "required": ["a"], "title": "inner" });
        let other =
            json!({ "properties": { "a": { "maximum": 2 }, "b": {} }, "required": ["a", "b"] });
        assert_eq!(
            merged(json!({ "title": "outer", "allOf": [one, other] })),
            json!({ "title": "outer", "properties": { "a": { "minimum": 1, "maximum": 2 }, "b": {} }, "required": ["a", "b"] })
        );
    }

    #[test]
    fn a_part_that_disagrees_stays() {
        let schema = json!({ "minimum": 1, "allOf": [{ "minimum": 2 }] });
        assert_eq!(merged(schema.clone()), schema);
    }
}
