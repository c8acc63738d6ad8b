use webmcp_axum::webmcp_tool;

#[webmcp_tool(name = "list items")]
async fn list() {}

fn main() {}
