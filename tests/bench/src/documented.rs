//! An Actix app with a tool for each operation of a document.

use std::io;

use actix_web::{App, HttpServer, web};
use webmcp_actix::{OpenApi, WebMcp};

/// Each worker reads the file itself, as in an app that makes its `WebMcp` inside the closure. The variable
/// `SEARCH` turns on tool search.
#[actix_web::main]
pub(crate) async fn serve(
    listener: std::net::TcpListener,
    file: String,
    workers: usize,
) -> io::Result<()> {
    let routes = std::fs::read_to_string(format!("{file}.routes"))?;
    // Actix tries routes in order, so `/gists/starred` must come before `/gists/{id}`.
    let mut routes: Vec<_> = routes.lines().map(str::to_owned).collect();
    routes.sort_by_key(|path| path.matches('{').count());
    let app = move || {
        let text = std::fs::read(&file).expect("the driver has written it");
        let document = if file.ends_with(".yaml") {
            OpenApi::from_yaml(text)
        } else {
            OpenApi::from_json(text)
        };
        let webmcp = WebMcp::new().mcp("/mcp").page("/agent");
        let webmcp = if std::env::var_os("SEARCH").is_some() {
            webmcp.tool_search()
        } else {
            webmcp
        };
        let app = App::new().service(webmcp.openapi(document.base_path("").expose_all()));
        webmcp_actix::finish(
            routes
                .iter()
                .fold(app, |app, path| app.route(path, web::to(async || "done"))),
        )
    };
    HttpServer::new(app)
        .workers(workers)
        .disable_signals()
        .listen(listener)?
        .run()
        .await
}
