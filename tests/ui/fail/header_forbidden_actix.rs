use actix_web::{http::header::Date, web};
use webmcp_actix::webmcp_tool;

#[webmcp_tool(headers = { date: Date })]
async fn when(_date: web::Header<Date>) {}

fn main() {}
