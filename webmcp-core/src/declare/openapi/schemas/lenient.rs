//! Normalizes the keywords of a hand-written schema. A mistake with one obvious meaning is
//! corrected, and any other mistake is an error.

use serde_json::{Number, Value, json};

use crate::declare::openapi::node::{flag, target};
use crate::error::excerpt;
use crate::schema::keywords::{KeywordContent, Keywords, holds, is_annotation, is_valid};

/// An error in a schema, with its location relative to the enclosing schema.
pub(super) struct SchemaError {
    place: String,
    cause: String,
}

impl SchemaError {
    pub(super) fn new(cause: String) -> Self {
        Self {
            place: String::new(),
            cause,
        }
    }

    pub(super) fn under(self, key: &str) -> Self {
        Self {
            place: format!(".{key}{}", self.place),
            ..self
        }
    }

    pub(super) fn at(self, place: &str) -> String {
        format!("`{place}{}` {}", self.place, self.cause)
    }
}

pub(super) fn tidy(schema: &mut Value, document: &Value) -> Result<(), SchemaError> {
    match schema {
        Value::Null => *schema = json!({}),
        Value::String(name) if type_name(name).is_some() => *schema = json!({ "type": name }),
        Value::Bool(_) | Value::Object(_) => {}
        other => {
            return Err(SchemaError::new(format!(
                "is `{}`, which is not a schema; write an object such as `{{\"type\": \"string\"}}`",
                excerpt(&other.to_string())
            )));
        }
    }
    // The document refers to a parameter where it meant that parameter's schema.
    if schema["schema"].is_object() && schema.as_object().is_some_and(has_no_constraints) {
        *schema = schema["schema"].take();
    }
    let Some(keywords) = schema.as_object_mut() else {
        return Ok(());
    };
    check_for_strays(keywords)?;
    // YAML parses an unquoted `type: null` the same as an empty value. In a union, it means the
    // null type.
    let branches = keywords
        .iter_mut()
        .filter(|(keyword, _)| matches!(&***keyword, "anyOf" | "oneOf"));
    for branch in branches
        .filter_map(|(_, branches)| branches.as_array_mut())
        .flatten()
    {
        branch
            .get_mut("type")
            .filter(|kind| kind.is_null())
            .into_iter()
            .for_each(|kind| *kind = "null".into());
    }
    keywords.retain(|keyword, value| is_meaningful(keyword, value));
    if keywords.get("type").is_some_and(|kind| kind == "file") {
        keywords.insert("format".to_owned(), "binary".into());
    }
    for (keyword, value) in keywords.iter_mut() {
        normalize_keyword(keyword, value, document)
            .map_err(|cause| SchemaError::new(cause).under(keyword))?;
    }
    hoist_required(keywords);
    coerce_values(keywords)
}

fn is_meaningful(keyword: &str, value: &Value) -> bool {
    match keyword {
        "$ref" | "default" | "const" => true,
        "$defs" | "definitions" => false,
        "required" if flag(value).is_some() => false,
        _ if value.as_array().is_some_and(Vec::is_empty) => is_valid(keyword, value) != Some(false),
        _ => !value.is_null(),
    }
}

fn has_no_constraints(keywords: &Keywords) -> bool {
    keywords
        .iter()
        .all(|(keyword, value)| is_valid(keyword, value) != Some(true) || is_annotation(keyword))
}

/// Returns an error if a field was written outside `properties`, or if a request body was used as a
/// schema.
fn check_for_strays(keywords: &Keywords) -> Result<(), SchemaError> {
    let is_schema = |value: &Value| {
        value["type"]
            .as_str()
            .is_some_and(|name| type_name(name).is_some())
            || value["$ref"].is_string()
    };
    let is_unknown = |keyword: &str, value| {
        is_valid(keyword, value).is_none()
            && !keyword.starts_with("x-")
            && !matches!(
                keyword,
                "example"
                    | "definitions"
                    | "additionalItems"
                    | "discriminator"
                    | "xml"
                    | "externalDocs"
            )
    };
    let is_struct = keywords.contains_key("properties");
    let stray = keywords.iter().find(|(keyword, value)| match &***keyword {
        "content" if has_no_constraints(keywords) => value.is_object(),
        _ => is_struct && is_unknown(keyword, value) && is_schema(value),
    });
    stray.map_or(Ok(()), |(keyword, _)| {
        Err(SchemaError::new(
            "is no keyword of a schema; if it is a field, move it under `properties`".to_owned(),
        )
        .under(keyword))
    })
}

