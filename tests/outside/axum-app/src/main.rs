use agents::{Router, WebMcp, routing::post};

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let app = Router::new()
        .route("/comments", post(axum_app::comment))
        .webmcp(WebMcp::new().page("/agent").mcp("/mcp"));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    axum::serve(listener, agents::finish(app)?).await
}
