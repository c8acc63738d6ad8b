use axum::extract::Query;
use webmcp_axum::webmcp_tool;

#[derive(serde::Deserialize)]
struct Filter {}

#[webmcp_tool]
async fn list(_filter: Query<Filter>) {}

fn main() {}
