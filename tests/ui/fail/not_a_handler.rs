use webmcp_axum::webmcp_tool;

#[webmcp_tool]
struct Items;

#[webmcp_tool]
fn blocking() {}

#[webmcp_tool]
async fn generic<T>(_value: T) {}

impl Items {
    #[webmcp_tool]
    async fn method(&self) {}
}

fn main() {}
