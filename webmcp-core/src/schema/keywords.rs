//! Where a schema holds other schemas. Walking only these places keeps a property called `$ref` or
//! `format`, or a default value that looks like a schema, from being taken for a keyword.

use serde_json::Value;

enum Holds {
    Schemas,
    NamedSchemas,
    Definitions,
    Data,
}

fn holds(keyword: &str) -> Holds {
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
        | "contentSchema" => Holds::Schemas,
        "properties" | "patternProperties" | "dependentSchemas" => Holds::NamedSchemas,
        "$defs" | "definitions" => Holds::Definitions,
        _ => Holds::Data,
    }
}

/// Whether a keyword only tells about a value and puts no demand on it.
pub(super) fn is_annotation(keyword: &str) -> bool {
    matches!(keyword, "title" | "description" | "default" | "examples" | "deprecated" | "readOnly" | "writeOnly")
}

/// Visits the schemas directly inside `schema`, and its definitions if asked.
pub(super) fn each_child<'a>(schema: &'a Value, definitions: bool, mut visit: impl FnMut(&'a Value)) {
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match (holds(keyword), value) {
            (Holds::Schemas, Value::Array(list)) => list.iter().for_each(&mut visit),
            (Holds::Schemas, one) => visit(one),
            (Holds::NamedSchemas, Value::Object(map)) => map.values().for_each(&mut visit),
            (Holds::Definitions, Value::Object(map)) if definitions => map.values().for_each(&mut visit),
            _ => {}
        }
    }
}

/// Visits the schemas directly inside `schema`, each with the keyword that holds it.
pub(super) fn each_child_mut(schema: &mut Value, mut visit: impl FnMut(&str, &mut Value)) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (holds(keyword), value) {
            (Holds::Schemas, Value::Array(list)) => list.iter_mut().for_each(|child| visit(keyword, child)),
            (Holds::Schemas, one) => visit(keyword, one),
            (Holds::NamedSchemas | Holds::Definitions, Value::Object(map)) => {
                map.values_mut().for_each(|child| visit(keyword, child));
            }
            _ => {}
        }
    }
}

pub(super) fn reference(schema: &Value) -> Option<&str> {
    schema.get("$ref")?.as_str()
}

/// Every `$ref` in `schema`, once for each use.
pub(super) fn references(schema: &Value, definitions: bool) -> Vec<&str> {
    let (mut found, mut pending) = (Vec::new(), vec![schema]);
    while let Some(schema) = pending.pop() {
        found.extend(reference(schema));
        each_child(schema, definitions, |child| pending.push(child));
    }
    found
}

/// Removes `x-mcp-header`, which would oblige the endpoint to check `Mcp-Param-*` headers.
pub(crate) fn strip_header_mirrors(schema: &mut Value) {
    if let Some(map) = schema.as_object_mut() {
        map.remove("x-mcp-header");
    }
    each_child_mut(schema, |_, child| strip_header_mirrors(child));
}
