use webmcp_axum::webmcp_tool;

#[webmcp_tool(headers = { one: "X-Trace", other: "x-trace" })]
async fn trace() {}

fn main() {}
