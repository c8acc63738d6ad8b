//! One declaration of a tool's scope drives everything that a caller sees and may do.

use axum::http::{HeaderMap, Request, StatusCode};
use serde_json::{Value, json};
use tower::ServiceExt;
use webmcp_axum::routing::{get, post};
use webmcp_axum::{
    Caller, Finished, Manifest, ProtectedResource, Router, SetupError, Tool, Tools, WebMcp,
};

use crate::support::{assert_fails, assert_refused, entry, success, webmcp};

fn start(webmcp: WebMcp) -> Result<Finished, SetupError> {
    let tool = |name, route| Tool::request(name, route).description("Work with notes.");
    let webmcp = webmcp
        .tool(tool("list_notes", "GET /notes"))
        .tool(tool("add_note", "POST /notes"))
        .tool(
            tool("secret_notes", "GET /secrets")
                .scope("admin")
                .uri("notes://secrets")
                .resource(true)
                .prompt(true),
        );
    let routes = Router::new()
        .route("/notes", post("added").get("listed"))
        .route("/secrets", get("secret"));
    webmcp_axum::finish(routes.webmcp(webmcp))
}

fn issuer() -> ProtectedResource {
    ProtectedResource::new("https://app.example/mcp", "https://login.example")
        .tool_scopes("see", "edit")
}

fn scoped() -> WebMcp {
    webmcp()
        .protected_resource(issuer())
        .provider(async |mut tools: Tools, headers: HeaderMap| {
            tools.set_scopes(headers["scopes"].to_str().unwrap().split(' '));
            Manifest::new(tools)
        })
}

fn with(scopes: &str) -> Caller {
    Caller::new().header("scopes", scopes)
}

fn names(entries: &Value) -> Vec<&str> {
    entries
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["name"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn lists_have_only_what_the_scopes_cover() {
    let app = start(scoped()).unwrap();
    let list = async |kind: &str, scopes| {
        let result = app
            .mcp_request(&format!("{kind}/list"), json!({}), &with(scopes))
            .await;
        result.unwrap()[kind].take()
    };
    assert_eq!(
        names(&list("tools", "see edit").await),
        ["list_notes", "add_note"]
    );
    let tools = list("tools", "admin").await;
    let schemes = json!([{ "type": "oauth2", "scopes": ["admin"] }]);
    assert_eq!(
        (
            &tools[0]["securitySchemes"],
            &tools[0]["_meta"]["securitySchemes"]
        ),
        (&schemes, &schemes)
    );
    for kind in ["tools", "resources", "prompts"] {
        assert_eq!(names(&list(kind, "admin").await), ["secret_notes"]);
        assert_eq!(list(kind, "other").await, json!([]));
    }
    assert_eq!(entry(app.catalogue(), "add_note")["scope"], "edit");
    assert!(app.catalogue().to_string().contains("  scope: admin\n"));
}

#[tokio::test]
async fn a_call_beyond_the_scopes_names_the_scope_that_it_needs() {
    let app = start(scoped()).unwrap();
    assert_fails(
        &app.call_tool("add_note", json!({}), &with("see")).await,
        "the scope `edit`",
    );
    assert_eq!(
        success(app.call_tool("add_note", json!({}), &with("edit")).await),
        "added"
    );
    for (method, params) in [
        ("resources/read", json!({ "uri": "notes://secrets" })),
        ("prompts/get", json!({ "name": "secret_notes" })),
    ] {
        let error = app
            .mcp_request(method, params.clone(), &with("see edit"))
            .await
            .unwrap_err();
        assert!(
            error["message"]
                .as_str()
                .unwrap()
                .contains("the scope `admin`"),
            "{error}"
        );
        app.mcp_request(method, params, &with("admin"))
            .await
            .unwrap();
    }
}

#[tokio::test]
async fn tool_search_finds_and_calls_only_what_the_scopes_cover() {
    let app = start(scoped().tool_search()).unwrap();
    let found = app
        .call_tool("search_tools", json!({ "query": "notes" }), &with("edit"))
        .await;
    let found: Value = serde_json::from_str(&success(found)).unwrap();
    assert_eq!(names(&found["tools"]), ["add_note"]);
    let relay = async |name: &str| {
        app.call_tool("call_tool", json!({ "name": name }), &with("admin"))
            .await
    };
    assert_eq!(success(relay("secret_notes").await), "secret");
    assert_fails(&relay("add_note").await, "the scope `edit`");
}

#[test]
fn scopes_that_cannot_work_are_reported_at_start_up() {
    assert_refused(
        start(webmcp().protected_resource(issuer())),
        &[&["set_scopes"]],
    );
    let spaced = Tool::text("guide", "").description("A guide.").scope("a b");
    assert_refused(start(scoped().tool(spaced)), &[&["guide", "invalid scope"]]);
    let unenforced = start(webmcp()).unwrap();
    assert!(
        unenforced
            .catalogue()
            .to_string()
            .contains("its `scope` has no effect")
    );
}

#[tokio::test]
async fn a_401_for_another_scheme_is_an_error_result_and_no_call_to_refresh() {
    for (challenge, is_result) in [
        (r#"Basic realm="a, Bearer b""#, true),
        (r#"Basic realm="a", Bearer realm="b""#, false),
    ] {
        let refuse = (StatusCode::UNAUTHORIZED, [("www-authenticate", challenge)]);
        let routes = Router::new().route("/", post(refuse));
        let tool = Tool::request("write", "POST /").description("Write.");
        let app = webmcp_axum::finish(routes.webmcp(webmcp().tool(tool))).unwrap();
        let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write"}}"#;
        let request = Request::post("/mcp").header("content-type", "application/json");
        let response = app
            .into_service()
            .oneshot(request.body(call.to_owned()).unwrap())
            .await
            .unwrap();
        assert_eq!(response.status(), if is_result { 200 } else { 401 });
    }
}
