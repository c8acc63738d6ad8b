//! A mount whose path has parameters. `tests/js` has its page and its sign-in.

use axum::body::{Body, to_bytes};
use axum::extract::Path;
use axum::http::{Request, StatusCode, Uri};
use axum::{Extension, Json};
use serde_json::{Value, json};
use tower::ServiceExt;
use webmcp_axum::routing::{get, post};
use webmcp_axum::{
    AgentCall, Caller, Finished, Manifest, ProtectedResource, Router, SetupError, Task, Tool,
    ToolBuilder, Tools, WebMcp, webmcp_tool,
};

use crate::support::{assert_fails, assert_refused, keys, success};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Note {
    org: u32,
    text: String,
}

/// Add a note.
#[webmcp_tool]
async fn add(Path(org): Path<String>, Json(note): Json<Note>) -> String {
    format!("{org} {} {}", note.org, note.text)
}

/// Start a job that has no input for the tenant.
#[webmcp_tool(no_tenant, confirm, task = Task::new("GET /jobs/{id}").done_when_ok())]
async fn start() -> (StatusCode, [(&'static str, &'static str); 1]) {
    (StatusCode::ACCEPTED, [("location", "/jobs/1")])
}

/// Report on a job.
#[webmcp_tool(no_tenant)]
async fn report() {}

fn app(routes: Router) -> Finished {
    let provider = async |mut tools: Tools, Path(org): Path<String>| {
        tools.set_principal("ann");
        (org != "0")
            .then(|| Manifest::new(tools))
            .ok_or(StatusCode::FORBIDDEN)
    };
    let webmcp = WebMcp::new()
        .mcp("/mcp")
        .provider(provider)
        .state_secret([1; 32]);
    webmcp_axum::finish(routes.nest("/{org}", Router::new().webmcp(webmcp))).unwrap()
}

fn at(org: &str) -> Caller {
    Caller::new().path_parameter("org", org)
}

/// Makes a request as a client that can be asked and takes tasks.
async fn request(
    app: &Finished,
    org: &str,
    method: &str,
    mut params: Value,
) -> Result<Value, Value> {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": {}, "extensions": { "io.modelcontextprotocol/tasks": {} } },
    });
    app.mcp_request(method, params, &at(org)).await
}

#[tokio::test]
async fn a_parameter_of_the_mount_is_bound_wherever_a_tool_has_its_name() {
    let app = app(Router::new().route("/orgs/{org}/notes", post(add)));
    let listed = app
        .mcp_request("tools/list", json!({}), &at("7"))
        .await
        .unwrap();
    assert_eq!(
        keys(&listed["tools"][0]["inputSchema"]["properties"]["body"]["properties"]),
        ["text"]
    );

    let note = json!({ "body": { "text": "hi" } });
    assert_eq!(
        success(app.call_tool("add", note.clone(), &at("7")).await),
        "7 7 hi"
    );
    assert_fails(
        &app.call_tool(
            "add",
            json!({ "org": "8", "body": { "text": "hi" } }),
            &at("7"),
        )
        .await,
        "org",
    );
    assert_eq!(
        app.call_tool("add", note.clone(), &at("0")).await.status(),
        Some(403)
    );
    for caller in [Caller::new(), at(".."), at("a\nb")] {
        assert_fails(
            &app.call_tool("add", note.clone(), &caller).await,
            "`.path_parameter(",
        );
    }
}

#[tokio::test]
async fn an_answer_and_a_task_hold_only_in_their_own_tenant() {
    let app = app(Router::new()
        .route("/jobs", post(start))
        .route("/jobs/{id}", get(report)));
    let request = async |org, method, params| request(&app, org, method, params).await;
    let asked = request("a", "tools/call", json!({ "name": "start" }))
        .await
        .unwrap();
    let yes = json!({ "name": "start", "requestState": asked["requestState"], "inputResponses": { "webmcp-confirm": { "action": "accept", "content": { "confirm": true } } } });
    assert!(request("b", "tools/call", yes.clone()).await.is_err());
    let task = json!({ "taskId": request("a", "tools/call", yes).await.unwrap()["taskId"] });
    assert!(request("b", "tasks/get", task.clone()).await.is_err());
    assert_eq!(
        request("a", "tasks/get", task).await.unwrap()["status"],
        "completed"
    );
}

