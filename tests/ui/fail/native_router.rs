fn main() {
    let _ = webmcp_axum::finish(axum::Router::<()>::new());
}
