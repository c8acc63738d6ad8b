use axum_extra::{TypedHeader, headers::IfMatch};
use webmcp_axum::webmcp_tool;

type Version = TypedHeader<IfMatch>;

#[webmcp_tool]
async fn update(_version: Version) {}

fn main() {}
