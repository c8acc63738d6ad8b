//! The output schema that a client is promised, and a result's `structuredContent`.
//!
//! Hosts pull two ways. Some show their model only `structuredContent`, if there is any. One makes
//! it from the text if there is none, and fails unless that gives an object. So where it cannot be
//! just the body, it is an *envelope* with all that the result shows: `{"result": .., "headers": {..}, "note": ".."}`.

use std::borrow::Cow;

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::call::MAX_ERROR_BYTES;
use crate::error::{Problem, start_of};
use crate::http::json::{Json, to_raw};
use crate::mcp::protocol::Revision;
use crate::tool::{OutputSchema, Tool, ToolResult};

/// The schema of the body, where clients of this revision are promised one. Older ones take only that of an object.
fn promised(tool: &Tool, revision: Revision) -> Option<&OutputSchema> {
    tool.0.output_schema.as_ref().filter(|schema| match revision {
        Revision::Modern => true,
        Revision::November2025 | Revision::June2025 => schema.is_object || tool.has_remarks(),
        Revision::March2025 => false,
    })
}

pub(super) fn output_schema(tool: &Tool, revision: Revision) -> Option<Cow<'_, RawValue>> {
    let body = &promised(tool, revision)?.json;
    if !tool.has_remarks() {
        return Some(Cow::Borrowed(body));
    }
    let mut body: Map<String, Value> = serde_json::from_str(body.get()).ok()?;
    let definitions = body.remove("$defs");
    let headers: Map<_, _> =
        tool.shown_headers().iter().map(|name| (name.clone(), json!({ "type": "string" }))).collect();
    let mut properties = json!({ "result": body, "headers": { "type": "object", "properties": headers } });
    if tool.plan().is_some_and(|plan| plan.shaping.leaves_out() || plan.shaping.stream.is_some()) {
        properties["note"] = json!({ "type": "string" });
    }
    let mut envelope = json!({ "type": "object", "properties": properties, "required": ["result"] });
    if let Some(definitions) = definitions {
        envelope["$defs"] = definitions;
    }
    Some(Cow::Owned(to_raw(&envelope)))
}

/// The structured form of a result, or the error that it becomes for want of one.
pub(crate) fn structured<'a>(
    tool: &Tool,
    result: &'a ToolResult,
    revision: Revision,
) -> Result<Option<Json<'a>>, ToolResult> {
    let (text, head) = (result.text(), result.head());
    let is_object = text.trim_ascii_start().starts_with('{');
    let schema = match promised(tool, revision) {
        _ if result.is_error() => return Ok(None),
        Some(schema) => schema,
        None if revision == Revision::Modern => return Ok(None),
        None => {
            // Codex drops the blocks after a long one, but keeps the end of a long envelope.
            let is_noted = result.is_noted_body();
            let json = (is_noted || !is_object).then(|| Json::parse(text)).flatten();
            let is_needed = is_noted || json.is_some();
            // Plain text stays text, so that `1.10` is not shown as `1.1`.
            let json = json.filter(|_| head.is_some_and(|head| head.is_json));
            return Ok(is_needed.then(|| envelope(json.unwrap_or_else(|| Json::of(&text)), result)));
        }
    };
    let Some(json) = Json::parse(text).filter(|_| is_object || !schema.is_object) else {
        return Err(ToolResult::error(format!(
            "The call itself succeeded (HTTP {}), but did not answer with the JSON that its output schema promises: {}",
            head.map_or(200, |head| head.status),
            start_of(text, MAX_ERROR_BYTES)
        )));
    };
    if tool.has_remarks() {
        return Ok(Some(envelope(json, result)));
    }
    if head.is_some_and(|head| head.shown.iter().any(|(name, _)| name == "Link")) {
        let message = "its response has a paging `Link`, which some hosts hide from the model because the tool has \
                       an output schema; add the option `show_headers = [\"Link\"]`";
        Problem::of_tool(tool.name(), message).warn_once();
    }
    Ok(Some(json))
}

fn envelope(body: Json<'_>, result: &ToolResult) -> Json<'static> {
    let shown = result.head().into_iter().flat_map(|head| &head.shown);
    let headers: Map<_, _> = shown.map(|(name, value)| (name.clone(), json!(value))).collect();
    let headers = (!headers.is_empty()).then(|| ("headers", Json::of(&headers)));
    let note = (!result.notes().is_empty()).then(|| ("note", Json::of(&result.notes().join("\n"))));
    Json::object([("result", body)].into_iter().chain(headers).chain(note))
}
