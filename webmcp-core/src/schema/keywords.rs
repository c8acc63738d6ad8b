//! Knows which keywords contain subschemas. Walking only these keywords ensures that a property
//! called `$ref` or `format`, or a default value that looks like a schema, is never mistaken for a
//! keyword.

use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(crate) type Keywords = Map<String, Value>;

/// An internal keyword that is never served. It lists the `readOnly` properties that were removed
/// from an input schema.
pub(crate) const READ_ONLY_NAMES: &str = "$readOnly";

pub(crate) enum KeywordContent {
    Schemas,
    NamedSchemas,
    Definitions,
    Data,
}

pub(crate) fn holds(keyword: &str) -> KeywordContent {
    match keyword {
        "items"
        | "prefixItems"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "allOf"
        | "anyOf"
        | "oneOf"
        | "not"
        | "if"
        | "then"
        | "else"
        | "contentSchema" => KeywordContent::Schemas,
        "properties" | "patternProperties" | "dependentSchemas" => KeywordContent::NamedSchemas,
        "$defs" | "definitions" => KeywordContent::Definitions,
        _ => KeywordContent::Data,
    }
}

/// Returns true if a keyword only describes a value and does not constrain it.
pub(crate) fn is_annotation(keyword: &str) -> bool {
    matches!(
        keyword,
        "title" | "description" | "default" | "examples" | "deprecated" | "readOnly" | "writeOnly"
    )
}

/// Returns whether `value` is valid for a keyword of JSON Schema 2020-12, or `None` if the keyword
/// is unknown.
pub(crate) fn is_valid(keyword: &str, value: &Value) -> Option<bool> {
    let is_type = |name: &Value| {
        matches!(
            name.as_str(),
            Some("null" | "boolean" | "integer" | "number" | "string" | "array" | "object")
        )
    };
    let all = |holds: &dyn Fn(&Value) -> bool| {
        value.as_array().is_some_and(|list| list.iter().all(holds))
    };
    let is_list = value.as_array().is_some_and(|list| !list.is_empty());
    Some(match (keyword, holds(keyword)) {
        ("additionalItems" | "definitions", _) => return None,
        ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "enum", _) => is_list,
        (_, KeywordContent::Schemas) => value.is_object() || value.is_boolean(),
        (_, KeywordContent::NamedSchemas | KeywordContent::Definitions)
        | ("dependentRequired", _) => value.is_object(),
        ("type", _) => is_type(value) || (is_list && all(&is_type)),
        ("required", _) => all(&Value::is_string),
        ("const" | "default", _) => true,
        ("examples", _) => value.is_array(),
        (
            "$ref" | "title" | "description" | "format" | "pattern" | "contentEncoding"
            | "contentMediaType",
            _,
        ) => value.is_string(),
        ("minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum", _) => value.is_number(),
        ("multipleOf", _) => value.as_f64().is_some_and(|step| step > 0.0),
        ("uniqueItems" | "deprecated" | "readOnly" | "writeOnly", _) => value.is_boolean(),
        _ => match keyword
            .strip_prefix("min")
            .or_else(|| keyword.strip_prefix("max"))?
        {
            "Length" | "Items" | "Contains" | "Properties" => value
                .as_f64()
                .is_some_and(|count| count >= 0.0 && count.fract() == 0.0),
            _ => return None,
        },
    })
}

/// Adds a paragraph of these lines to a schema's description.
pub(crate) fn describe(schema: &mut Keywords, lines: &[String]) {
    if !lines.is_empty() {
        let intro = schema
            .get("description")
            .and_then(Value::as_str)
            .map(|text| format!("{text}\n\n"));
        schema.insert(
            "description".to_owned(),
            (intro.unwrap_or_default() + &lines.join("\n")).into(),
        );
    }
}

/// Visits the schemas directly inside `schema`, including its definitions if `definitions` is true.
pub(super) fn each_child<'a>(
    schema: &'a Value,
    definitions: bool,
    mut visit: impl FnMut(&'a Value),
) {
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match (holds(keyword), value) {
            (KeywordContent::Schemas, Value::Array(list)) => list.iter().for_each(&mut visit),
            (KeywordContent::Schemas, one) => visit(one),
            (KeywordContent::NamedSchemas, Value::Object(map)) => map.values().for_each(&mut visit),
            (KeywordContent::Definitions, Value::Object(map)) if definitions => {
                map.values().for_each(&mut visit);
            }
            _ => {}
        }
    }
}

