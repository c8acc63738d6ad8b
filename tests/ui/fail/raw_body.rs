use webmcp_axum::webmcp_tool;

#[webmcp_tool]
async fn upload(_body: axum::body::Body) {}

fn main() {}
