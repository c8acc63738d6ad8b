//! An inventory on Actix Web, whose handlers are tools in the browser and over MCP.

mod listen;
mod stock;

use actix_web::error::ErrorNotFound;
use actix_web::http::StatusCode;
use actix_web::web::{Data, Json, Path, Query};
use actix_web::{App, HttpServer, delete, get, patch, post};
use stock::{Count, Filter, Item, NewItem, Stock};
use webmcp_actix::{Header, NamedHeader, Progress, WebMcp, webmcp_tool};

type Found = actix_web::Result<Json<Item>>;

fn found(item: Option<Item>) -> Found {
    item.map(Json)
        .ok_or_else(|| ErrorNotFound("there is no item with this id"))
}

/// The name to record as the one who counted.
#[derive(NamedHeader)]
#[header("X-Agent-Name")]
struct AgentName(String);

/// List the items in stock.
#[webmcp_tool]
#[get("/items")]
async fn list_items(stock: Data<Stock>, filter: Query<Filter>) -> Json<Vec<Item>> {
    Json(stock.list(&filter))
}

/// Add an item to the stock.
#[webmcp_tool(destructive = false)]
#[post("/items")]
async fn create_item(stock: Data<Stock>, Json(item): Json<NewItem>) -> (Json<Item>, StatusCode) {
    (Json(stock.add(item)), StatusCode::CREATED)
}

/// Show one item.
#[webmcp_tool]
#[get("/items/{id}")]
async fn get_item(stock: Data<Stock>, id: Path<u64>) -> Found {
    found(stock.get(*id))
}

/// Correct an item's quantity after a count.
#[webmcp_tool(idempotent, headers = { agent_name: AgentName })]
#[patch("/items/{id}")]
async fn recount_item(
    stock: Data<Stock>,
    id: Path<u64>,
    Header(agent): Header<AgentName>,
    count: Json<Count>,
) -> Found {
    found(stock.recount(*id, &count, agent.0))
}

/// Remove an item for good.
#[webmcp_tool]
#[delete("/items/{id}")]
async fn delete_item(stock: Data<Stock>, id: Path<u64>) -> Found {
    found(stock.remove(*id))
}

/// Check that every item is on its shelf. This takes a while.
#[webmcp_tool]
#[get("/audit")]
async fn audit_stock(stock: Data<Stock>, progress: Progress) -> String {
    stock
        .audit(|done, total| progress.report(done, total))
        .await
}

/// Remove every item.
#[webmcp_tool(confirm = "Empty the whole stock?")]
#[delete("/items")]
async fn clear_stock(stock: Data<Stock>) -> String {
    stock.clear()
}

/// This has no attribute, so agents never learn of it.
#[get("/health")]
async fn health() -> &'static str {
    "ok"
}

#[actix_web::main]
async fn main() -> std::io::Result<()> {
    let stock = Data::new(Stock::default());
    let server = HttpServer::new(move || {
        let app = App::new()
            .service(
                WebMcp::new()
                    .page("/agent")
                    .mcp("/mcp")
                    .server_info("inventory", "1.0.0"),
            )
            .service((list_items, create_item, get_item, recount_item, delete_item))
            .service((audit_stock, clear_stock, health))
            .app_data(stock.clone());
        webmcp_actix::finish(app)
    });
    server.listen(listen::listen("/agent")?)?.run().await
}
