use std::io;

use actix_cors::Cors;
use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::error::ErrorUnauthorized;
use actix_web::middleware::{Next, from_fn};
use actix_web::web::{self, Json, JsonConfig, ServiceConfig, ThinData};
use actix_web::{App, HttpMessage, HttpServer, post};
use tracing::Instrument;
use webmcp_actix::{Lookups, Manifest, Progress, Tool, Tools, WebMcp, webmcp_tool};

use crate::{BODY_LIMIT, Item, STEPS, filter, others, stack};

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

/// Pack an item.
#[webmcp_tool]
#[post("/pack")]
async fn pack_item(progress: Progress, item: Json<Item>) -> Json<Item> {
    for done in 1..=STEPS {
        progress.report(done.into(), u64::from(STEPS));
        tokio::task::yield_now().await;
    }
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

async fn authenticate(
    once: ThinData<bool>,
    lookups: Lookups,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let token = request
        .headers()
        .get("authorization")
        .ok_or_else(|| ErrorUnauthorized(""))?
        .as_bytes()
        .to_vec();
    let lookup = stack::find_user(&token);
    let user = if once.0 {
        lookups.once(&token, lookup).await
    } else {
        lookup.await
    };
    request
        .extensions_mut()
        .insert(user.map_err(|()| ErrorUnauthorized(""))?);
    next.call(request).await
}

async fn trace(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let span = tracing::debug_span!("request", method = %request.method(), uri = %request.uri());
    let response = next.call(request).instrument(span.clone()).await?;
    tracing::debug!(parent: &span, status = response.status().as_u16(), "finished");
    Ok(response)
}

fn with_tools(config: &mut ServiceConfig, mode: &str, tools: usize) {
    let declared =
        others(tools).map(|(path, name)| Tool::handler(format!("POST {path}"), other).name(name));
    let webmcp = declared.fold(WebMcp::new().page("/agent").mcp("/mcp"), WebMcp::tool);
    // Actix tries routes in order, which is its own cost, so the measured one comes first.
    config
        .service(if mode == "filtered" {
            webmcp.provider(provider)
        } else {
            webmcp
        })
        .service((create_item, pack_item, measure));
    for (path, _) in others(tools) {
        config.service(webmcp_actix::web::resource(path).post(other));
    }
}

#[actix_web::main]
pub(crate) async fn serve(
    listener: std::net::TcpListener,
    mode: String,
    tools: usize,
) -> io::Result<()> {
    if mode == "bare" {
        let app = move || {
            others(tools).fold(App::new().service(create_item_bare), |app, (path, _)| {
                app.route(&path, web::post().to(other))
            })
        };
        return HttpServer::new(app)
            .workers(1)
            .disable_signals()
            .listen(listener)?
            .run()
            .await;
    }
    if mode.starts_with("stack") {
        stack::log_to_nowhere();
        let app = move || {
            let app = App::new().app_data(ThinData(mode == "stack-once"));
            let app = app.configure(|config| with_tools(config, &mode, tools));
            webmcp_actix::finish(
                app.wrap(from_fn(authenticate))
                    .wrap(Cors::permissive())
                    .wrap(from_fn(trace)),
            )
        };
        return HttpServer::new(app)
            .workers(1)
            .disable_signals()
            .listen(listener)?
            .run()
            .await;
    }
    let app = move || {
        webmcp_actix::finish(App::new().configure(|config| with_tools(config, &mode, tools)))
    };
    HttpServer::new(app)
        .workers(1)
        .disable_signals()
        .listen(listener)?
        .run()
        .await
}
