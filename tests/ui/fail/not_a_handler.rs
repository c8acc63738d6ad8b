use webmcp_axum::webmcp_tool;

#[webmcp_tool]
struct Items;

#[webmcp_tool]
fn blocking() {}

#[webmcp_tool]
async fn generic<T>(_value: T) {}

#[webmcp_tool]
async fn generic_input<T>(_value: axum::Json<T>) {}

impl Items {
    #[webmcp_tool]
    async fn method(&self) {}
}

fn main() {}
