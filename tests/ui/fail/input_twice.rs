use webmcp_axum::webmcp_tool;

#[webmcp_tool(headers = { trace: "X-Trace", trace: "X-Span" })]
async fn trace() {}

fn main() {}
