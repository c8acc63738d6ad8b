//! The `File` input type, for uploads.

use std::borrow::Cow;

use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

/// The `format` value that marks a schema as a file. It is removed before the schema is served.
const MARK: &str = "webmcp-file";

/// A file field in a [`Multipart`](crate::reads::Multipart) body.
///
/// Agents send `{"text": ".."}` or `{"base64": ".."}`, with an optional `name` and `type`. An agent that has
/// signed in may send `{"upload": true}`, and then gets a link for the content. Use
/// `File` as the field's type, or annotate a field of another type with
/// `#[schemars(with = "reads::File")]`. It can be wrapped in an `Option` or a `Vec`.
#[derive(Debug)]
#[non_exhaustive]
pub struct File;

impl JsonSchema for File {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "File".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> schemars::Schema {
        json_schema!({
            "type": "object",
            "format": MARK,
            "properties": {
                "name": { "type": "string", "description": "The file's name." },
                "type": { "type": "string", "description": "Its media type." },
                "text": { "type": "string", "description": "Its content, if that is text. Give this or `base64`." },
                "base64": { "type": "string", "description": "Its content, in base64." },
            },
            "additionalProperties": false,
        })
    }
}

/// Returns true if `schema` is the schema of a [`File`], and removes the marker from it.
pub(super) fn take_file_mark(schema: &mut Value) -> bool {
    schema["format"] == MARK
        && schema
            .as_object_mut()
            .is_some_and(|keywords| keywords.remove("format").is_some())
}

/// Adds the member `upload` to each [`File`] in a schema.
pub(crate) fn add_upload(schema: &mut Value) {
    let is_file = |fields: &Map<String, Value>| {
        fields.len() == 4
            && ["name", "type", "text", "base64"]
                .iter()
                .all(|key| fields.contains_key(*key))
    };
    if schema["properties"].as_object().is_some_and(is_file) {
        schema["properties"]["upload"] = json!({
            "type": "boolean",
            "description": "Set this to true in place of `text` or `base64`, to get a link that the content is uploaded to. Do so unless the content is a short text. Give `name` and `type` too, if you know them.",
        });
    }
    match schema {
        Value::Object(members) => members.values_mut().for_each(add_upload),
        Value::Array(items) => items.iter_mut().for_each(add_upload),
        _ => {}
    }
}
