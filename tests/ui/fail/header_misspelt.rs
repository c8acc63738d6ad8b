#[derive(webmcp_axum::NamedHeader)]
#[header("X Agent Name")]
struct AgentName(String);

fn main() {}
