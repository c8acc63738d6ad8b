//! Which `Location` makes a task, and what a status route's answer means.

use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::{Path, Query};
use axum::http::{HeaderMap, StatusCode};
use serde_json::{Value, json};
use webmcp_axum::routing::{get, post};
use webmcp_axum::{
    Caller, Finished, Manifest, Router, SetupError, Surface, Task, Tool, Tools, WebMcp, webmcp_tool,
};

use crate::support::{assert_refused, webmcp};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Wanted {
    location: String,
}

fn task() -> Task {
    Task::new("GET /{org}/jobs/{id}")
        .done("job.over", true)
        .failed("job.error", 1)
}

/// Start a job at the location that the caller wants.
#[webmcp_tool(task = task())]
async fn start(Query(wanted): Query<Wanted>) -> (StatusCode, [(&'static str, String); 1]) {
    (StatusCode::ACCEPTED, [("location", wanted.location)])
}

/// Report the status or the body that the id spells.
#[webmcp_tool(budget = 256)]
async fn report(Path((_org, id)): Path<(String, String)>) -> Result<axum::Json<Value>, StatusCode> {
    match &*id {
        "done" => Ok(json!({ "a": "x".repeat(999), "job": { "over": true } }).into()),
        "failed" => Ok(json!({ "job": { "over": true, "error": 1 } }).into()),
        "panic" => panic!("the report is broken"),
        _ => Err(id.parse().unwrap_or(StatusCode::OK)),
    }
}

fn serve(webmcp: WebMcp) -> Result<Finished, SetupError> {
    let routes = Router::new()
        .route("/jobs", post(start))
        .route("/{org}/jobs/{id}", get(report));
    webmcp_axum::finish(routes.webmcp(webmcp))
}

fn app() -> Finished {
    let provider = async |mut tools: Tools, headers: HeaderMap| {
        tools
            .bind_path("org", headers["org"].to_str().unwrap())
            .unwrap();
        Manifest::new(tools)
    };
    serve(webmcp().state_secret([1; 32]).provider(provider)).unwrap()
}

async fn request(
    app: &Finished,
    org: &str,
    method: &str,
    mut params: Value,
) -> Result<Value, Value> {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "extensions": { "io.modelcontextprotocol/tasks": {} } },
    });
    let caller = Caller::new()
        .header("org", org)
        .header("host", "app.example");
    app.mcp_request(method, params, &caller).await
}

async fn start_at(app: &Finished, location: &str) -> Value {
    let params = json!({ "name": "start", "arguments": { "location": location } });
    request(app, "acme", "tools/call", params).await.unwrap()
}

#[tokio::test]
async fn only_a_location_on_the_status_route_makes_a_task() {
    let (app, longest) = (app(), format!("/acme/jobs/{}", "7".repeat(51)));
    for location in [
        "/acme/jobs/a%20b",
        "acme/jobs/7",
        "../acme/./jobs/7",
        "//app.example/acme/jobs/7",
        "https://app.example/acme/jobs/7",
        &longest,
    ] {
        let id = start_at(&app, location).await["taskId"].take();
        assert!(id.as_str().is_some_and(|id| id.len() <= 128), "{location}");
    }
    for location in [
        "/acme/users/7",
        "/acme/jobs/7/more",
        "/acme/jobs/..",
        "/acme/jobs/7?a=b",
        "/other/jobs/7",
        "jobs/7",
        "//other.example/acme/jobs/7",
        "https://other.example/acme/jobs/7",
        &format!("{longest}7"),
    ] {
        let result = start_at(&app, location).await;
        assert_eq!(result["resultType"], "complete", "{location}");
        assert!(
            result
                .to_string()
                .contains(&format!("Location: {location}")),
            "{result}"
        );
    }
}

