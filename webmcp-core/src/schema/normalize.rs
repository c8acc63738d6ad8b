//! Rewrites schemas from schemars and OpenAPI as plain JSON Schema 2020-12 with the same meaning.

use serde_json::{Value, json};

use super::Direction;
use super::inspect::is_scalar;
use super::keywords::{Keywords, READ_ONLY_NAMES, describe, each_child_mut, is_annotation};
use super::merge::{absorb, merge_all_of};
use super::portable::loosen;

/// Normalizes a schema in place. Returns true if the schema may now accept more values.
pub(super) fn normalize(schema: &mut Value, direction: Direction) -> bool {
    // Some hosts reject boolean schemas.
    if let Value::Bool(anything) = *schema {
        *schema = if anything {
            json!({})
        } else {
            json!({ "not": {} })
        };
    }
    if let Some(keywords) = schema.as_object_mut() {
        close_tuple(keywords);
    }
    let mut widened = Vec::new();
    each_child_mut(schema, |keyword, child| {
        let is_switch = child.is_boolean()
            && matches!(keyword, "additionalProperties" | "unevaluatedProperties");
        if !is_switch && normalize(child, direction) {
            widened.push(keyword.to_owned());
        }
    });
    let Some(keywords) = schema.as_object_mut() else {
        return false;
    };
    widened.iter().for_each(|keyword| loosen(keywords, keyword));
    let is_wider = !widened.is_empty() || types_may_be_narrowed(keywords);
    let nullable = keywords.remove("nullable") == Some(Value::Bool(true));
    drop_foreign_keywords(keywords);
    modernise_bounds(keywords);
    merge_all_of(keywords);
    drop_one_way_properties(keywords, direction);
    fold_unit_variants(keywords);
    type_tuple_items(keywords);
    reveal_type(keywords);
    split_types(keywords, nullable);
    is_wider
}

fn drop_foreign_keywords(schema: &mut Keywords) {
    if let Some(example) = schema.remove("example") {
        schema.entry("examples").or_insert_with(|| json!([example]));
    }
    schema.retain(|keyword, value| match keyword.as_str() {
        "$schema" | "$id" | "$anchor" | "$comment" | "discriminator" | "xml" | "externalDocs" => {
            false
        }
        "format" => value.as_str().is_some_and(|format| !is_width(format)),
        "required" | "examples" => value.is_array(),
        other => !other.starts_with("x-"),
    });
}

/// Returns true if a format, such as `uint64`, only says how a number is stored.
fn is_width(format: &str) -> bool {
    matches!(
        format.trim_end_matches(|c: char| c.is_ascii_digit()),
        "int" | "uint" | "float" | "double"
    )
}

/// Converts exclusive bounds from OpenAPI 3.0, which writes them as a flag next to the inclusive
/// bound.
fn modernise_bounds(schema: &mut Keywords) {
    for (exclusive, inclusive) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        if let Some(&Value::Bool(flag)) = schema.get(exclusive) {
            schema.remove(exclusive);
            if flag && let Some(bound) = schema.remove(inclusive) {
                schema.insert(exclusive.to_owned(), bound);
            }
        }
    }
}

fn drop_one_way_properties(schema: &mut Keywords, direction: Direction) {
    let flag = match direction {
        Direction::Input => "readOnly",
        Direction::Output => "writeOnly",
    };
    let Some(Value::Object(properties)) = schema.get_mut("properties") else {
        return;
    };
    let mut dropped = Vec::new();
    properties.retain(|name, property| {
        let one_way = property[flag] == true;
        if one_way {
            dropped.push(Value::from(name.as_str()));
        }
        !one_way
    });
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| !dropped.contains(name));
    }
    if direction == Direction::Input && !dropped.is_empty() {
        absorb(
            schema,
            Keywords::from_iter([(READ_ONLY_NAMES.to_owned(), dropped.into())]),
        );
    }
}

