use std::io;

use actix_web::web::{self, Json, JsonConfig, ServiceConfig};
use actix_web::{App, HttpServer, post};
use webmcp_actix::{Manifest, Tool, Tools, WebMcp, routing, webmcp_tool};

use crate::{BODY_LIMIT, Item, filter, others};

/// Create an item.
#[webmcp_tool]
#[post("/items")]
async fn create_item(item: Json<Item>) -> Json<Item> {
    item
}

#[post("/items")]
async fn create_item_bare(item: Json<Item>) -> Json<Item> {
    item
}

/// Create an item.
#[webmcp_tool]
async fn other(item: Json<Item>) -> Json<Item> {
    item
}

/// Measure an item's name.
#[webmcp_tool]
#[post("/measure", app_data = JsonConfig::default().limit(BODY_LIMIT))]
async fn measure(item: Json<Item>) -> Json<usize> {
    Json(item.name.len())
}

async fn provider(mut tools: Tools) -> Manifest {
    filter(&mut tools);
    Manifest::new(tools)
}

fn with_tools(config: &mut ServiceConfig, mode: &str, tools: usize) {
    let declared = others(tools).map(|(path, name)| Tool::handler(format!("POST {path}"), other).name(name));
    let webmcp = declared.fold(WebMcp::new().page("/agent").mcp("/mcp"), WebMcp::tool);
    // Actix tries routes in order, which is its own cost, so the measured one comes first.
    config.service(if mode == "filtered" { webmcp.provider(provider) } else { webmcp }).service((create_item, measure));
    for (path, _) in others(tools) {
        config.service(routing::route(path, routing::post().to(other)));
    }
}

#[actix_web::main]
pub(crate) async fn serve(listener: std::net::TcpListener, mode: String, tools: usize) -> io::Result<()> {
    if mode == "bare" {
        let app = move || {
            others(tools)
                .fold(App::new().service(create_item_bare), |app, (path, _)| app.route(&path, web::post().to(other)))
        };
        return HttpServer::new(app).workers(1).disable_signals().listen(listener)?.run().await;
    }
    let app = move || webmcp_actix::finish(App::new().configure(|config| with_tools(config, &mode, tools)));
    HttpServer::new(app).workers(1).disable_signals().listen(listener)?.run().await
}
