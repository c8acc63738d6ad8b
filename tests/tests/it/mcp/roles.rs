//! Declaring resources, prompts and questions, and trying them with no socket. `tests/js` has them
//! over the wire.

use axum::extract::{Path, Query};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use webmcp_axum::routing::{any, get};
use webmcp_axum::{
    Ask, Caller, Finished, Question, Router, SetupError, Tool, ToolBuilder, WebMcp, webmcp_prompt,
    webmcp_resource, webmcp_tool,
};

use crate::support::{assert_fails, assert_refused, finish, keys, rpc, webmcp};

fn serve(webmcp: WebMcp, tool: ToolBuilder) -> Result<Finished, SetupError> {
    webmcp_axum::finish(
        Router::new()
            .route("/notes/{id}", any(""))
            .webmcp(webmcp.tool(tool)),
    )
}

fn note() -> ToolBuilder {
    Tool::request("note", "GET /notes/{id}")
}

#[test]
fn a_mistake_in_a_role_or_a_question_stops_the_start() {
    let mistakes = [
        (
            Tool::request("note", "PUT /notes/{id}").resource(true),
            "only a GET route",
        ),
        (note().uri("/notes/{id}"), "has no scheme"),
        (note().uri("notes://all"), "lacks `{id}`"),
        (
            note().uri("notes://{id}{?page}"),
            "`page`, which is no argument",
        ),
        (
            note().complete("id", "GET /notes/{id}"),
            "only prompts and resources",
        ),
        (
            note().prompt(true).complete("name", "GET /notes/{id}"),
            "`name`, which is no argument",
        ),
        (
            note().prompt(true).complete("id", "GET /ids"),
            "no route `GET /ids`",
        ),
        (note().view("ui://missing"), "is no `ui://` resource"),
        (note().icon("/icon.png"), "an icon must be"),
        (
            note().confirm("Show {name}?"),
            "`{name}`, which is no argument",
        ),
        (Tool::text("note", "").confirm(""), "none to confirm"),
    ];
    for (tool, cause) in mistakes {
        assert_refused(serve(webmcp(), tool), &[&["note", cause]]);
    }
    assert_refused(
        serve(
            webmcp().tool(note().name("other").resource(true)),
            note().resource(true),
        ),
        &[&["`other` has the URI"]],
    );
    assert_refused(
        serve(webmcp().state_secret("hunter2"), note()),
        &[&["under 32 bytes"]],
    );
}

#[tokio::test]
async fn an_app_with_only_tools_offers_nothing_else() {
    let app = serve(webmcp(), note()).unwrap();
    assert_eq!(
        keys(&rpc(app.clone(), "initialize", json!({})).await["result"]["capabilities"]),
        ["tools"]
    );
    for method in [
        "resources/list",
        "resources/read",
        "prompts/list",
        "completion/complete",
    ] {
        assert_eq!(
            app.mcp_request(method, Value::Null, &Caller::new())
                .await
                .unwrap_err()["code"],
            -32601
        );
    }
}

#[derive(Deserialize, JsonSchema)]
struct Style {
    loud: Option<bool>,
}

/// A file.
#[webmcp_resource]
async fn file(Path(path): Path<String>, Query(style): Query<Style>) -> String {
    format!("{path} {:?}", style.loud)
}

/// The index.
#[webmcp_resource]
async fn index(_: Query<Style>) -> &'static str {
    "All files."
}

/// Greet.
#[webmcp_prompt]
async fn greet(ask: Ask) -> Result<String, Question> {
    Ok(format!(
        "Hello, {:?}.",
        ask.form::<Style>("style", "How?")?
            .and_then(|style| style.loud)
    ))
}

#[tokio::test]
async fn each_role_is_in_the_catalogue_and_can_be_tried() {
    let routes = Router::new()
        .route("/files/{*path}", get(file))
        .route("/files/index", get(index))
        .route("/greet", get(greet));
    let (app, caller) = (finish(routes), Caller::new());
    let catalogue = app.catalogue().to_string();
    for line in [
        "offered as: the resource app:///files/{+path}{?loud}\n",
        "offered as: a prompt\n",
        "asks: for answers\n",
        "total: 0 tools",
    ] {
        assert!(catalogue.contains(line), "{catalogue}");
    }
    let request = async |method, params| app.mcp_request(method, params, &caller).await.unwrap();
    assert_eq!(
        request("resources/list", Value::Null).await["resources"][0]["uri"],
        "app:///files/index"
    );
    for (uri, text) in [
        ("app:///files/a/b?loud=true", "a/b Some(true)"),
        ("app:///files/index", "All files."),
    ] {
        assert_eq!(
            request("resources/read", json!({ "uri": uri })).await["contents"][0]["text"],
            text
        );
    }
    let typed = json!({ "ref": { "type": "ref/resource", "uri": "app:///files/{+path}{?loud}" }, "argument": { "name": "loud", "value": "t" } });
    assert_eq!(
        request("completion/complete", typed).await["completion"]["values"],
        json!(["true"])
    );

    let asked = request("prompts/get", json!({ "name": "greet" })).await;
    let answers = json!({ "style": { "action": "accept", "content": { "loud": true } } });
    let prompt = request(
        "prompts/get",
        json!({ "name": "greet", "inputResponses": answers, "requestState": asked["requestState"] }),
    )
    .await;
    assert_eq!(
        prompt["messages"][0]["content"]["text"],
        "Hello, Some(true)."
    );
    assert_fails(
        &app.call_tool("greet", json!({}), &caller).await,
        "no tool `greet`",
    );
}

