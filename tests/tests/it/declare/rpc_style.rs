//! Tools whose literal paths are served by a route with a parameter.

use axum::extract::Path;
use serde_json::json;
use webmcp_axum::routing::{get, post};
use webmcp_axum::{Caller, OpenApi, Router, Tool, webmcp_tool};

use crate::support::{assert_refused, inputs, keys, success, webmcp};

fn document() -> OpenApi {
    let operation = |id: &str| json!({ "post": { "operationId": id, "summary": id } });
    let paths = json!({
        "/read/GetStack": operation("GetStack"),
        "/read/ListStacks": operation("ListStacks"),
        "/reader/Reset": operation("Reset"),
    });
    OpenApi::new(&json!({ "openapi": "3.1.0", "paths": paths }))
        .expose_all()
        .adjust_under("/read/", |tool| tool.read_only(true))
        .operation_with("ListStacks", |tool| tool.read_only(false))
}

fn by_hand() -> webmcp_axum::ToolBuilder {
    Tool::request("version", "POST /read/GetVersion").description("Get the version.")
}

const ANSWERS: [(&str, &str); 3] = [
    ("GetStack", "read GetStack"),
    ("Reset", "reader Reset"),
    ("version", "read GetVersion"),
];

/// Deploys a stack.
#[webmcp_tool(route = "POST /stacks/{id}/Deploy")]
async fn deploy(Path((id, action)): Path<(u32, String)>) -> String {
    format!("{action} {id}")
}

#[tokio::test]
async fn each_literal_path_is_a_tool_on_axum() {
    let routes = Router::new()
        .route(
            "/read/{variant}",
            post(async |Path(variant): Path<String>| format!("read {variant}")),
        )
        .route(
            "/reader/{variant}",
            post(async |Path(variant): Path<String>| format!("reader {variant}")),
        )
        .route("/stacks/{id}/{action}", post(deploy));
    let app =
        webmcp_axum::finish(routes.webmcp(webmcp().openapi(document()).tool(by_hand()))).unwrap();
    for (name, answer) in ANSWERS {
        assert_eq!(
            success(app.call_tool(name, json!({}), &Caller::new()).await),
            answer
        );
    }
    let read_only: Vec<_> = app
        .catalogue()
        .tools()
        .filter(|tool| tool.hints().read_only)
        .map(Tool::name)
        .collect();
    assert_eq!(read_only, ["GetStack"]);
    assert!(
        app.catalogue()
            .to_string()
            .contains("GetStack: POST /read/GetStack\n  route: served by /read/{variant}")
    );

    let shown = inputs(app.catalogue(), "deploy");
    assert_eq!(
        (keys(&shown), &shown["id"]["type"]),
        (vec!["id"], &json!("integer"))
    );
    assert_eq!(
        success(
            app.call_tool("deploy", json!({ "id": 7 }), &Caller::new())
                .await
        ),
        "Deploy 7"
    );
}

#[actix_web::test]
async fn each_literal_path_is_a_tool_on_actix() {
    use webmcp_actix::{App, WebMcp, web};

    let answering = |word: &'static str| {
        move |variant: web::Path<String>| async move { format!("{word} {variant}") }
    };
    let app = App::new()
        .service(
            WebMcp::new()
                .mcp("/mcp")
                .openapi(document())
                .tool(by_hand()),
        )
        .route("/read/{variant}", web::post().to(answering("read")))
        .route(
            "/reader/{variant:[A-Z][a-z]+}",
            web::post().to(answering("reader")),
        );
    let app = webmcp_actix::finish(app).start().await.unwrap();
    for (name, answer) in ANSWERS {
        assert_eq!(
            success(app.call_tool(name, json!({}), &Caller::new()).await),
            answer
        );
    }
}

#[test]
fn another_method_a_catch_all_and_a_wrong_prefix_are_refused() {
    for routes in [
        Router::new().route("/read/{variant}", get("")),
        Router::new().route("/{*path}", post("")),
    ] {
        assert_refused(
            webmcp_axum::finish(routes.webmcp(webmcp().tool(by_hand()))),
            &[&["no route `POST /read/GetVersion`"]],
        );
    }
    let routes = Router::new().route("/{kind}/{variant}", post(""));
    for route in ["POST /read/..", "POST /read/a?x=1"] {
        let tool = Tool::request("odd", route).description("A tool.");
        assert_refused(
            webmcp_axum::finish(routes.clone().webmcp(webmcp().tool(tool))),
            &[&[route]],
        );
    }
    let misspelt = document().adjust_under("/reed", |tool| tool);
    assert_refused(
        webmcp_axum::finish(routes.webmcp(webmcp().openapi(misspelt))),
        &[&["under `/reed`"]],
    );
}
