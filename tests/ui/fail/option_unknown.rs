use webmcp_axum::webmcp_tool;

#[webmcp_tool(readonly)]
async fn list(#[webmcp(as = ())] _body: String) {}

// The function is still there, so this is no second error.
async fn caller() {
    list(String::new()).await;
}

fn main() {}
