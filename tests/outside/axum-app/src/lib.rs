//! Handlers in a library crate, with the adapter under another name.

use agents::{Header, NamedHeader, webmcp_tool};
use axum::Json;

#[derive(NamedHeader)]
#[header("X-Agent-Name")]
pub struct AgentName(String);

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Comment {
    text: String,
}

/// Comment.
#[cfg_attr(not(feature = "unmapped"), webmcp_tool(headers = { agent_name: AgentName }))]
#[cfg_attr(feature = "unmapped", webmcp_tool)]
pub async fn comment(Header(agent): Header<AgentName>, Json(comment): Json<Comment>) -> String {
    format!("{}: {}", agent.0, comment.text)
}

/// Nothing refers to this, so only the registry keeps it.
#[webmcp_tool]
pub async fn forgotten() {}

/// The adapter's feature `ask` is off, so this must not compile.
#[cfg(feature = "confirming")]
#[webmcp_tool(confirm)]
pub async fn erase() {}
