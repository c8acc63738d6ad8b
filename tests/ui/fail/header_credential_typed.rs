use axum_extra::TypedHeader;
use axum_extra::headers::{Authorization, authorization::Bearer};
use webmcp_axum::webmcp_tool;

#[webmcp_tool(headers = { token: Authorization<Bearer> })]
async fn me(_token: TypedHeader<Authorization<Bearer>>) {}

fn main() {}
