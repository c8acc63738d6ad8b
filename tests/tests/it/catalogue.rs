use axum::extract::{DefaultBodyLimit, Json, Path, Query, State};
use axum::http::HeaderMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use webmcp_axum::routing::{get, put};
use webmcp_axum::{Router, Tool, webmcp_tool};

use crate::support::{entry, webmcp};

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema matters")]
struct Page {
    #[serde(rename = "page[size]")]
    size: Option<u8>,
}

/// List the notes.
#[webmcp_tool(name = "notes.list", tags = ["notes"], surface = mcp)]
async fn list(_: State<u8>, _: HeaderMap, _: Query<Page>) {}

#[webmcp_tool(headers = { trace: "X-Trace" })]
async fn replace(_: Path<u8>, _: Json<Vec<u8>>) {}

#[test]
fn it_shows_what_agents_may_do_and_what_was_left_out() {
    let routes = Router::new()
        .route("/notes", get(list))
        .route("/notes/{id}", put(replace).layer(DefaultBodyLimit::max(1)))
        .with_state(0);
    let app = webmcp_axum::finish(routes.webmcp(webmcp().tool(Tool::text("guide", "").description("x".repeat(1025)))))
        .unwrap();
    let printed = app.catalogue().to_string();
    let (unmounted, lines): (Vec<_>, Vec<_>) = printed.lines().partition(|line| line.starts_with("not mounted: "));
    assert!(unmounted.contains(&"not mounted: it::startup::plain"));
    let expected = [
        "notes.list: GET /notes",
        "  inputs: page[size]? (query)",
        "  hints: read_only, idempotent, untrusted_content",
        "  only on: mcp",
        "  tags: notes",
        "  context: State<u8>, HeaderMap",
        "replace: PUT /notes/{id}",
        "  inputs: id (path), trace? (header), body (body)",
        "  hints: destructive, idempotent, untrusted_content",
        "  layers that the tool list is not behind: DefaultBodyLimit",
        "guide: static text",
        "  hints: read_only, idempotent",
        "warning: tool `replace`: it has no description, which is what agents choose by; add a doc comment or `description`",
        "warning: tool `notes.list`: some hosts refuse a name with a dot or over 60 characters; set another with `name`",
        "warning: tool `notes.list`: some hosts refuse the argument name `page[size]`; add the option `rename = { other_name: \"page[size]\" }`",
        "warning: tool `guide`: some hosts refuse a description over 1024 characters; set a shorter `description`",
    ];
    assert_eq!(lines, expected);

    let entry = entry(app.catalogue(), "replace");
    assert_eq!(
        (&entry["description"], &entry["layersBeyondList"]),
        (&json!("PUT /notes/{id}"), &json!(["DefaultBodyLimit"]))
    );
}
