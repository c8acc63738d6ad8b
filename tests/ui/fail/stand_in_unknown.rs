use webmcp_axum::webmcp_tool;

struct Note;

#[webmcp_tool]
async fn upload(#[webmcp(as = Note)] _body: String) {}

fn main() {}
