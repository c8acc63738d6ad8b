use webmcp_axum::webmcp_tool;

#[webmcp_tool(headers = { token: "Authorization" })]
async fn me() {}

fn main() {}
