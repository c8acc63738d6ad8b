#[path = "handlers.rs"]
mod handlers;

use axum::extract::{Json, Path, Query};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use webmcp_axum::{self as webmcp, Router, WebMcp, routing};

fn respond(status: u16, media_type: &'static str, body: &'static [u8]) -> Response {
    (
        StatusCode::from_u16(status).unwrap(),
        [("content-type", media_type)],
        body,
    )
        .into_response()
}

fn accepted(location: String) -> Response {
    (StatusCode::ACCEPTED, [("location", location)]).into_response()
}

#[tokio::main]
pub(super) async fn serve(listener: std::net::TcpListener) -> std::io::Result<()> {
    macro_rules! app {
        ($($method:ident $path:literal $handler:ident)*) => { Router::new()$(.route($path, routing::$method(handlers::$handler)))* };
    }
    let app = handlers::routes!(app).webmcp(handlers::settings(WebMcp::new()));
    axum::serve(
        tokio::net::TcpListener::from_std(listener)?,
        webmcp::finish(app)?,
    )
    .await
}
