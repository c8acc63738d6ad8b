use webmcp_axum::{NamedHeader, webmcp_tool};

#[derive(NamedHeader)]
#[header("X-Agent-Name")]
struct AgentName(String);

#[webmcp_tool(headers = { agent_name: AgentName })]
async fn comment(_id: axum::extract::Path<u64>) {}

fn main() {}
