//! The output schema that a client is promised, and the `structuredContent` that keeps the promise.

use crate::call::{MAX_ERROR_BYTES, ToolResult};
use crate::http::json::Json;
use crate::mcp::protocol::Revision;
use crate::tool::{OutputSchema, Tool};

/// The output schema that clients of a revision are given. Older ones take only that of an object;
/// wrapping others would make `structuredContent` differ from the text.
pub(super) fn promised(tool: &Tool, revision: Revision) -> Option<&OutputSchema> {
    tool.0.output_schema.as_ref().filter(|schema| match revision {
        Revision::Modern => true,
        Revision::November2025 | Revision::June2025 => schema.is_object,
        Revision::March2025 => false,
    })
}

/// The structured form of a result, or the error that it becomes for want of one.
pub(crate) fn structured<'a>(
    tool: &Tool,
    result: &'a ToolResult,
    revision: Revision,
) -> Result<Option<Json<'a>>, ToolResult> {
    let Some(promised) = promised(tool, revision).filter(|_| !result.is_error()) else { return Ok(None) };
    let text = result.text();
    match Json::parse(text) {
        Some(json) if !promised.is_object || json.starts_with('{') => Ok(Some(json)),
        _ => Err(ToolResult::error(format!(
            "The call itself succeeded (HTTP {}), but did not answer with the JSON that its output schema promises: {}",
            result.status().unwrap_or(200),
            String::from_utf8_lossy(&text.as_bytes()[..text.len().min(MAX_ERROR_BYTES)])
        ))),
    }
}
