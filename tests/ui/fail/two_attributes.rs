use webmcp_axum::{webmcp_resource, webmcp_tool};

#[webmcp_tool]
#[webmcp_resource]
async fn note() {}

fn main() {}
