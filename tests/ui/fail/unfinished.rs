use webmcp_axum::Router;

async fn serve(listener: tokio::net::TcpListener, app: Router) {
    let _ = axum::serve(listener, app);
}

fn wrap(app: Router) {
    webmcp_axum::finish(app).unwrap().layer(axum::Extension(1));
}

fn main() {}