#[tokio::test]
async fn a_provider_can_replace_the_tenants_name_with_its_id() {
    let provider = async |mut tools: Tools| {
        tools.bind_path("org", 42).unwrap();
        Manifest::new(tools)
    };
    let task = Task::new("GET /{org}/jobs/{id}").done_when_ok();
    let webmcp = WebMcp::new()
        .mcp("/{org}/mcp")
        .provider(provider)
        .state_secret([1; 32])
        .tool(
            Tool::request("export", "POST /{org}/jobs")
                .description("Export.")
                .task(task),
        )
        .tool(Tool::request("show", "GET /{org}/jobs/{id}").description("Show."));
    let export = async |Path(org): Path<u32>| {
        (
            StatusCode::ACCEPTED,
            [("location", format!("/{org}/jobs/1"))],
        )
    };
    let routes = Router::new().route("/{org}/jobs", post(export)).route(
        "/{org}/jobs/{id}",
        get(async |Path(ids): Path<(u32, u32)>| Json(ids)),
    );
    let app = webmcp_axum::finish(routes.webmcp(webmcp)).unwrap();

    let started = request(&app, "acme", "tools/call", json!({ "name": "export" }))
        .await
        .unwrap();
    let polled = request(
        &app,
        "acme",
        "tasks/get",
        json!({ "taskId": started["taskId"] }),
    )
    .await
    .unwrap();
    assert_eq!(polled["result"]["content"][0]["text"], "[42,1]");
}

#[test]
fn a_setup_that_would_lose_the_tenant_does_not_start() {
    let tenant = || WebMcp::new().mcp("/{org}/mcp");
    let resource =
        |url| tenant().protected_resource(ProtectedResource::new(url, "https://id.example"));
    let start = |webmcp| webmcp_axum::finish(Router::new().webmcp(webmcp));
    start(resource("https://app.example/{org}/mcp")).unwrap();
    for (webmcp, cause) in [
        (tenant().page("/agent"), "different parameters"),
        (tenant().page("/agent/{org}"), "ends with a parameter"),
        (
            resource("https://app.example/mcp"),
            "so that a token is for one tenant",
        ),
    ] {
        assert_refused(start(webmcp), &[&[cause]]);
    }
}

#[tokio::test]
async fn a_tool_with_no_tenant_still_cannot_be_sent_one() {
    /// Search.
    #[webmcp_tool(no_tenant)]
    async fn search(_: axum::extract::Query<std::collections::HashMap<String, String>>) {}

    let app = app(Router::new().route("/search", get(search)));
    assert_fails(
        &app.call_tool(
            "search",
            json!({ "query": { "org": "other" } }),
            &at("acme"),
        )
        .await,
        "org",
    );
}

/// Serves one tool, whose route answers with its own URL.
fn serve(
    webmcp: WebMcp,
    route: &str,
    choose: impl Fn(ToolBuilder) -> ToolBuilder,
) -> Result<Finished, SetupError> {
    let tool = choose(Tool::request("show", format!("GET {route}")).description("Show."));
    let routes = Router::new().route(route, get(async |uri: Uri| uri.to_string()));
    webmcp_axum::finish(routes.webmcp(webmcp.tool(tool)))
}

#[tokio::test]
async fn a_general_name_is_the_tenant_only_under_the_mounts_own_prefix() {
    let workspace = || WebMcp::new().mcp("/workspaces/{id}/mcp");
    let call = async |app: Result<Finished, SetupError>, arguments| {
        let caller = Caller::new().path_parameter("id", "7");
        success(app.unwrap().call_tool("show", arguments, &caller).await)
    };
    assert_refused(
        serve(workspace(), "/notes/{id}", |tool| tool),
        &[&["show", "`no_tenant`", "`.tenant_in_credentials()`"]],
    );
    let note = || json!({ "id": "1" });
    assert_eq!(
        call(
            serve(workspace(), "/notes/{id}", |tool| tool.no_tenant(true)),
            note()
        )
        .await,
        "/notes/1"
    );
    assert_eq!(
        call(
            serve(workspace().tenant_in_credentials(), "/notes/{id}", |tool| {
                tool
            }),
            note()
        )
        .await,
        "/notes/1"
    );
    assert_eq!(
        call(
            serve(workspace(), "/workspaces/{ws}/notes/{id}", |tool| tool),
            note()
        )
        .await,
        "/workspaces/7/notes/1"
    );
    assert_eq!(
        call(
            serve(workspace(), "/v2/{ws}/notes/{id}", |tool| tool
                .tenant("id", "ws")),
            note()
        )
        .await,
        "/v2/7/notes/1"
    );
}

