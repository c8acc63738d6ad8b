use actix_web::{http::header::IfMatch, put, web};
use webmcp_actix::webmcp_tool;

#[webmcp_tool]
#[put("/item")]
async fn update(_version: web::Header<IfMatch>) -> &'static str {
    ""
}

fn main() {}
