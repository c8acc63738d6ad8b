use serde_json::Value;

use super::gate::gate;
use crate::call::{Arguments, Call, Ended, Exchange, Reader, Retry};
use crate::mcp::methods::tools::structured;
use crate::mcp::protocol::Revision;
use crate::tool::{Reporter, Surface, ToolResult, ToolSet};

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
            let reader = Reader {
                method: "GET",
                tool: None,
                selection: &[],
                reporter: Reporter::default(),
                is_resource: false,
                surface: Surface::Mcp,
                limits: &limits,
            };
            return reader.read::<E>(&mut response).await;
        }
    };
    let mut call = match Arguments::parse(&arguments.to_string())
        .map(|arguments| Call::of(&tools, name, &arguments, |tool| tool.0.roles.is_callable))
    {
        Ok(Some(call)) => call,
        Ok(None) => return ToolResult::error(format!("There is no tool `{name}`.")),
        Err(fault) => return ToolResult::error(fault),
    };
    if let Err(cause) = call.resume(&tools, &exchange, Retry::default(), None) {
        return ToolResult::error(cause.to_owned());
    }
    let Ended { tool, result, .. } = call.send(exchange, Reporter::default()).await.read::<E>(&limits).await;
    structured(tool, &result, Revision::Modern).err().unwrap_or(result)
}