#[tokio::test]
async fn the_status_route_decides_how_a_task_stands() {
    let app = app();
    let poll = async |id: &str, org| {
        let task_id = start_at(&app, &format!("/acme/jobs/{id}")).await["taskId"].take();
        request(&app, org, "tasks/get", json!({ "taskId": task_id })).await
    };
    for (id, status, is_error) in [
        ("done", "completed", Value::Null),
        ("failed", "completed", true.into()),
        ("202", "working", Value::Null),
        ("503", "working", Value::Null),
        ("500", "working", Value::Null),
    ] {
        let task = poll(id, "acme").await.unwrap();
        assert_eq!(
            (&task["status"], &task["result"]["isError"]),
            (&json!(status), &is_error),
            "{id}"
        );
        assert_eq!(
            task["statusMessage"] == "The job has failed.",
            id == "failed"
        );
    }
    // The second response has no JSON, so no later poll could say that the job is over.
    for message in [
        poll("500", "acme").await.unwrap()["statusMessage"].to_string(),
        poll("panic", "acme").await.unwrap()["statusMessage"].to_string(),
        poll("200", "acme").await.unwrap_err().to_string(),
    ] {
        assert!(
            message.contains("may still be running") && message.contains("`report`"),
            "{message}"
        );
    }
    assert_eq!(poll("404", "acme").await.unwrap_err()["code"], -32602);
    assert_eq!(poll("done", "other").await.unwrap_err()["code"], -32602);
}

#[tokio::test]
async fn cancelling_runs_only_the_route_that_the_task_names_and_is_always_acknowledged() {
    static DISCARDS: AtomicUsize = AtomicUsize::new(0);
    let route = "DELETE /{org}/jobs/{id}";
    let discard = async || {
        DISCARDS.fetch_add(1, Ordering::Relaxed);
        StatusCode::INTERNAL_SERVER_ERROR
    };
    for (task, surface, discards) in [
        (task(), Surface::Mcp, 0),
        (task().cancel_route(route), Surface::Browser, 0),
        (task().cancel_route(route), Surface::Mcp, 1),
    ] {
        let tools = webmcp()
            .state_secret([1; 32])
            .tool(Tool::handler("POST /jobs", start).task(task))
            .tool(Tool::request("discard", route).surface(surface));
        let routes = Router::new()
            .route("/jobs", post(start))
            .route("/{org}/jobs/{id}", get(report).delete(discard));
        let app = webmcp_axum::finish(routes.webmcp(tools)).unwrap();
        let id = start_at(&app, "/acme/jobs/7").await["taskId"].take();
        request(&app, "acme", "tasks/cancel", json!({ "taskId": id }))
            .await
            .unwrap();
        assert_eq!(DISCARDS.load(Ordering::Relaxed), discards);
    }
}

#[test]
fn a_task_that_cannot_work_does_not_start() {
    for path in ["job", "over", "job.error"] {
        let hiding = Tool::handler("GET /{org}/jobs/{id}", report).never_fields([path]);
        assert_refused(
            serve(webmcp().state_secret([1; 32]).tool(hiding)),
            &[&["start", "hides"]],
        );
    }
    let narrow = || Tool::handler("GET /{org}/jobs/{id}", report).only_fields(["id"]);
    let with_status = |tool| serve(webmcp().state_secret([1; 32]).tool(tool));
    assert_refused(with_status(narrow()), &[&["start", "hides"]]);
    with_status(narrow().fields("fields").always_fields(["job"])).unwrap();
    assert_refused(serve(webmcp()), &[&["start", "`state_secret`"]]);
    for (task, cause) in [
        (Task::new("GET /{org}/jobs/{id}"), "would never end"),
        (task().cancel_route("DELETE /jobs/{id}"), "the cancel route"),
        (
            Task::new("/jobs/{id}").done_when_ok(),
            "invalid status route",
        ),
        (
            Task::new("GET /jobs/{id}").done_when_ok(),
            "which is no tool",
        ),
    ] {
        let tool = Tool::request("second", "POST /jobs")
            .description("Start.")
            .task(task);
        assert_refused(
            serve(webmcp().state_secret([1; 32]).tool(tool)),
            &[&["second", cause]],
        );
    }
}
