fn main() {
    let _ = webmcp_axum::finish(axum::Router::<()>::new());
    let _ = axum::Router::<()>::new().webmcp(webmcp_axum::WebMcp::new());
}
