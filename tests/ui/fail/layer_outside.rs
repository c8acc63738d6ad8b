use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use tower_layer::Layer;

async fn serve(listener: tokio::net::TcpListener, app: webmcp_axum::Router) {
    let deny_admin = from_fn(async |request: Request, next: Next| next.run(request).await);
    let wrapped = deny_admin.layer(webmcp_axum::finish(app).unwrap());
    let _ = axum::ServiceExt::<Request>::into_make_service(wrapped);
}

fn main() {}
