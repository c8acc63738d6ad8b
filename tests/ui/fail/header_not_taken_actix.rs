use actix_web::http::header::IfMatch;
use webmcp_actix::webmcp_tool;

#[webmcp_tool(headers = { version: IfMatch })]
async fn update() {}

fn main() {}
