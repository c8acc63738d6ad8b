use webmcp_axum::{Header, NamedHeader, webmcp_tool};

#[derive(NamedHeader)]
#[header("X-Agent-Name")]
struct AgentName(String);

#[webmcp_tool]
async fn comment(_agent: Header<AgentName>) {}

fn main() {}
