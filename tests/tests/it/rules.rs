//! The rules that the runtime has too. `tests/js/rules.test.js` holds it to the same table.

use axum::Json;
use serde_json::{Value, json};
use webmcp_actix::{Tool, WebMcp};
use webmcp_axum::routing::post;
use webmcp_axum::{Router, webmcp_tool};

use crate::support::{finish, rpc};

fn cases(rule: &str) -> Vec<(String, bool)> {
    let table: Value = serde_json::from_str(include_str!("../../rules.json")).unwrap();
    let side = |side: &str, holds| {
        table[rule][side].as_array().unwrap().iter().map(move |case| (case.as_str().unwrap().to_owned(), holds))
    };
    side("yes", true).chain(side("no", false)).collect()
}

/// The blocks of a result whose response has this header.
async fn blocks(header: &str, value: &str) -> Vec<Value> {
    #[webmcp_tool]
    async fn with_header(Json(header): Json<(String, String)>) -> ([(String, String); 1], &'static str) {
        ([header], "body")
    }

    let app = finish(Router::new().route("/", post(with_header)));
    let reply =
        rpc(app, "tools/call", json!({ "name": "with_header", "arguments": { "body": [header, value] } })).await;
    reply["result"]["content"].as_array().unwrap().clone()
}

#[actix_web::test]
async fn safe_methods() {
    for (method, is_safe) in cases("isSafe") {
        let webmcp = WebMcp::new().mcp("/mcp").tool(Tool::request("tool", format!("{method} /a")));
        let app = actix_web::App::new().service((webmcp, actix_web::web::resource("/a")));
        let app = webmcp_actix::finish(app).start().await.unwrap();
        assert_eq!(app.catalogue().tools().next().unwrap().hints().read_only, is_safe, "{method}");
    }
}

#[tokio::test]
async fn text_types() {
    for (media_type, is_text) in cases("isText") {
        assert_eq!(blocks("content-type", &media_type).await[0]["text"] == "body", is_text, "{media_type}");
    }
}

#[tokio::test]
async fn paging_links() {
    for (link, is_paging) in cases("isPaging") {
        assert_eq!(blocks("link", &link).await.len() == 2, is_paging, "{link}");
    }
}
