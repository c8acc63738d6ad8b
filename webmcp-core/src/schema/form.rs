//! Builds the flat schemas of the forms that a user is asked to fill in, and checks the answers.

use serde_json::{Map, Value, json};

use super::keywords::remove_properties;
use super::{Field, Schema, fields, without_null};
use crate::error::{excerpt, quoted};
use crate::json::scan::whole_number;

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

/// Returns a form in which each list is replaced by a checkbox for each of its values, for a client
/// whose forms have no lists.
pub(crate) fn with_checkboxes(form: &Value) -> Value {
    let mut shown = form.clone();
    for (name, field) in properties(form).filter(|(_, field)| field["type"] == "array") {
        remove_properties(&mut shown, &|other| other == name);
        let title = field["title"].as_str().unwrap_or(name);
        for value in choices(field) {
            let is_ticked = field["default"]
                .as_array()
                .is_some_and(|values| values.contains(&value.into()));
            let mut checkbox = json!({ "type": "boolean", "title": format!("{title}: {value}"), "default": is_ticked });
            if let Some(description) = field.get("description") {
                checkbox["description"] = description.clone();
            }
            shown["properties"][format!("{name}.{value}")] = checkbox;
        }
    }
    shown
}

/// Returns the values that an answer has for the form's fields, or the reason why it does not fit. Any other
/// key is dropped, because serde may read fields that the form does not show.
pub(crate) fn checked_answer(form: &Value, content: &Value) -> Result<Value, String> {
    let (mut checked, mut missing) = (Map::new(), Vec::new());
    for (name, field) in properties(form) {
        let is_required = form["required"]
            .as_array()
            .is_some_and(|names| names.contains(&name.as_str().into()));
        let given = content.get(name).filter(|value| !value.is_null()).cloned();
        let Some(mut value) = given.or_else(|| ticked(name, field, content, is_required)) else {
            missing.extend(is_required.then_some(name));
            continue;
        };
        if field["type"] == "integer"
            && value.is_f64()
            && let Some(Ok(whole)) = whole_number(&value.to_string()).map(|digits| digits.parse())
        {
            value = whole;
        }
        check_value(field, &value).map_err(|cause| format!("`{name}` {cause}"))?;
        checked.insert(name.clone(), value);
    }
    if !missing.is_empty() {
        return Err(format!("it lacks {}", quoted(missing)));
    }
    Ok(checked.into())
}

/// Returns the list that the checkboxes of [`with_checkboxes`] stand for, if the answer has any of them.
fn ticked(name: &str, field: &Value, content: &Value, is_required: bool) -> Option<Value> {
    let states: Vec<_> = choices(field)
        .map(|value| (value, content.get(format!("{name}.{value}"))))
        .collect();
    let is_answered =
        states.iter().any(|(_, state)| state.is_some()) || (is_required && !states.is_empty());
    let ticked = states
        .into_iter()
        .filter(|(_, state)| *state == Some(&Value::Bool(true)));
    is_answered.then(|| ticked.map(|(value, _)| value).collect())
}

fn check_value(field: &Value, value: &Value) -> Result<(), String> {
    let (size, [lowest, highest], unit) = match (field["type"].as_str().unwrap_or_default(), value)
    {
        ("boolean", Value::Bool(_)) => return Ok(()),
        ("integer" | "number", Value::Number(number))
            if field["type"] == "number" || !number.is_f64() =>
        {
            (number.as_f64(), ["minimum", "maximum"], "")
        }
        ("string", Value::String(text)) => (
            Some(text.chars().count() as f64),
            ["minLength", "maxLength"],
            " characters long",
        ),
        ("array", Value::Array(items)) => (
            Some(items.len() as f64),
            ["minItems", "maxItems"],
            " in number",
        ),
        (kind, _) => {
            return Err(format!(
                "must have the type {kind}, which {} has not",
                excerpt(&value.to_string())
            ));
        }
    };
    if field[lowest]
        .as_f64()
        .is_some_and(|bound| size < Some(bound))
    {
        return Err(format!("must be at least {}{unit}", field[lowest]));
    }
    if field[highest]
        .as_f64()
        .is_some_and(|bound| size > Some(bound))
    {
        return Err(format!("must be at most {}{unit}", field[highest]));
    }
    Ok(())
}

fn properties(form: &Value) -> impl Iterator<Item = (&String, &Value)> {
    form["properties"].as_object().into_iter().flatten()
}

/// Returns the values that the items of a list may have.
fn choices(field: &Value) -> impl Iterator<Item = &str> {
    field["items"]["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}
