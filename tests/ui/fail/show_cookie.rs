use webmcp_axum::webmcp_tool;

#[webmcp_tool(show_headers = ["Link", "Set-Cookie"])]
async fn list() {}

fn main() {}
