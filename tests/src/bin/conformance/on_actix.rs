#[path = "handlers.rs"]
#[allow(
    clippy::duplicate_mod,
    reason = "the same handlers serve both frameworks"
)]
mod handlers;

use actix_web::http::StatusCode;
use actix_web::{HttpResponse as Response, HttpServer};
use webmcp_actix::web::{self, Json, Path, Query};
use webmcp_actix::{self as webmcp, App, WebMcp};

fn respond(status: u16, media_type: &'static str, body: &'static [u8]) -> Response {
    Response::build(StatusCode::from_u16(status).unwrap())
        .content_type(media_type)
        .body(body)
}

fn accepted(location: String) -> Response {
    Response::Accepted()
        .insert_header(("location", location))
        .finish()
}

#[actix_web::main]
pub(super) async fn serve(listener: std::net::TcpListener) -> std::io::Result<()> {
    macro_rules! app {
        ($($method:ident $path:literal $handler:ident)*) => { App::new()$(.route($path, web::$method().to(handlers::$handler)))* };
    }
    let app = || webmcp::finish(handlers::routes!(app).service(handlers::settings(WebMcp::new())));
    HttpServer::new(app).listen(listener)?.run().await
}