#[tokio::test]
async fn an_input_that_resembles_the_tenant_needs_the_authors_word() {
    let start = |choose: fn(ToolBuilder) -> ToolBuilder| {
        serve(
            WebMcp::new().mcp("/{org}/mcp").tenant_in_credentials(),
            "/v2/{org_id}/alerts",
            choose,
        )
    };
    assert_refused(
        start(|tool| tool),
        &[&["show", r#"`tenant = { org: "org_id" }`"#]],
    );
    assert_refused(
        start(|tool| tool.tenant("org", "orgid")),
        &[&["`orgid`, which is no argument"]],
    );
    for app in [
        start(|tool| tool.tenant("org", "org_id")),
        start(|tool| tool.rename("org", "org_id")),
    ] {
        let app = app.unwrap();
        assert_eq!(
            success(app.call_tool("show", json!({}), &at("7")).await),
            "/v2/7/alerts"
        );
        assert_fails(
            &app.call_tool("show", json!({ "org_id": "8" }), &at("7"))
                .await,
            "Unknown arguments",
        );
    }
    let second = |choose: fn(ToolBuilder) -> ToolBuilder| {
        serve(WebMcp::new().mcp("/{org}/mcp"), "/{org}/alerts", choose)
    };
    assert_refused(
        second(|tool| tool.query("orgId")),
        &[&["`orgId` may be the tenant"]],
    );
    assert_refused(
        second(|tool| tool.no_tenant(true)),
        &[&["remove `no_tenant`"]],
    );
    second(|tool| tool.query("orgId").rename("partner", "orgId")).unwrap();
    let free = start(|tool| tool.no_tenant(true)).unwrap();
    assert_eq!(
        success(
            free.call_tool("show", json!({ "org_id": "8" }), &at("7"))
                .await
        ),
        "/v2/8/alerts"
    );
}

#[tokio::test]
async fn a_page_cannot_have_its_call_count_as_that_of_a_user_in_another_tenant() {
    /// Name the caller.
    #[webmcp_tool(rename = { org: "org_id" })]
    async fn who(_: Path<String>, call: Extension<AgentCall>) -> String {
        call.user().unwrap_or("nobody").to_owned()
    }

    let provider = async |mut tools: Tools, Path(org): Path<String>| {
        tools.set_principal(format!("a user of {org}"));
        Manifest::new(tools)
    };
    let webmcp = WebMcp::new().page("/{org}/agent").provider(provider);
    let routes = Router::new().route("/orgs/{org_id}/who", get(who));
    let app = webmcp_axum::finish(routes.webmcp(webmcp))
        .unwrap()
        .into_service();
    let send = async |request: Request<Body>| -> Value {
        let body = app.clone().oneshot(request).await.unwrap().into_body();
        serde_json::from_slice(&to_bytes(body, usize::MAX).await.unwrap()).unwrap()
    };
    let prepare =
        Request::post("/acme/agent/prepare.json").header("content-type", "application/json");
    let prepared = send(prepare.body(r#"{"tool":"who"}"#.into()).unwrap()).await;

    for (org, is_counted) in [("acme", true), ("other", false)] {
        let call = Request::get(format!("/orgs/{org}/who"))
            .header("webmcp-tool", "who")
            .header(
                "webmcp-result",
                prepared["request"]["resultOptions"].as_str().unwrap(),
            );
        let result = send(call.body(Body::empty()).unwrap()).await;
        assert_eq!(
            result["content"][0]["text"] == "a user of acme",
            is_counted,
            "{result}"
        );
    }
}

#[tokio::test]
async fn the_gate_reaches_no_route_that_overlaps_the_tenant() {
    let routes = Router::new().route("/files/{name}", post(async || StatusCode::IM_A_TEAPOT));
    let app = webmcp_axum::finish(routes.webmcp(WebMcp::new().mcp("/{org}/mcp"))).unwrap();
    assert_eq!(
        app.call_tool("any", json!({}), &at("files")).await.status(),
        Some(404)
    );
    app.mcp_request("tools/list", json!({}), &at("acme"))
        .await
        .unwrap();
}
