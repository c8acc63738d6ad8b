//! A result is text, unless the author promises a schema or the client needs structured content.

use axum::Json;
use axum::response::Html;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use webmcp_axum::routing::get;
use webmcp_axum::{Caller, Finished, Router, Tool, WebMcp, webmcp_tool};

use crate::support::{assert_fails, rpc, rpc_in, webmcp};

#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Page {
    id: u64,
    #[schemars(url)]
    next: &'static str,
    items: Vec<u32>,
}

/// Show a page.
#[webmcp_tool(fields, budget = 1024)]
async fn page() -> ([(&'static str, &'static str); 1], Json<Page>) {
    let page = Page {
        id: 9_007_199_254_740_993,
        next: "/?a[b]=1",
        items: (0..1000).collect(),
    };
    ([("link", "</?page=2>; rel=next")], Json(page))
}

/// List rows.
#[webmcp_tool(fields)]
async fn rows() -> Json<Vec<Page>> {
    Json(vec![Page {
        id: 1,
        next: "",
        items: Vec::new(),
    }])
}

/// Count, and never promise a schema.
#[webmcp_tool(output_schema = false)]
async fn count() -> Json<u32> {
    Json(3)
}

fn serve(webmcp: WebMcp) -> Finished {
    let routes = Router::new()
        .route("/", get(page))
        .route("/rows", get(rows))
        .route("/count", get(count));
    webmcp_axum::finish(
        routes
            .route("/login", get(Html("<p>Log in")))
            .webmcp(webmcp),
    )
    .unwrap()
}

async fn call(app: &Finished, name: &str, arguments: Value) -> Value {
    app.mcp_request(
        "tools/call",
        json!({ "name": name, "arguments": arguments }),
        &Caller::new(),
    )
    .await
    .unwrap()
}

async fn output_schemas(app: Finished) -> Value {
    let tools = rpc(app, "tools/list", json!({})).await["result"]["tools"].take();
    tools
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| (tool["name"].as_str().unwrap(), tool["outputSchema"].clone()))
        .collect()
}

#[tokio::test]
async fn by_default_a_result_is_only_text() {
    let app = serve(webmcp());
    assert_eq!(
        output_schemas(app.clone()).await,
        json!({ "page": null, "rows": null, "count": null })
    );
    for name in ["page", "rows", "count"] {
        assert_eq!(
            call(&app, name, json!({})).await.get("structuredContent"),
            None
        );
        for version in ["2025-11-25", "2025-06-18"] {
            let reply = rpc_in(
                Some(version),
                app.clone(),
                "tools/call",
                json!({ "name": name }),
            )
            .await;
            assert_eq!(reply["result"].get("structuredContent"), None);
        }
    }
    let blocks = call(&app, "page", json!({})).await["content"].to_string();
    assert!(
        ["9007199254740993", "page=2", "Left out"]
            .iter()
            .all(|part| blocks.contains(part)),
        "{blocks}"
    );
}

#[tokio::test]
async fn a_client_that_names_no_revision_gets_an_object_for_other_json() {
    let structured = async |name| {
        rpc_in(None, serve(webmcp()), "tools/call", json!({ "name": name })).await["result"]["structuredContent"].take()
    };
    assert_eq!(structured("count").await, json!({ "result": 3 }));
    assert_eq!(structured("page").await, Value::Null);
}

#[tokio::test]
async fn with_a_schema_headers_notes_and_exact_ids_are_in_the_structured_content() {
    let app = serve(webmcp().output_schemas());
    let schemas = output_schemas(app.clone()).await;
    assert!(
        schemas["count"].is_null() && !schemas.to_string().contains("format"),
        "{schemas}"
    );
    assert!(schemas["page"]["properties"]["_webmcp"].is_object());

    let structured = call(&app, "page", json!({})).await["structuredContent"].take();
    assert_eq!(
        (
            &structured["next"],
            &structured["_webmcp"]["headers"]["Link"]
        ),
        (&json!("/?a[b]=1"), &json!("</?page=2>; rel=next"))
    );
    assert!(
        structured["_webmcp"]["note"]
            .as_str()
            .unwrap()
            .contains("Left out")
    );
    assert!(
        structured["_webmcp"]["exact"]
            .as_str()
            .unwrap()
            .contains("9007199254740993")
    );
}

#[tokio::test]
async fn fields_take_the_paths_that_the_model_was_shown() {
    let app = serve(webmcp().output_schemas());
    for path in ["id", "result.id"] {
        let result = call(&app, "rows", json!({ "fields": [path] })).await;
        assert_eq!(
            result["structuredContent"],
            json!({ "result": [{ "id": 1 }] })
        );
    }
}

#[tokio::test]
async fn a_page_in_place_of_the_declared_json_is_an_error() {
    let tool = Tool::request("account", "GET /login")
        .description("Show it.")
        .output::<Page>()
        .output_schema(false);
    let result = serve(webmcp().tool(tool))
        .call_tool("account", json!({}), &Caller::new())
        .await;
    assert_fails(&result, "is text/html, where application/json is expected");
}

#[tokio::test]
async fn a_view_gets_the_same_shape_in_every_revision() {
    let view = Tool::text("card", "<p>").uri("ui://card").callable(false);
    let tool = Tool::request("viewed", "GET /")
        .view("ui://card")
        .output::<Page>()
        .show_headers(["link"]);
    let app = serve(webmcp().tool(view).tool(tool));
    for version in [None, Some("2025-06-18"), Some("2025-11-25")] {
        let reply = rpc_in(
            version,
            app.clone(),
            "tools/call",
            json!({ "name": "viewed" }),
        )
        .await;
        assert_eq!(
            reply["result"]["structuredContent"]["result"]["items"][1], 1,
            "{version:?}"
        );
    }
}