#[tokio::test]
async fn a_question_may_be_turned_into_any_failure_and_a_form_must_be_flat() {
    #[derive(Deserialize, JsonSchema)]
    #[expect(dead_code, reason = "only its schema matters")]
    struct Deep {
        style: Style,
    }

    #[webmcp_tool]
    async fn wrapped(ask: Ask) -> Result<(), axum::http::StatusCode> {
        ask.form::<Style>("style", "How?")
            .map(drop)
            .map_err(|_| axum::http::StatusCode::INTERNAL_SERVER_ERROR)
    }

    #[webmcp_tool]
    async fn deep(ask: Ask) -> Result<(), Question> {
        ask.form::<Deep>("deep", "What?").map(drop)
    }

    let app = finish(Router::new().route("/", get(wrapped).post(deep)));
    let asked = app
        .mcp_request("tools/call", json!({ "name": "wrapped" }), &Caller::new())
        .await
        .unwrap();
    assert_eq!(
        asked["inputRequests"]["style"]["params"]["requestedSchema"]["properties"],
        json!({ "loud": { "type": "boolean" } })
    );
    assert_fails(
        &app.call_tool("deep", json!({}), &Caller::new()).await,
        "`Deep` cannot be a form: `style` is not",
    );
}

#[tokio::test]
async fn a_report_can_have_words() {
    /// Work.
    #[webmcp_tool]
    async fn work(progress: webmcp_axum::Progress) {
        progress.report_with(1, None, "Half way.");
    }

    let params = json!({ "name": "work", "_meta": { "progressToken": "t" } });
    let message =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string();
    let request = axum::http::Request::post("/mcp")
        .header("content-type", "application/json")
        .header("accept", "text/event-stream");
    let app = finish(Router::new().route("/work", get(work)));
    let response = tower::ServiceExt::oneshot(app.into_service(), request.body(message).unwrap())
        .await
        .unwrap();
    let events = axum::body::to_bytes(response.into_body(), usize::MAX)
        .await
        .unwrap();
    let first = str::from_utf8(&events)
        .unwrap()
        .lines()
        .next()
        .unwrap()
        .strip_prefix("data: ")
        .unwrap();
    let expected = json!({ "progressToken": "t", "progress": 1, "message": "Half way." });
    assert_eq!(
        serde_json::from_str::<Value>(first).unwrap()["params"],
        expected
    );
}

#[tokio::test]
async fn a_tool_for_a_view_alone_is_kept_from_the_model() {
    let refresh =
        Tool::request("refresh_chart", "GET /").meta(json!({ "ui": { "visibility": ["app"] } }));
    let webmcp = webmcp()
        .tool_search()
        .tool(refresh)
        .tool(Tool::request("show_chart", "GET /"));
    let app = webmcp_axum::finish(Router::new().route("/", get("data")).webmcp(webmcp)).unwrap();
    let caller = Caller::new();

    let listed = app
        .mcp_request("tools/list", json!({}), &caller)
        .await
        .unwrap();
    assert_eq!(
        listed["tools"][0]["_meta"]["ui"]["visibility"],
        json!(["app"])
    );
    assert_eq!(
        app.call_tool("refresh_chart", json!({}), &caller)
            .await
            .text(),
        "data"
    );
    for query in ["chart", "refresh_chart"] {
        let found = app
            .call_tool("search_tools", json!({ "query": query }), &caller)
            .await;
        assert!(
            found.text().contains("show_chart") && !found.text().contains("refresh_chart"),
            "{found:?}"
        );
    }
    for relay in ["call_tool", "call_read_only_tool"] {
        let result = app
            .call_tool(relay, json!({ "name": "refresh_chart" }), &caller)
            .await;
        assert!(result.text().starts_with("There is no tool"), "{result:?}");
    }
    let request = axum::extract::Request::get("/agent/manifest.json")
        .body(axum::body::Body::empty())
        .unwrap();
    let manifest = tower::ServiceExt::oneshot(app.into_service(), request)
        .await
        .unwrap();
    let manifest = axum::body::to_bytes(manifest.into_body(), usize::MAX)
        .await
        .unwrap();
    assert!(!String::from_utf8_lossy(&manifest).contains("refresh_chart"));
}
