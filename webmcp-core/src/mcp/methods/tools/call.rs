//! Handles `tools/call`.

use serde::Serialize;
use serde_json::value::RawValue;

use super::structure::structured;
use crate::call::{Context, Prepared, prepare};
use crate::error::excerpt;
use crate::mcp::methods::{Dispatched, Purpose, call_log};
use crate::mcp::protocol::message::Request;
use crate::mcp::protocol::reply::{Replier, Reply};
use crate::mcp::protocol::{Code, Revision, RpcError};
use crate::tool::{Surface, Tool, ToolResult};

/// Codex drops the blocks that follow one of about 10 KB.
const LONG_BLOCK_BYTES: usize = 8 << 10;

pub(in crate::mcp) fn call<'a>(
    request: &Request<'_>,
    replier: &Replier<'_>,
    context: &'a Context,
) -> Result<Dispatched<'a>, RpcError> {
    let log = call_log("tools/call", request, replier, context);
    let name = request
        .params
        .name
        .as_deref()
        .ok_or_else(|| RpcError::new(Code::InvalidParams, "`name` is missing"))?;
    let Some(tool) = context
        .tools
        .get_with_search(name)
        .filter(|tool| tool.is_on(Surface::Mcp))
    else {
        return Err(RpcError::new(
            Code::InvalidParams,
            format!("there is no tool `{}`", excerpt(name)),
        ));
    };
    let mut prepared = prepare(context, tool, &request.params.arguments, log);
    if let (Prepared::Call(call), true) = (&mut prepared, context.config.has_page_views) {
        call.read_options.is_for_view = request.declares_views();
    }
    Ok(Purpose::Tool(tool).dispatch(prepared, replier))
}

/// The `result` of a call.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::mcp) struct CallResult<'a> {
    #[serde(flatten)]
    result: &'a ToolResult,
    #[serde(skip_serializing_if = "Option::is_none")]
    structured_content: Option<Box<RawValue>>,
    /// The approximate length of the result as JSON.
    #[serde(skip)]
    size: usize,
}

pub(in crate::mcp) fn reply(tool: &Tool, mut result: ToolResult, replier: &Replier<'_>) -> Reply {
    let for_view = result.for_view.take();
    let result = call_result(tool, &mut result, replier.revision);
    match for_view {
        // No host shows `_meta` to its model.
        Some(page) => replier.result_with_meta(&result, "webmcp/page", *page),
        None => replier.large_result(&result, result.size),
    }
}

pub(in crate::mcp) fn call_result<'a>(
    tool: &Tool,
    result: &'a mut ToolResult,
    revision: Revision,
) -> CallResult<'a> {
    let structured_content = structured(tool, result, revision).unwrap_or_else(|error| {
        *result = ToolResult::error(error);
        None
    });
    match revision {
        Revision::March2025 => result.links_as_text(),
        // Codex uses this revision. It drops the blocks after a long block but keeps that block's
        // end, so the notes are appended to the block.
        Revision::June2025 if result.text().len() > LONG_BLOCK_BYTES => result.join_text_blocks(),
        _ => {}
    }
    let size = result.size_hint()
        + structured_content
            .as_ref()
            .map_or(0, |json| json.get().len());
    CallResult {
        result,
        structured_content,
        size,
    }
}
