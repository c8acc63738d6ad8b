//! Functions that inspect a normalized schema.

use serde_json::Value;

use super::merge::absorb;

/// A property of an object.
#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) schema: Value,
    pub(crate) required: bool,
}

/// Returns the fields of a struct. Returns `None` for a scalar, an array, a map, a union, or a
/// struct that has a map or a union flattened into it.
pub(crate) fn fields(schema: &Value) -> Option<Vec<Field>> {
    let keywords = schema.as_object()?;
    let is_open = keywords
        .iter()
        .any(|(keyword, value)| match keyword.as_str() {
            "oneOf" | "anyOf" | "allOf" | "patternProperties" | "$ref" | "if" => true,
            "additionalProperties" | "unevaluatedProperties" => *value != false,
            _ => false,
        });
    if is_open || schema["type"] != "object" {
        return None;
    }
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let properties = schema["properties"].as_object().into_iter().flatten();
    let field = |(name, schema): (&String, &Value)| Field {
        name: name.clone(),
        schema: schema.clone(),
        required: required.iter().any(|other| other == name),
    };
    Some(properties.map(field).collect())
}

fn branches(schema: &Value) -> Option<&Vec<Value>> {
    schema
        .get("anyOf")
        .or_else(|| schema.get("oneOf"))?
        .as_array()
}

/// Returns true if a value can be written as text in a URL, a header or a form. A value of unknown
/// type counts as a scalar.
pub(crate) fn is_scalar(schema: &Value) -> bool {
    match (schema["type"].as_str(), branches(schema)) {
        (Some(kind), _) => !matches!(kind, "object" | "array"),
        (None, Some(branches)) => branches.iter().all(is_scalar),
        (None, None) => schema.get("$ref").is_none() && schema.get("items").is_none(),
    }
}

/// Returns true for an array of scalars, and for a union of such an array with a scalar.
pub(crate) fn is_list(schema: &Value) -> bool {
    match branches(schema) {
        Some(branches) => {
            branches.iter().any(is_list)
                && branches.iter().all(|one| is_list(one) || is_scalar(one))
        }
        None => schema["type"] == "array" && is_scalar(&schema["items"]),
    }
}

#[cfg(feature = "openapi")]
pub(crate) fn is_nullable(schema: &Value) -> bool {
    schema["type"] == "null"
        || branches(schema).is_some_and(|branches| branches.iter().any(is_nullable))
}

/// Returns the schema without `null`, for places where null means "omitted".
pub(crate) fn without_null(mut schema: Value) -> Value {
    let Some(keywords) = schema.as_object_mut() else {
        return schema;
    };
    if keywords.get("default").is_some_and(Value::is_null) {
        keywords.remove("default");
    }
    for union in ["anyOf", "oneOf"] {
        let Some(Value::Array(branches)) = keywords.get_mut(union) else {
            continue;
        };
        branches.retain(|branch| branch["type"] != "null");
        if let [only] = branches.as_mut_slice()
            && let Value::Object(only) = without_null(only.take())
        {
            keywords.remove(union);
            absorb(keywords, only);
        }
    }
    schema
}
