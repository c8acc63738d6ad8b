//! A tool's `outputSchema`, and a result's `structuredContent`.
//!
//! Some hosts show their model only `structuredContent` when it is present, and one of those hosts
//! rounds large integers in it. Another host shows it in addition to the text. A result is
//! therefore only text, unless:
//!
//! - the author has turned on the tool's output schema;
//! - the tool has a view, which reads `structuredContent`; or
//! - the client is Gemini CLI, which fails on text that is JSON but not an object.
//!
//! Structured content must be an object, and must hold everything that the model needs. A body that
//! is an object stays as it is, and gains the member `_webmcp` if there are headers or notes. Any
//! other body, and that of a tool with `show_headers`, goes into an envelope:
//! `{"result": .., "headers": {..}, "note": ".."}`.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::call::MAX_ERROR_BYTES;
use crate::error::start_of;
use crate::json::scan::{has_unsafe_integer, members};
use crate::json::{Json, to_raw};
use crate::mcp::protocol::Revision;
use crate::tool::{OutputSchema, Tool, ToolResult};

/// The member of an object body that holds its [`Extras`].
const EXTRAS_KEY: &str = "_webmcp";

/// The information that the text blocks give the model in addition to the body.
#[derive(Default, PartialEq, Serialize)]
struct Extras<'a> {
    #[serde(skip_serializing_if = "Map::is_empty")]
    headers: Map<String, Value>,
    #[serde(skip_serializing_if = "String::is_empty")]
    note: String,
    /// The body as text, if a host would round one of its integers.
    #[serde(skip_serializing_if = "Option::is_none")]
    exact: Option<&'a str>,
}

#[derive(Serialize)]
struct ResultEnvelope<'a> {
    result: &'a RawValue,
    #[serde(flatten)]
    extras: Extras<'a>,
}

/// Returns the schema of the body, if clients of this revision are promised one.
fn promised_schema(tool: &Tool, revision: Revision) -> Option<&OutputSchema> {
    tool.0
        .output_schema
        .as_ref()
        .filter(|_| revision != Revision::March2025)
}

/// Returns the schema of a tool's `structuredContent`.
pub(super) fn output_schema(tool: &Tool, revision: Revision) -> Option<Box<RawValue>> {
    let mut body: Value = serde_json::from_str(promised_schema(tool, revision)?.json.get()).ok()?;
    if !tool.has_envelope() {
        // The member must be declared only if the schema restricts unlisted keys.
        if body.get("additionalProperties").is_some() || body.get("unevaluatedProperties").is_some()
        {
            body["properties"][EXTRAS_KEY] = json!({ "type": "object" });
        }
        return Some(to_raw(&body));
    }
    let definitions = body.as_object_mut()?.remove("$defs");
    let headers: Map<_, _> = tool
        .shown_headers()
        .iter()
        .map(|name| (name.clone(), json!({ "type": "string" })))
        .collect();
    let properties = json!({
        "result": body,
        "headers": { "type": "object", "properties": headers },
        "note": { "type": "string" },
    });
    let mut envelope =
        json!({ "type": "object", "properties": properties, "required": ["result"] });
    if let Some(definitions) = definitions {
        envelope["$defs"] = definitions;
    }
    Some(to_raw(&envelope))
}

/// Returns a result's `structuredContent`, if it needs any.
///
/// The error is the text to send instead, when the body is not the JSON that the output schema
/// promises.
pub(crate) fn structured(
    tool: &Tool,
    result: &ToolResult,
    revision: Revision,
) -> Result<Option<Box<RawValue>>, String> {
    // A success with no response is a link, which is only text.
    if tool.plan().is_some() && result.response().is_none() && !result.is_error() {
        return Ok(None);
    }
    let text = result.text();
    let is_object = text.trim_ascii_start().starts_with('{');
    let parse = || serde_json::from_str::<&RawValue>(text).ok();
    if let Some(schema) = promised_schema(tool, revision).filter(|_| !result.is_error()) {
        let Some(body) = parse().filter(|_| is_object || !schema.is_object) else {
            return Err(format!(
                "The call itself succeeded (HTTP {}), but did not answer with the JSON that its output schema promises: {}",
                result.status().unwrap_or(200),
                start_of(text, MAX_ERROR_BYTES)
            ));
        };
        return Ok(Some(with_extras(body, result, tool.has_envelope())));
    }
    if tool.0.roles.view().is_some()
        && !result.is_error()
        && let Some(body) = parse()
    {
        return Ok(Some(with_extras(
            body,
            result,
            tool.has_envelope() || !is_object,
        )));
    }
    // Gemini CLI sends no revision in its requests, which implies the oldest revision. It shows its
    // model the text blocks.
    if revision == Revision::March2025
        && !is_object
        && let Some(body) = parse()
    {
        let is_json = result.response().is_some_and(|response| response.is_json);
        let string = to_raw(&text);
        return Ok(Some(with_extras(
            if is_json { body } else { &string },
            result,
            true,
        )));
    }
    Ok(None)
}

fn with_extras(body: &RawValue, result: &ToolResult, in_envelope: bool) -> Box<RawValue> {
    let shown = result
        .response()
        .into_iter()
        .flat_map(|response| &response.shown_headers);
    let extras = Extras {
        headers: shown
            .map(|(name, value)| (name.clone(), json!(value)))
            .collect(),
        note: result.notes().join("\n"),
        exact: has_unsafe_integer(body.get()).then_some(body.get()),
    };
    if in_envelope {
        return to_raw(&ResultEnvelope {
            result: body,
            extras,
        });
    }
    if extras == Extras::default() {
        return body.to_owned();
    }
    let own_members = body.get().strip_suffix('}').unwrap_or("{");
    let comma = if members(body.get()).next().is_some() {
        ","
    } else {
        ""
    };
    let object = format!(
        "{own_members}{comma}\"{EXTRAS_KEY}\":{}}}",
        &*Json::of(&extras)
    );
    RawValue::from_string(object).unwrap_or_else(|_| body.to_owned())
}
