//! Corrects the schemas in which utoipa describes a type more narrowly than serde reads it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::schema::Schema;
use crate::schema::keywords::is_annotation;
use crate::schema::shape::Shapes;

/// What to do with the required fields of a flattened `Option`.
#[derive(Clone, Copy)]
pub(super) enum OptionalGroups {
    /// Accept all of them or none, because serde drops a group that is incomplete.
    AllOrNone,
    /// Make each of them optional, because a query or a form must be one flat list of keys.
    Flat,
}

/// Returns the schema that a reference stands for, and any other schema as it is.
pub(super) type Resolve<'a> = &'a dyn Fn(&Value) -> Option<Value>;

/// Corrects every schema within `value`.
pub(super) fn correct(value: &mut Value, resolve: Resolve<'_>, groups: OptionalGroups) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| correct(item, resolve, groups)),
        Value::Object(members) => {
            // utoipa writes a struct with flattened fields as `allOf`.
            if let Some(Value::Array(parts)) = members.get_mut("allOf")
                && parts.len() > 1
            {
                parts
                    .iter_mut()
                    .for_each(|part| correct_flattened(part, resolve, groups));
            }
            // A value may match several untagged variants, and serde then takes the first.
            if members.get("oneOf").is_some_and(Value::is_array)
                && !members.contains_key("discriminator")
                && let Some(variants) = members.remove("oneOf")
            {
                members.entry("anyOf").or_insert(variants);
            }
            // The keys of a JSON object are always strings, even in a map of numbers.
            if let Some(names) = members
                .get_mut("propertyNames")
                .filter(|names| names["type"] == "integer")
            {
                *names = json!({ "pattern": "^-?[0-9]+$" });
            }
            members
                .values_mut()
                .for_each(|member| correct(member, resolve, groups));
        }
        _ => {}
    }
}

fn correct_flattened(part: &mut Value, resolve: Resolve<'_>, groups: OptionalGroups) {
    let inner = inside_option(part);
    let Some(mut flattened) = resolve(inner.unwrap_or(part)) else {
        return;
    };
    // A named struct whose fields are all hidden has the schema of a free-form object too.
    let is_named_struct =
        inner.unwrap_or(part).get("$ref").is_some() && flattened["type"] == "object";
    if takes_any_keys(&flattened) && !is_named_struct {
        *part = json!({ "additionalProperties": true });
    } else if inner.is_some() {
        let is_plain_struct = flattened.get("properties").is_some();
        if is_plain_struct
            && (matches!(groups, OptionalGroups::Flat) || flattened.get("required").is_none())
        {
            flattened["required"] = json!([]);
            *part = flattened;
        } else {
            *part = json!({ "anyOf": [inner, { "type": "object" }] });
        }
    }
}

/// Returns the keys that must come with each key of a flattened `Option`, in a schema made with `AllOrNone`.
pub(super) fn companions(schema: &Schema) -> BTreeMap<String, Vec<String>> {
    let Some((shapes, root)) = Shapes::of_value(schema) else {
        return BTreeMap::new();
    };
    let variants = &shapes.get(root).objects;
    let is_needed_with = |key: Option<&String>, other: &String| {
        let mut with_key = variants
            .iter()
            .filter(|object| key.is_none_or(|key| object.fields.contains_key(key)));
        with_key.all(|object| object.fields.get(other).is_some_and(|field| field.required))
    };
    let mut found = BTreeMap::new();
    for object in variants {
        for key in object.fields.keys() {
            let needed = object.fields.keys().filter(|other| {
                *other != key && is_needed_with(Some(key), other) && !is_needed_with(None, other)
            });
            found
                .entry(key.clone())
                .or_insert_with(|| Vec::from_iter(needed.cloned()));
        }
    }
    found.retain(|_, needed| !needed.is_empty());
    found
}

/// Returns the schema of `T`, if `schema` is that of an `Option<T>`.
pub(super) fn inside_option(schema: &Value) -> Option<&Value> {
    match schema["oneOf"].as_array()?.as_slice() {
        [null, inner] | [inner, null] if null["type"] == "null" => Some(inner),
        _ => None,
    }
}

/// Returns true for the schema of a `Value`, and of an object that says nothing about its keys.
fn takes_any_keys(schema: &Value) -> bool {
    let mut keywords = schema.as_object().into_iter().flatten();
    keywords
        .all(|(keyword, value)| is_annotation(keyword) || (keyword == "type" && value == "object"))
}
