use std::io;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use tokio::net::TcpListener;
use tower_http::cors::CorsLayer;
use tower_http::trace::TraceLayer;
use webmcp_axum::routing::{get, post};
use webmcp_axum::sign_in::{Account, SignIn, SqliteStore, UserCredentials};
use webmcp_axum::{Lookups, Manifest, Progress, Router, Tool, Tools, WebMcp, webmcp_tool};

use crate::{BODY_LIMIT, Item, STEPS, filter, others, stack};

/// Create an item.
#[webmcp_tool]
async fn create_item(item: Json<Item>) -> Json<Item> {
    item
}

/// Pack an item.
#[webmcp_tool]
async fn pack_item(progress: Progress, item: Json<Item>) -> Json<Item> {
    for done in 1..=STEPS {
        progress.report(done.into(), u64::from(STEPS));
        tokio::task::yield_now().await;
    }
    item
}

/// Measure an item's name.
#[webmcp_tool]
async fn measure(item: Json<Item>) -> Json<usize> {
    Json(item.name.len())
}

async fn authenticate(
    State(once): State<bool>,
    lookups: Lookups,
    mut request: Request,
    next: Next,
) -> Result<Response, StatusCode> {
    let token = request
        .headers()
        .get("authorization")
        .ok_or(StatusCode::UNAUTHORIZED)?
        .as_bytes()
        .to_vec();
    let lookup = stack::find_user(&token);
    let user = if once {
        lookups.once(&token, lookup).await
    } else {
        lookup.await
    };
    request
        .extensions_mut()
        .insert(user.map_err(|()| StatusCode::UNAUTHORIZED)?);
    Ok(next.run(request).await)
}

/// A page of about 280 bytes for each record.
fn records(count: usize) -> String {
    let notes = "n".repeat(200);
    let mut page = String::with_capacity(count * 300) + r#"{"items":["#;
    for id in 0..count {
        page += &format!(
            r#"{{"id":{id},"name":"record {id}","notes":"{notes}","owner":{{"name":"owner {id}"}}}},"#
        );
    }
    page.pop();
    page + r#"],"next":"end"}"#
}

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn serve(
    listener: std::net::TcpListener,
    mode: &str,
    tools: usize,
) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    let app = Router::new()
        .route("/items", post(create_item))
        .route("/pack", post(pack_item))
        .route(
            "/measure",
            post(measure).layer(DefaultBodyLimit::max(BODY_LIMIT)),
        );
    let app = others(if mode == "shaped" { 0 } else { tools })
        .fold(app, |app, (path, _)| app.route(&path, post(create_item)));
    let declared = others(tools)
        .map(|(path, name)| Tool::handler(format!("POST {path}"), create_item).name(name));
    let webmcp = || declared.fold(WebMcp::new().page("/agent").mcp("/mcp"), WebMcp::tool);
    let provider = async |mut tools: Tools| {
        filter(&mut tools);
        Manifest::new(tools)
    };
    match mode {
        "bare" => axum::serve(listener, app.into_native().into_make_service()).await,
        "rmcp" => {
            axum::serve(
                listener,
                app.into_native()
                    .route_service("/mcp", crate::on_rmcp::service(tools))
                    .into_make_service(),
            )
            .await
        }
        "shaped" => {
            // Made once, so that the memory of a call is ours alone.
            let page = Bytes::from(records(tools));
            let app = app.route(
                "/records",
                get(([("content-type", "application/json")], page)),
            );
            let tool = Tool::request("records", "GET /records")
                .description("List records.")
                .fields("fields");
            let webmcp = WebMcp::new()
                .mcp("/mcp")
                .tool(tool.clone())
                .tool(tool.name("brief").budget(16 << 10));
            axum::serve(listener, webmcp_axum::finish(app.webmcp(webmcp))?).await
        }
        "filtered" => {
            axum::serve(
                listener,
                webmcp_axum::finish(app.webmcp(webmcp().provider(provider)))?,
            )
            .await
        }
        "search" => {
            axum::serve(
                listener,
                webmcp_axum::finish(app.webmcp(webmcp().tool_search()))?,
            )
            .await
        }
        "signed-in" => {
            let store = SqliteStore::open(std::env::current_exe()?.with_extension("sqlite")).await;
            let sign_in = SignIn::new("https://bench.example", store?)
                .login_page("/login")
                .user(async || Account::new("ann"))
                .act_as(async |grant| UserCredentials::new().extension(grant.user));
            let app = app.route("/check", post(create_item));
            let read = Tool::handler("POST /check", create_item)
                .name("check_item")
                .read_only(true);
            let webmcp = webmcp().tool(read).behind_auth().sign_in(sign_in);
            axum::serve(listener, webmcp_axum::finish(app.webmcp(webmcp))?).await
        }
        "stack" | "stack-once" => {
            stack::log_to_nowhere();
            let app = app
                .webmcp(webmcp())
                .layer(from_fn_with_state(mode == "stack-once", authenticate))
                .layer(CorsLayer::permissive())
                .layer(TraceLayer::new_for_http());
            axum::serve(listener, webmcp_axum::finish(app)?).await
        }
        _ => axum::serve(listener, webmcp_axum::finish(app.webmcp(webmcp()))?).await,
    }
}
