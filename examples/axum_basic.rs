//! An inventory on Axum, whose handlers are tools in the browser and over MCP.

mod listen;
mod stock;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use stock::{Count, Filter, Item, NewItem, Stock};
use tokio::net::TcpListener;
use webmcp_axum::routing::get;
use webmcp_axum::{Header, NamedHeader, Progress, Router, WebMcp, webmcp_tool};

type Found = Result<Json<Item>, (StatusCode, &'static str)>;

fn found(item: Option<Item>) -> Found {
    item.map(Json)
        .ok_or((StatusCode::NOT_FOUND, "there is no item with this id"))
}

/// The name to record as the one who counted.
#[derive(NamedHeader)]
#[header("X-Agent-Name")]
struct AgentName(String);

/// List the items in stock.
#[webmcp_tool]
async fn list_items(State(stock): State<Stock>, Query(filter): Query<Filter>) -> Json<Vec<Item>> {
    Json(stock.list(&filter))
}

/// Add an item to the stock.
#[webmcp_tool(destructive = false)]
async fn create_item(
    State(stock): State<Stock>,
    Json(item): Json<NewItem>,
) -> (StatusCode, Json<Item>) {
    (StatusCode::CREATED, Json(stock.add(item)))
}

/// Show one item.
#[webmcp_tool]
async fn get_item(State(stock): State<Stock>, Path(id): Path<u64>) -> Found {
    found(stock.get(id))
}

/// Correct an item's quantity after a count.
#[webmcp_tool(idempotent, headers = { agent_name: AgentName })]
async fn recount_item(
    State(stock): State<Stock>,
    Path(id): Path<u64>,
    Header(agent): Header<AgentName>,
    Json(count): Json<Count>,
) -> Found {
    found(stock.recount(id, &count, agent.0))
}

/// Remove an item for good.
#[webmcp_tool]
async fn delete_item(State(stock): State<Stock>, Path(id): Path<u64>) -> Found {
    found(stock.remove(id))
}

/// Check that every item is on its shelf. This takes a while.
#[webmcp_tool]
async fn audit_stock(State(stock): State<Stock>, progress: Progress) -> String {
    stock
        .audit(|done, total| progress.report(done, total))
        .await
}

/// Remove every item.
#[webmcp_tool(confirm = "Empty the whole stock?")]
async fn clear_stock(State(stock): State<Stock>) -> String {
    stock.clear()
}

/// This has no attribute, so agents never learn of it.
async fn health() -> &'static str {
    "ok"
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let app = Router::new()
        .route(
            "/items",
            get(list_items).post(create_item).delete(clear_stock),
        )
        .route("/audit", get(audit_stock))
        .route(
            "/items/{id}",
            get(get_item).patch(recount_item).delete(delete_item),
        )
        .route("/health", get(health))
        .webmcp(
            WebMcp::new()
                .page("/agent")
                .mcp("/mcp")
                .server_info("inventory", "1.0.0"),
        )
        .with_state(Stock::default());
    let app = webmcp_axum::finish(app)?;
    axum::serve(TcpListener::from_std(listen::listen("/agent")?)?, app).await
}
