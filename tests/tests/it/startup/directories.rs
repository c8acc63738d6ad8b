//! What hosts and their directories are told.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use webmcp_axum::routing::get;
use webmcp_axum::{Caller, Finished, Router, Tool, ToolBuilder, WebMcp};

use crate::support::{rpc, rpc_in, webmcp};

fn start(webmcp: WebMcp) -> Finished {
    let routes = Router::new()
        .route("/", get("").post(""))
        .route("/.well-known/openai-apps-challenge", get(""));
    webmcp_axum::finish(routes.webmcp(webmcp)).unwrap()
}

fn tool(name: &str, route: &str) -> ToolBuilder {
    Tool::request(name, route)
        .title("A title")
        .description("A tool.")
}

#[tokio::test]
async fn every_revision_has_the_title_and_the_server_has_its_description() {
    let about = webmcp()
        .server_description("Notes for teams.")
        .website("https://notes.example");
    let app = start(about.tool(tool("read", "GET /")));
    for version in [None, Some("2025-06-18"), Some("2025-11-25")] {
        let listed = rpc_in(version, app.clone(), "tools/list", json!({})).await;
        assert_eq!(
            listed["result"]["tools"][0]["annotations"]["title"],
            "A title"
        );
    }
    let info = &rpc(
        app,
        "initialize",
        json!({ "protocolVersion": "2025-11-25" }),
    )
    .await["result"]["serverInfo"];
    assert_eq!(
        [&info["description"], &info["websiteUrl"]],
        ["Notes for teams.", "https://notes.example"]
    );
}

#[tokio::test]
async fn claude_code_is_told_of_a_large_budget_and_of_a_call_that_needs_a_person() {
    let tools = [
        tool("small", "GET /").budget(50_000),
        tool("large", "GET /").budget(120_000),
        tool("wipe", "POST /").confirm("Sure?"),
    ];
    for (settings, needs_person) in [
        (webmcp(), Value::Null),
        (
            webmcp().rely_on_host_approval(),
            json!({ "anthropic/requiresUserInteraction": true }),
        ),
    ] {
        let app = start(tools.clone().into_iter().fold(settings, WebMcp::tool));
        let listed = app
            .mcp_request("tools/list", json!({}), &Caller::new())
            .await
            .unwrap();
        let metas = [0, 1, 2].map(|index| listed["tools"][index]["_meta"].clone());
        assert_eq!(
            metas,
            [
                Value::Null,
                json!({ "anthropic/maxResultSizeChars": 124_096 }),
                needs_person
            ]
        );
    }
}

#[test]
fn the_catalogue_lists_what_a_directory_would_refuse() {
    let ready = webmcp()
        .server_info("Notes", "1")
        .view_domain("https://notes.example")
        .tool(Tool::view("ui://a", ""))
        .tool(tool("read", "GET /"));
    assert!(start(ready).catalogue().directory_problems().is_empty());

    let method =
        json!({ "type": "object", "properties": { "method": { "enum": ["GET", "POST"] } } });
    let unready = webmcp()
        .behind_auth()
        .tool(tool(&"n".repeat(65), "GET /"))
        .tool(Tool::request("bare", "GET /"))
        .tool(tool("proxy", "POST /").reads_json(method))
        .tool(Tool::view("ui://a", "").meta(json!({ "ui": { "domain": "a.example" } })));
    let app =
        webmcp_axum::finish(Router::new().route("/", get("").post("")).webmcp(unready)).unwrap();
    let problems = app.catalogue().directory_problems();
    let causes = [
        "OAuth",
        "`server_info`",
        "challenge",
        "64",
        "title",
        "description",
        "unsafe",
        "`view_domain`",
        "`ui.domain`",
    ];
    assert_eq!(problems.len(), causes.len(), "{problems:?}");
    assert!(
        problems
            .iter()
            .zip(causes)
            .all(|(problem, cause)| problem.message().contains(cause)),
        "{problems:?}"
    );
}

#[test]
fn an_expired_origin_trial_token_is_a_warning() {
    for (expiry, warnings) in [(1_700_000_000_u64, 1), (99_000_000_000, 0)] {
        let token = BASE64_STANDARD
            .encode([vec![3; 69], json!({ "expiry": expiry }).to_string().into()].concat());
        assert_eq!(
            start(webmcp().origin_trial(token))
                .catalogue()
                .warnings()
                .len(),
            warnings
        );
    }
}