/// Converts a union of constants to one `enum`. schemars writes such a union for an enum with
/// documented unit variants.
fn fold_unit_variants(schema: &mut Keywords) {
    let Some(Value::Array(variants)) = schema.get("oneOf") else {
        return;
    };
    let Some(kind @ ("string" | "integer")) =
        variants.first().and_then(|first| first["type"].as_str())
    else {
        return;
    };
    let (kind, mut values, mut notes) = (Value::from(kind), Vec::new(), Vec::new());
    for variant in variants {
        let own = match (variant.get("const"), &variant["enum"]) {
            _ if variant["type"] != kind => return,
            (Some(value), _) => std::slice::from_ref(value),
            (None, Value::Array(values)) => values,
            _ => return,
        };
        if let ([value], Some(text)) = (own, variant["description"].as_str()) {
            let value = value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
            notes.push(format!("- `{value}`: {text}"));
        }
        values.extend_from_slice(own);
    }
    schema.remove("oneOf");
    schema.insert("type".to_owned(), kind);
    schema.insert("enum".to_owned(), values.into());
    describe(schema, &notes);
}

/// Expresses "no further items" in a tuple with `maxItems`, which leaves `items` free for a schema.
fn close_tuple(schema: &mut Keywords) {
    // Before 2020-12 a tuple was an array under `items`, and aide still writes that.
    if let Some(Value::Array(members)) = schema.get_mut("items") {
        let members = std::mem::take(members);
        schema.insert("prefixItems".to_owned(), members.into());
        schema.remove("items");
        if let Some(rest) = schema.remove("additionalItems") {
            schema.insert("items".to_owned(), rest);
        }
    }
    if let (Some(Value::Array(prefix)), Some(Value::Bool(false))) =
        (schema.get("prefixItems"), schema.get("items"))
    {
        schema.insert("maxItems".to_owned(), prefix.len().into());
        schema.remove("items");
    }
}

/// Adds `items` to a tuple, because some hosts reject an array without `items`.
fn type_tuple_items(schema: &mut Keywords) {
    let (Some(Value::Array(prefix)), None) = (schema.get("prefixItems"), schema.get("items"))
    else {
        return;
    };
    let closed = schema
        .get("maxItems")
        .is_some_and(|max| *max == prefix.len());
    let mut kinds = prefix.clone();
    kinds.dedup();
    let items = match kinds.as_slice() {
        // Repeating anything but scalars would double the size at each level of nesting.
        _ if !closed || !kinds.iter().all(is_scalar) => json!({}),
        [] => json!({}),
        [only] => only.clone(),
        _ => json!({ "anyOf": kinds }),
    };
    schema.insert("items".to_owned(), items);
}

fn reveal_type(schema: &mut Keywords) {
    if schema.contains_key("type") {
        return;
    }
    let branches = schema
        .get("oneOf")
        .or_else(|| schema.get("anyOf"))
        .and_then(Value::as_array);
    let implied = match branches.map(Vec::as_slice) {
        Some([first, rest @ ..]) => first
            .get("type")
            .filter(|kind| rest.iter().all(|other| other["type"] == **kind))
            .cloned(),
        _ => schema.contains_key("properties").then(|| "object".into()),
    };
    if let Some(kind) = implied {
        schema.insert("type".to_owned(), kind);
    }
}

/// Returns true if `type` is a list and another keyword may reject one of the listed types. An
/// author who lists null intends to allow it, so [`split_types`] allows null regardless.
fn types_may_be_narrowed(schema: &Keywords) -> bool {
    let narrows = |(keyword, value): (&String, &Value)| match keyword.as_str() {
        "enum" => value
            .as_array()
            .is_some_and(|values| !values.contains(&Value::Null)),
        other => matches!(other, "allOf" | "anyOf" | "oneOf" | "not" | "if" | "const"),
    };
    schema.get("type").is_some_and(Value::is_array) && schema.iter().any(narrows)
}

