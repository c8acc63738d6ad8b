//! Which methods only read, which media types are text, and which links are for paging.

use axum::Json;
use serde_json::{Value, json};
use webmcp_actix::{Tool, WebMcp};
use webmcp_axum::routing::post;
use webmcp_axum::{Router, webmcp_tool};

use crate::support::{finish, rpc};

/// Pairs each input with whether the rule holds for it.
fn cases(holds: &[&'static str], does_not: &[&'static str]) -> Vec<(&'static str, bool)> {
    holds
        .iter()
        .map(|input| (*input, true))
        .chain(does_not.iter().map(|input| (*input, false)))
        .collect()
}

/// The blocks of a result whose response has this header.
async fn blocks(header: &str, value: &str) -> Vec<Value> {
    #[webmcp_tool]
    async fn with_header(
        Json(header): Json<(String, String)>,
    ) -> ([(String, String); 1], &'static str) {
        ([header], "body")
    }

    let app = finish(Router::new().route("/", post(with_header)));
    let reply = rpc(
        app,
        "tools/call",
        json!({ "name": "with_header", "arguments": { "body": [header, value] } }),
    )
    .await;
    reply["result"]["content"].as_array().unwrap().clone()
}

#[actix_web::test]
async fn safe_methods() {
    for (method, is_safe) in cases(
        &["GET", "HEAD", "OPTIONS", "QUERY"],
        &["POST", "PUT", "PATCH", "DELETE", "PURGE"],
    ) {
        let webmcp = WebMcp::new()
            .mcp("/mcp")
            .tool(Tool::request("tool", format!("{method} /a")));
        let app = actix_web::App::new().service((webmcp, actix_web::web::resource("/a")));
        let app = webmcp_actix::finish(app).start().await.unwrap();
        assert_eq!(
            app.catalogue().tools().next().unwrap().hints().read_only,
            is_safe,
            "{method}"
        );
    }
}

#[tokio::test]
async fn text_types() {
    let text = [
        "text/plain",
        "text/csv; header=present",
        "application/json",
        "Application/Problem+JSON; charset=UTF-8",
        "application/xml",
        "image/svg+xml",
        "application/yaml",
        "application/x-yaml",
        "application/toml",
        "application/javascript",
        "application/x-ndjson",
        "application/jsonl",
        "application/x-www-form-urlencoded",
    ];
    let binary = [
        "application/pdf",
        "application/octet-stream; name=a.json",
        "application/json+zip",
        "application/notjson",
        "image/tiff",
    ];
    for (media_type, is_text) in cases(&text, &binary) {
        assert_eq!(
            blocks("content-type", media_type).await[0]["text"] == "body",
            is_text,
            "{media_type}"
        );
    }
}

#[tokio::test]
async fn paging_links() {
    let paging = [
        "</a?page=2>; rel=\"next\"",
        "</a>;rel=prev",
        "</a>; rel=previous",
        "</a>; rel=first; title=x",
        "</a>; REL=\"Last\"",
        "</a>; rel = next",
        "</a>; rel=\"alternate next\"",
        "</a.css>; rel=stylesheet, </a>; rel=next",
        "</a;b,c>; title=\"a;b\"; rel=next",
    ];
    let other = [
        "</a.css>; rel=stylesheet",
        "</a>; rel=\"next-archive\"",
        "</a>; rel=\"https://a.example/next\"",
        "</a?rel=next>; rel=preload",
        "</a;rel=next;>; rel=preload",
        "</a>; title=\"a; rel=next\"",
        "</a>; xrel=next",
        "</next>",
    ];
    for (link, is_paging) in cases(&paging, &other) {
        assert_eq!(blocks("link", link).await.len() == 2, is_paging, "{link}");
    }
}
