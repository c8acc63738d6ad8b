use webmcp_axum::webmcp_tool;

#[webmcp_tool]
async fn upload(_parts: axum::extract::Multipart) {}

fn main() {}
