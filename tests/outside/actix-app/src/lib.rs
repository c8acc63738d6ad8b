//! Handlers in a library crate.

use actix_web::{post, web};
use webmcp_actix::{Header, NamedHeader, webmcp_tool};

#[derive(NamedHeader)]
#[header("X-Agent-Name")]
struct AgentName(String);

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Comment {
    text: String,
}

/// Comment.
#[cfg_attr(not(feature = "unmapped"), webmcp_tool(headers = { agent_name: AgentName }))]
#[cfg_attr(feature = "unmapped", webmcp_tool)]
#[post("/comments")]
pub async fn comment(Header(agent): Header<AgentName>, body: web::Json<Comment>) -> String {
    format!("{}: {}", agent.0, body.text)
}

/// Nothing refers to this, so only the registry keeps it.
#[webmcp_tool]
pub async fn forgotten() {}