fn normalize_keyword(keyword: &str, value: &mut Value, document: &Value) -> Result<(), String> {
    if let Some(reference) = value
        .get("$ref")
        .filter(|_| matches!(keyword, "enum" | "required"))
    {
        *value = target(document, reference)?.value.clone();
    }
    match (keyword, &mut *value) {
        ("type", Value::Array(names)) => names.iter_mut().for_each(normalize_type),
        ("type", _) => normalize_type(value),
        ("required", Value::Array(names)) => {
            names
                .iter_mut()
                .filter(|name| name.is_number())
                .for_each(|name| *name = name.to_string().into());
        }
        ("required" | "enum", Value::String(_))
        | ("allOf" | "anyOf" | "oneOf", Value::Object(_)) => {
            *value = json!([value]);
        }
        (_, Value::String(text))
            if is_valid(keyword, &json!(1)) == Some(true)
                && !is_annotation(keyword)
                && keyword != "const" =>
        {
            *value = text
                .trim()
                .parse::<Number>()
                .map_or_else(|_| value.clone(), Value::Number);
        }
        _ => {}
    }
    let is_bound = matches!(keyword, "exclusiveMinimum" | "exclusiveMaximum");
    let is_flag = is_bound
        || matches!(
            keyword,
            "nullable" | "uniqueItems" | "deprecated" | "readOnly" | "writeOnly"
        );
    if let Some(flag) = flag(value).filter(|_| is_flag || keyword == "additionalProperties") {
        *value = flag.into();
        return Ok(());
    }
    // Errors in subschemas are found when they are walked, and invalid annotations are dropped
    // later.
    let is_harmless = matches!(holds(keyword), KeywordContent::Schemas)
        && !matches!(keyword, "allOf" | "anyOf" | "oneOf")
        || (is_annotation(keyword) && keyword != "readOnly")
        || matches!(keyword, "$ref" | "format" | "pattern" | "multipleOf");
    if is_valid(keyword, value) == Some(false) && !is_harmless {
        return Err(format!(
            "cannot be `{}`; use a value that JSON Schema allows for this keyword",
            excerpt(&value.to_string())
        ));
    }
    Ok(())
}

fn normalize_type(name: &mut Value) {
    if let Some(known) = if name.is_null() {
        Some("null")
    } else {
        name.as_str().and_then(type_name)
    } {
        *name = known.into();
    }
}

fn type_name(written: &str) -> Option<&'static str> {
    Some(match &*written.trim().to_ascii_lowercase() {
        "string" | "str" | "file" => "string",
        "integer" | "int" | "long" | "int32" | "int64" => "integer",
        "number" | "float" | "double" => "number",
        "boolean" | "bool" => "boolean",
        "array" => "array",
        "object" => "object",
        "null" => "null",
        _ => return None,
    })
}

/// Adds fields marked `required: true` to the object's `required` list. Authors often write this on
/// a field, because it is the syntax for parameters.
fn hoist_required(keywords: &mut Keywords) {
    let fields = keywords
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    let marked = fields.filter(|(_, field)| flag(&field["required"]) == Some(true));
    let names: Vec<_> = marked.map(|(name, _)| Value::from(name.as_str())).collect();
    if !names.is_empty()
        && let Value::Array(required) = keywords.entry("required").or_insert_with(|| json!([]))
    {
        required.extend(names);
    }
}

/// Coerces `enum`, `default` and `example` values to the schema's type, because YAML guesses a
/// value's type from how it is written.
fn coerce_values(keywords: &mut Keywords) -> Result<(), SchemaError> {
    let kind = keywords
        .get("type")
        .and_then(Value::as_str)
        .and_then(type_name);
    for (keyword, value) in keywords
        .iter_mut()
        .filter(|(keyword, _)| matches!(&***keyword, "enum" | "default" | "example"))
    {
        let values = match value {
            Value::Array(values) if keyword == "enum" => &mut values[..],
            one => std::slice::from_mut(one),
        };
        for value in values {
            match (kind, &*value) {
                (Some("string"), Value::Number(number)) if number.is_f64() && keyword == "enum" => {
                    let cause = format!(
                        "has the number {number} for a string, and zeros may be lost; put it in quotes"
                    );
                    return Err(SchemaError::new(cause).under(keyword));
                }
                (Some("string"), Value::Number(_) | Value::Bool(_)) => {
                    *value = value.to_string().into();
                }
                (Some("boolean"), text) => {
                    *value = flag(text).map_or_else(|| text.clone(), Value::Bool);
                }
                (Some("integer" | "number"), Value::String(text)) => {
                    *value = text
                        .parse::<Number>()
                        .map_or_else(|_| value.clone(), Value::Number);
                }
                _ => {}
            }
        }
    }
    Ok(())
}