/// Visits the schemas directly inside `schema`, each with the keyword that holds it.
pub(super) fn each_child_mut(schema: &mut Value, mut visit: impl FnMut(&str, &mut Value)) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (holds(keyword), value) {
            (KeywordContent::Schemas, Value::Array(list)) => {
                list.iter_mut().for_each(|child| visit(keyword, child));
            }
            (KeywordContent::Schemas, one) => visit(keyword, one),
            (KeywordContent::NamedSchemas | KeywordContent::Definitions, Value::Object(map)) => {
                map.values_mut().for_each(|child| visit(keyword, child));
            }
            _ => {}
        }
    }
}

pub(super) fn reference(schema: &Value) -> Option<&str> {
    schema.get("$ref")?.as_str()
}

/// Returns every `$ref` in `schema`, once for each use.
pub(super) fn references(schema: &Value, definitions: bool) -> Vec<&str> {
    let (mut found, mut pending) = (Vec::new(), vec![schema]);
    while let Some(schema) = pending.pop() {
        found.extend(reference(schema));
        each_child(schema, definitions, |child| pending.push(child));
    }
    found
}

/// Returns the names of the properties that a schema has at any depth.
pub(super) fn property_names(schema: &Value) -> Vec<&str> {
    properties_within(schema)
        .into_iter()
        .map(|(name, _)| name)
        .collect()
}

/// Returns the properties that a schema has at any depth, each with its own schema.
pub(crate) fn properties_within(schema: &Value) -> Vec<(&str, &Value)> {
    let (mut found, mut pending) = (Vec::new(), vec![schema]);
    while let Some(schema) = pending.pop() {
        let properties = schema["properties"].as_object().into_iter().flatten();
        found.extend(properties.map(|(name, property)| (name.as_str(), property)));
        each_child(schema, true, |child| pending.push(child));
    }
    found
}

/// Returns true if a value of this schema can have keys that the schema does not name, as a map
/// can.
pub(crate) fn has_open_part(schema: &Value) -> bool {
    let Some(keywords) = schema.as_object() else {
        return *schema == true;
    };
    let accepts_anything = keywords.keys().all(|keyword| is_annotation(keyword));
    let is_map = keywords.contains_key("patternProperties")
        || keywords
            .get("additionalProperties")
            .is_some_and(|rest| *rest != false);
    let mut is_open = accepts_anything || is_map;
    each_child(schema, true, |child| is_open |= has_open_part(child));
    is_open
}

pub(crate) fn has_property(schema: &RawValue, name: &str) -> bool {
    // Few schemas contain the name at all, so a substring search usually avoids parsing.
    schema.get().contains(name)
        && serde_json::from_str(schema.get())
            .is_ok_and(|schema| property_names(&schema).contains(&name))
}

/// Removes the properties for which `is_gone` returns true from the top level of a schema.
pub(crate) fn remove_properties(schema: &mut Value, is_gone: &impl Fn(&str) -> bool) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.retain(|name, _| !is_gone(name));
    }
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| !name.as_str().is_some_and(is_gone));
    }
}

/// Like [`remove_properties`], but at every depth.
pub(crate) fn remove_properties_within(schema: &mut Value, is_gone: &impl Fn(&str) -> bool) {
    remove_properties(schema, is_gone);
    each_child_mut(schema, |_, child| remove_properties_within(child, is_gone));
}

/// Removes a keyword from a schema and from all schemas within it.
pub(crate) fn remove_keyword(schema: &mut Value, keyword: &str) {
    if let Some(map) = schema.as_object_mut() {
        map.remove(keyword);
    }
    each_child_mut(schema, |_, child| remove_keyword(child, keyword));
}

/// Removes `x-mcp-header`, which would oblige the endpoint to check `Mcp-Param-*` headers.
pub(crate) fn strip_header_mirrors(schema: &mut Value) {
    remove_keyword(schema, "x-mcp-header");
}
