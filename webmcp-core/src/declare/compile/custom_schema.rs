//! Custom input schemas, which the app provides and which are served unchanged.

use serde_json::{Value, json};

use super::layout::Layout;
use crate::declare::builder::ToolBuilder;
use crate::error::quoted;
use crate::schema::{Field, check_references, fields, strip_header_mirrors};
use crate::tool::{Encoding, Place, Style};

/// Takes the schema that the app has given, with its properties, if it is valid.
pub(super) fn take(
    tool: &mut ToolBuilder,
    errors: &mut Vec<String>,
) -> Option<(Value, Vec<Field>)> {
    let mut schema = tool.arguments.input_schema.take()?;
    let properties = check(&mut schema)
        .map_err(|error| errors.push(error))
        .ok()?;
    Some((schema, properties))
}

/// Checks that every host accepts `schema` as an input schema, and returns its properties.
fn check(schema: &mut Value) -> Result<Vec<Field>, String> {
    if schema["type"] != "object" {
        return Err(
            "its input schema is not that of an object; give it `\"type\": \"object\"`, or use a struct".to_owned()
        );
    }
    strip_header_mirrors(schema);
    check_references(schema)?;
    let outline = json!({ "type": "object", "properties": schema["properties"], "required": schema["required"] });
    let properties = fields(&outline).unwrap_or_default();
    let required = schema["required"].as_array().into_iter().flatten();
    let required = required.map(|name| name.as_str().unwrap_or_default());
    let unknown: Vec<_> = required
        .filter(|name| properties.iter().all(|field| field.name != *name))
        .collect();
    if !unknown.is_empty() {
        return Err(format!(
            "its input schema requires {}, which `properties` lacks; add or remove it",
            quoted(unknown)
        ));
    }
    match properties.iter().find(|field| !field.schema.is_object()) {
        Some(field) => Err(format!(
            "the schema of `{}` is not a JSON object, which makes some clients reject every tool; write `{{}}` for any value",
            field.name
        )),
        None => Ok(properties),
    }
}

impl Layout {
    /// Replaces the derived arguments with the properties of a custom schema, and records an error
    /// for each mismatch with the handler's inputs.
    pub(super) fn conform(&mut self, properties: Vec<Field>) {
        let mut derived = std::mem::take(&mut self.arguments);
        let is_whole = properties.iter().any(|field| {
            derived
                .iter()
                .any(|(argument, _)| argument.place == Place::Body && argument.name == field.name)
        });
        for field in properties {
            if let Some(index) = derived
                .iter()
                .position(|(argument, _)| argument.name == field.name)
            {
                let (mut argument, _) = derived.remove(index);
                if argument.hidden {
                    self.errors.push(format!(
                        "its input schema has `{}`, which `hide` names; remove it",
                        field.name
                    ));
                }
                argument.required |= field.required;
                self.arguments.push((argument, field.schema));
            } else if self.body == Some(Encoding::Json) && !is_whole {
                self.add(Place::Field, field, Style::Plain);
            } else {
                self.errors.push(format!(
                    "its input schema has `{}`, which the handler does not read; remove it",
                    field.name
                ));
            }
        }
        for (argument, schema) in derived {
            if argument.hidden {
                self.arguments.push((argument, schema));
            } else if argument.required && argument.place != Place::Body {
                self.errors.push(format!(
                    "its input schema lacks `{}`, which the handler needs; add it",
                    argument.name
                ));
            }
        }
    }
}
