use actix_web::{App, HttpServer};
use webmcp_actix::{WebMcp, finish};

#[actix_web::main]
async fn main() -> std::io::Result<()> {
    let app = || {
        App::new()
            .service(WebMcp::new().page("/agent").mcp("/mcp"))
            .service(actix_app::comment)
    };
    let server = HttpServer::new(move || finish(app())).bind("127.0.0.1:0")?;
    println!("http://{}", server.addrs()[0]);
    server.run().await
}
