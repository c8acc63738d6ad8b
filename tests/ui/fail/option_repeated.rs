use webmcp_axum::webmcp_tool;

#[webmcp_tool(name = "a", name = "b")]
async fn list() {}

fn main() {}
