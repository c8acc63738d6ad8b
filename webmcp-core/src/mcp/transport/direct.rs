//! Requests with no HTTP round them: for tests, and for each line of stdio.

use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value, json};

use super::answer::{Via, answer};
use super::gate::gate;
use super::outbox::Outbox;
use super::stream::Channel;
use crate::call::{Arguments, Call, Ended, Exchange, Reader, Retry};
use crate::mcp::methods::Server;
use crate::mcp::methods::tools::structured;
use crate::mcp::protocol::message::{self, Received};
use crate::mcp::protocol::{Code, Fault, Revision};
use crate::tool::{Reporter, Surface, ToolResult, ToolSet};

/// The caller's tools, or what the app has said in turning them away.
async fn admit<E: Exchange>(exchange: &mut E, tools: ToolSet) -> Result<ToolSet, ToolResult> {
    let limits = &tools.terms().limits.clone();
    let mut response = match gate(exchange, tools).await {
        Ok((_, tools)) => return Ok(tools),
        Err(response) => response,
    };
    let (reporter, surface) = (Reporter::default(), Surface::Mcp);
    let reader = Reader { method: "GET", tool: None, selection: &[], reporter, is_resource: false, surface, limits };
    Err(reader.read::<E>(&mut response).await)
}

/// The reply to a message, if it needs one. It speaks `agreed` unless it names a revision, and its progress goes to `outbox`.
pub(super) async fn reply_to<E: Exchange>(
    server: &Server,
    mut exchange: E,
    tools: ToolSet,
    message: Bytes,
    agreed: Revision,
    outbox: Option<Arc<Outbox>>,
) -> Option<Vec<u8>> {
    match admit(&mut exchange, tools).await {
        Ok(tools) => {
            answer(server, exchange, &tools, message, Via::Messages(agreed), &mut Channel::of_messages(outbox))
                .await
                .into_reply()
        }
        Err(refusal) => {
            let (Received::Request(message::Request { id, .. }) | Received::Faulty(Some(id), _)) =
                message::read(&message)
            else {
                return None;
            };
            Some(
                Fault::new(Code::InvalidRequest, format!("the app turns this caller away: {}", refusal.text()))
                    .to_json(Some(id)),
            )
        }
    }
}

/// Makes a request in the newest revision, as a client that can be asked anything, and gives its result or its error.
pub(crate) async fn request_directly<E: Exchange>(
    server: &Server,
    exchange: E,
    tools: ToolSet,
    method: &str,
    mut params: Value,
) -> Result<Value, Value> {
    if params.is_null() || params.as_object().is_some_and(|params| !params.contains_key("_meta")) {
        let capabilities = json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {}, "roots": {} });
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": Revision::Modern.as_str(),
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        });
    }
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
    let reply = reply_to(server, exchange, tools, message.into(), Revision::Modern, None).await.unwrap_or_default();
    let mut reply: Value = serde_json::from_slice(&reply).map_err(|error| json!({ "message": error.to_string() }))?;
    reply.get_mut("result").map(Value::take).ok_or_else(|| reply["error"].take())
}

/// Calls a tool with no JSON-RPC around it, for tests.
pub(crate) async fn call_directly<E: Exchange>(
    mut exchange: E,
    tools: ToolSet,
    name: &str,
    arguments: &Value,
) -> ToolResult {
    let limits = tools.terms().limits;
    let tools = match admit(&mut exchange, tools).await {
        Ok(tools) => tools,
        Err(refusal) => return refusal,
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
    let Ended { tool, result, .. } = call.send(exchange, &tools, Reporter::default()).await.read::<E>(&limits).await;
    structured(tool, &result, Revision::Modern).err().unwrap_or(result)
}
