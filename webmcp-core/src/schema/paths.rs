//! Finds and removes the properties of a schema by paths such as `items.owner.name`.

use std::collections::{BTreeMap, VecDeque};

use serde_json::Value;

use super::keywords::{each_child, each_child_mut};
use super::portable::loosen;
use super::resolve;
use crate::json::path::{FieldPath, PathCursor};

/// Returns true if a path leads to a property that the schema declares.
pub(crate) fn has_path(schema: &Value, path: &FieldPath) -> bool {
    leads_to_property(schema, PathCursor::from_top([path]), schema)
}

/// Returns true if a path leads to a property when it starts at any depth of the schema.
pub(crate) fn has_path_within(schema: &Value, path: &FieldPath) -> bool {
    let mut pending = vec![schema];
    while let Some(part) = pending.pop() {
        if part["properties"].is_object()
            && leads_to_property(schema, PathCursor::from_top([path]), part)
        {
            return true;
        }
        each_child(part, true, |child| pending.push(child));
    }
    false
}

fn leads_to_property(schema: &Value, cursor: PathCursor<'_>, start: &Value) -> bool {
    let (mut pending, mut seen) = (vec![(start, cursor)], Vec::new());
    while let Some((part, cursor)) = pending.pop() {
        if cursor.is_at_end() {
            return true;
        }
        if let Some(reference) = part["$ref"].as_str()
            && !seen.contains(&(reference, cursor.clone()))
        {
            seen.push((reference, cursor.clone()));
            pending.extend(resolve(schema, reference).map(|target| (target, cursor.clone())));
        }
        let fields = part["properties"].as_object().into_iter().flatten();
        let fields = fields.map(|(name, field)| (field, cursor.enter(name)));
        pending.extend(fields.filter(|(_, inner)| inner.is_on_a_path()));
        pending.extend(variants_and_items(part).map(|inner| (inner, cursor.clone())));
    }
    false
}

/// Returns the paths of a schema's innermost properties, sorted. If they are more than `most`, some
/// paths stop at an outer property.
pub(crate) fn field_paths(schema: &Value, most: usize) -> Vec<FieldPath> {
    let mut paths = Vec::new();
    let mut pending = VecDeque::from([(String::new(), schema, Vec::new())]);
    while let Some((path, part, mut followed)) = pending.pop_front() {
        let fields = direct_fields(schema, part, &mut followed);
        let has_room = paths.len() + pending.len() + fields.len() <= most;
        if !path.is_empty() && (fields.is_empty() || !has_room) {
            paths.push(path);
            continue;
        }
        let dot = if path.is_empty() { "" } else { "." };
        for (name, field) in fields {
            pending.push_back((format!("{path}{dot}{name}"), field, followed.clone()));
        }
    }
    paths.sort();
    paths.into_iter().map(FieldPath::new).collect()
}

/// Returns the properties of `part`, of its variants and of its items. A reference that is already
/// in `followed` is skipped, so that a recursive type ends.
fn direct_fields<'a>(
    schema: &'a Value,
    part: &'a Value,
    followed: &mut Vec<&'a str>,
) -> BTreeMap<&'a str, &'a Value> {
    let (mut fields, mut pending) = (BTreeMap::new(), vec![part]);
    while let Some(part) = pending.pop() {
        if let Some(reference) = part["$ref"].as_str().filter(|to| !followed.contains(to)) {
            followed.push(reference);
            pending.extend(resolve(schema, reference));
        }
        let own = part["properties"].as_object().into_iter().flatten();
        fields.extend(own.map(|(name, field)| (name.as_str(), field)));
        pending.extend(variants_and_items(part));
    }
    fields
}

/// Returns the subschemas that a path enters without taking a step.
fn variants_and_items(schema: &Value) -> impl Iterator<Item = &Value> {
    let lists = ["allOf", "anyOf", "oneOf", "prefixItems"]
        .into_iter()
        .filter_map(|keyword| schema[keyword].as_array());
    lists.flatten().chain(schema.get("items"))
}

/// Removes the optional properties that the cursor's paths name from an input schema.
pub(crate) fn remove_optional(schema: &mut Value, hidden: &PathCursor<'_>) {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    if let Some(Value::Object(fields)) = schema.get_mut("properties") {
        fields.retain(|name, field| {
            let inner = hidden.enter(name);
            remove_optional(field, &inner);
            !inner.is_at_end() || required.iter().any(|other| other == name)
        });
    }
    each_child_mut(schema, |keyword, child| match keyword {
        "properties" => {}
        "allOf" | "anyOf" | "oneOf" | "items" | "prefixItems" => remove_optional(child, hidden),
        _ => remove_optional(child, &hidden.restart()),
    });
}

/// Relaxes a schema so that it accepts values that have lost fields, items or the ends of strings.
pub(crate) fn relax(schema: &mut Value) {
    each_child_mut(schema, |_, child| relax(child));
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    ["oneOf", "not", "if"]
        .into_iter()
        .for_each(|keyword| loosen(keywords, keyword));
    // Removing an item from a tuple shifts the positions of the items after it.
    if keywords.remove("prefixItems").is_some() {
        keywords.insert("items".to_owned(), serde_json::json!({}));
    }
    let lower_bounds = [
        "required",
        "dependentRequired",
        "dependentSchemas",
        "minProperties",
        "minItems",
        "uniqueItems",
        "contains",
        "minContains",
        "minLength",
        "pattern",
    ];
    keywords.retain(|keyword, _| !lower_bounds.contains(&keyword.as_str()));
}

/// Removes the properties that `never` names and, if `only` has paths, the properties that it does
/// not name.
///
/// A definition may be used in many places, so only the `never` paths that start inside the
/// definition apply to it.
pub(crate) fn narrow(schema: &mut Value, only: &PathCursor<'_>, never: &PathCursor<'_>) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    let everything = PathCursor::default();
    for (keyword, value) in keywords {
        match (&**keyword, value) {
            ("properties", Value::Object(fields)) => fields.retain(|name, field| {
                let (shown, hidden) = (only.enter(name), never.enter(name));
                narrow(
                    field,
                    if shown.is_at_end() {
                        &everything
                    } else {
                        &shown
                    },
                    &hidden,
                );
                !hidden.is_at_end() && (!only.is_on_a_path() || shown.is_on_a_path())
            }),
            ("allOf" | "anyOf", Value::Array(parts)) => {
                parts.iter_mut().for_each(|part| narrow(part, only, never));
            }
            ("items", items) => narrow(items, only, never),
            ("additionalProperties", rest) => narrow(rest, &everything, &never.restart()),
            ("$defs", Value::Object(defs)) => defs
                .values_mut()
                .for_each(|def| narrow(def, &everything, &never.restart())),
            _ => {}
        }
    }
}