/// Writes a list of types, or OpenAPI 3.0's `nullable`, as `anyOf`.
fn split_types(schema: &mut Keywords, mut nullable: bool) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        let mut types = std::mem::take(types);
        if types.len() > 1 && types.contains(&"null".into()) {
            nullable = true;
            types.retain(|kind| kind != "null");
        }
        schema.remove("type");
        if let [only] = types.as_slice() {
            schema.insert("type".to_owned(), only.clone());
        } else if !types.is_empty() {
            let branches = types
                .into_iter()
                .map(|kind| json!({ "type": kind }))
                .collect();
            schema.entry("anyOf").or_insert(Value::Array(branches));
        }
    }
    if !nullable || schema.keys().all(|keyword| is_annotation(keyword)) {
        return;
    }
    let (annotations, mut rules): (Keywords, Keywords) = std::mem::take(schema)
        .into_iter()
        .partition(|(keyword, _)| is_annotation(keyword));
    if let Some(Value::Array(values)) = rules.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    *schema = annotations;
    schema.insert(
        "anyOf".to_owned(),
        vec![rules.into(), json!({ "type": "null" })].into(),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(mut schema: Value, expected: Value) {
        normalize(&mut schema, Direction::Input);
        assert_eq!(schema, expected);
    }

    #[test]
    fn booleans_become_objects_except_as_switches() {
        check(
            json!({ "properties": { "a": true, "b": false }, "additionalProperties": false }),
            json!({ "type": "object", "properties": { "a": {}, "b": { "not": {} } }, "additionalProperties": false }),
        );
    }

    #[test]
    fn openapi_3_0_is_respelt() {
        check(
            json!({ "type": "integer", "nullable": true, "minimum": 1, "exclusiveMinimum": true, "example": 2, "x-a": 1 }),
            json!({ "examples": [2], "anyOf": [{ "type": "integer", "exclusiveMinimum": 1 }, { "type": "null" }] }),
        );
    }

    #[test]
    fn a_listed_null_is_taken_at_its_word_and_then_rules_nothing_out() {
        let word = json!({ "type": ["string", "null"], "enum": ["a"] });
        check(
            word.clone(),
            json!({ "anyOf": [{ "type": "string", "enum": ["a"] }, { "type": "null" }] }),
        );
        check(json!({ "if": word, "then": false }), json!({}));
    }

    #[test]
    fn a_property_that_goes_the_other_way_is_dropped() {
        let schema = json!({ "properties": { "id": { "readOnly": true }, "key": { "writeOnly": true } }, "required": ["id", "key"] });
        for (direction, kept) in [(Direction::Input, "key"), (Direction::Output, "id")] {
            let mut schema = schema.clone();
            normalize(&mut schema, direction);
            assert_eq!(
                (
                    schema["properties"].as_object().unwrap().len(),
                    &schema["required"]
                ),
                (1, &json!([kept]))
            );
        }
    }

    #[test]
    fn unit_variants_become_one_enum_with_a_legend() {
        check(
            json!({ "oneOf": [{ "type": "string", "const": "a", "description": "First." }, { "type": "string", "enum": ["b", "c"] }] }),
            json!({ "type": "string", "enum": ["a", "b", "c"], "description": "- `a`: First." }),
        );
    }

    #[test]
    fn an_old_tuple_gets_a_length_and_items() {
        let text = json!({ "type": "string" });
        check(
            json!({ "type": "array", "items": [text, text], "additionalItems": false }),
            json!({ "type": "array", "prefixItems": [text, text], "maxItems": 2, "items": text }),
        );
    }

    #[test]
    fn data_is_never_taken_for_a_schema() {
        let schema = json!({ "type": "object", "default": { "nullable": true }, "properties": { "nullable": {}, "x-a": {} } });
        check(schema.clone(), schema);
    }
}
