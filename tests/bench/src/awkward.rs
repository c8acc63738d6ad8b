//! An app with one response that is awkward to turn into text, or to cut to a budget.

use std::io;

use axum::body::Bytes;
use webmcp_axum::routing::get;
use webmcp_axum::{Router, Tool, WebMcp};

/// Returns the media type and the body, which has `count` pieces.
fn response(kind: &str, count: usize) -> (&'static str, String) {
    let items = || format!("[{}0]", r#""line 0", "#.repeat(count));
    match kind {
        "fonts" => (
            "text/html",
            (0..count)
                .map(|n| format!(r##"<p><font color="#{n:06}">line</p>"##))
                .collect(),
        ),
        "lists" => ("text/html", "<ul><li>line".repeat(count)),
        "table" => (
            "text/html",
            format!("<table>{}", "<tr><td>line</td><td>line</td>".repeat(count)),
        ),
        "flat" => ("application/json", format!(r#"{{"a":{}}}"#, items())),
        _ => (
            "application/json",
            format!(
                r#"{{"first":"line",{}"a":{}{}"#,
                r#""a":{"#.repeat(39),
                items(),
                "}".repeat(40)
            ),
        ),
    }
}

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn serve(
    listener: std::net::TcpListener,
    kind: &str,
    count: usize,
) -> io::Result<()> {
    let (media_type, body) = response(kind, count);
    let tool = Tool::request("awkward", "GET /awkward")
        .description("Read it.")
        .html_as_text(true)
        .budget(4096);
    let app = Router::new()
        .route(
            "/awkward",
            get(([("content-type", media_type)], Bytes::from(body))),
        )
        .webmcp(
            WebMcp::new()
                .mcp("/mcp")
                .max_result_bytes(64 << 20)
                .tool(tool),
        );
    axum::serve(
        tokio::net::TcpListener::from_std(listener)?,
        webmcp_axum::finish(app)?,
    )
    .await
}
