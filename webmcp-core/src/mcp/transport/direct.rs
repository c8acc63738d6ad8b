use serde_json::Value;

use super::gate::gate;
use crate::call::{Arguments, Call, Exchange, Reader};
use crate::mcp::methods::tools::structured;
use crate::mcp::protocol::Revision;
use crate::tool::{Surface, ToolResult, ToolSet};

/// Calls a tool with no JSON-RPC around it, for tests.
pub(crate) async fn call_directly<E: Exchange>(
    mut exchange: E,
    tools: ToolSet,
    name: &str,
    arguments: &Value,
) -> ToolResult {
    let limits = tools.terms().limits;
    let tools = match gate(&mut exchange, tools).await {
        Ok((_, tools)) => tools,
        Err(mut response) => {
            let reader = Reader { method: "GET", tool: None, selection: &[], surface: Surface::Mcp, limits: &limits };
            return reader.read::<E>(&mut response).await;
        }
    };
    let Some(tool) = tools.get(name) else {
        return ToolResult::error(format!("There is no tool `{name}`."));
    };
    let call = match serde_json::from_str::<Option<Arguments<'_>>>(&arguments.to_string()) {
        Ok(arguments) => Call::prepare(tool, &tools.bound, &arguments.unwrap_or_default()),
        Err(error) => return ToolResult::error(error.to_string()),
    };
    let result = call.run(exchange, &limits).await.0.result;
    structured(tool, &result, Revision::Modern).err().unwrap_or(result)
}
