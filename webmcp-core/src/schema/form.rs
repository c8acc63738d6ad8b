//! Builds the flat schemas of the forms that a user is asked to fill in.

use serde_json::{Map, Value, json};

use super::{Field, Schema, fields, without_null};

/// Reduces a schema to the keywords that MCP allows in a form.
pub(crate) fn form_schema(schema: Schema) -> Result<Value, String> {
    let fields = fields(&schema.root).ok_or("it is not a struct with named fields")?;
    let required: Vec<_> = fields
        .iter()
        .filter(|field| field.required)
        .map(|field| field.name.clone())
        .collect();
    let properties = fields.into_iter().map(|Field { name, schema, .. }| match field(without_null(schema)) {
        Some(schema) => Ok((name, schema)),
        None => Err(format!("`{name}` is not a string, a number, a boolean, a unit enum, or a list of such an enum")),
    });
    Ok(
        json!({ "type": "object", "properties": properties.collect::<Result<Map<_, _>, _>>()?, "required": required }),
    )
}

fn field(mut schema: Value) -> Option<Value> {
    if let Some(only) = schema.get("const").cloned() {
        schema["enum"] = json!([only]);
    }
    let allowed: &[_] = match schema["type"].as_str()? {
        "string" => &["enum", "minLength", "maxLength", "format"],
        "integer" | "number" => &["minimum", "maximum"],
        "boolean" => &[],
        "array" if schema["items"]["type"] == "string" => {
            schema["items"] = json!({ "type": "string", "enum": schema["items"].get("enum")? });
            &["items", "minItems", "maxItems"]
        }
        _ => return None,
    };
    schema
        .as_object_mut()?
        .retain(|keyword, value| match &**keyword {
            "format" => matches!(value.as_str(), Some("email" | "uri" | "date" | "date-time")),
            other => {
                matches!(other, "type" | "title" | "description" | "default")
                    || allowed.contains(&other)
            }
        });
    Some(schema)
}
