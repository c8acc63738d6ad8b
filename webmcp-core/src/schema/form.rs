//! Builds the flat schemas of the forms that a user is asked to fill in.

use serde::de::{self, DeserializeOwned, Visitor};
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

/// Returns the names of a struct's fields in the order of their declaration, which its schema does
/// not keep. A struct with a flattened field gives none.
pub(crate) fn field_order<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut fields = &[][..];
    let _always_fails = T::deserialize(FieldRecorder(&mut fields));
    fields
}

/// A deserializer that only notes the field names that a struct passes to it.
struct FieldRecorder<'a>(&'a mut &'static [&'static str]);

impl<'de> de::Deserializer<'de> for FieldRecorder<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("there is no data"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
