use webmcp_axum::webmcp_tool;

#[webmcp_tool(read_only, destructive)]
async fn list() {}

fn main() {}
