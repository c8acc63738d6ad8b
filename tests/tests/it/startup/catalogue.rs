use axum::extract::{DefaultBodyLimit, Json, Path, Query, State};
use axum::http::HeaderMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use webmcp_axum::routing::{get, put};
use webmcp_axum::{Router, Tool, reads, webmcp_tool};

use crate::support::{entry, webmcp};

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema matters")]
struct Page {
    #[serde(rename = "page[size]")]
    size: Option<u8>,
}

/// List the notes.
#[webmcp_tool(name = "notes.list", tags = ["notes"], surface = mcp)]
async fn list(_: State<u8>, _: HeaderMap, _: Query<Page>) -> String {
    String::new()
}

#[webmcp_tool(headers = { trace: "X-Trace" })]
async fn replace(_: Path<u8>, _: Json<Vec<u8>>) {}

#[test]
fn it_shows_what_agents_may_do_and_what_was_left_out() {
    let routes = Router::new()
        .route("/notes", get(list))
        .route("/notes/{id}", put(replace).layer(DefaultBodyLimit::max(1)))
        .with_state(0);
    let app = webmcp_axum::finish(
        routes.webmcp(webmcp().tool(Tool::text("guide", "").description("x".repeat(1025)))),
    )
    .unwrap();
    let printed = app.catalogue().to_string();
    let lines = printed.lines().filter(|line| !line.ends_with(" bytes"));
    let (unmounted, lines): (Vec<_>, Vec<_>) =
        lines.partition(|line| line.starts_with("not mounted: "));
    assert!(unmounted.contains(&"not mounted: it::startup::refusals::plain"));
    let expected = [
        "notes.list: GET /notes",
        "  inputs: page[size]? (query)",
        "  without a description: page[size]",
        "  hints: read_only, idempotent, untrusted_content",
        "  only on: mcp",
        "  tags: notes",
        "  context: State<u8>, HeaderMap",
        "replace: PUT /notes/{id}",
        "  inputs: id (path), trace? (header), body (body)",
        "  without a description: body, id, trace",
        "  hints: destructive, idempotent, untrusted_content",
        "  layers that the tool list is not behind: DefaultBodyLimit",
        "guide: static text",
        "  hints: read_only, idempotent",
        "warning: tool `replace`: it has no description, which is what agents choose by; add a doc comment or `description`. `#[webmcp_tool]` must stand above `#[utoipa::path]` or `#[api_v2_operation]` to see it",
        "warning: tool `notes.list`: some hosts refuse a name with a dot or over 45 characters; set another with `name`",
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

#[test]
fn it_warns_of_what_some_host_trips_on() {
    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema matters")]
    struct Team {
        constructor: String,
    }

    let given = json!({ "type": "object", "properties": { "a": { "type": "array" }, "b": { "const": 1 } } });
    let tools = [
        Tool::request("in_page", "PUT /")
            .reads::<reads::Json<Vec<Team>>>()
            .surface(webmcp_axum::Surface::Browser),
        Tool::client("given", "a").input_schema(given.clone()),
        Tool::client("derived", "a").input::<Page>(),
        Tool::text("a".repeat(45), ""),
        Tool::text("b".repeat(46), ""),
    ];
    let webmcp = tools.into_iter().fold(webmcp(), |webmcp, tool| {
        webmcp.tool(tool.description("Described."))
    });
    let app = webmcp_axum::finish(Router::new().route("/", put(())).webmcp(webmcp)).unwrap();
    let warnings: Vec<_> = app
        .catalogue()
        .warnings()
        .iter()
        .map(ToString::to_string)
        .collect();
    let expected = [
        "`given`: its input schema is served as given, and some hosts refuse `const`, and an `enum` of anything but strings, and an array without `items`",
        "bb`: some hosts refuse a name with a dot or over 45",
    ];
    assert!(
        warnings.len() == expected.len()
            && warnings
                .iter()
                .zip(expected)
                .all(|(all, part)| all.contains(part)),
        "{warnings:#?}"
    );
    assert_eq!(entry(app.catalogue(), "given")["inputSchema"], given);

    let nested = || Tool::request("nested", "PUT /");
    for tool in [
        nested().reads::<reads::Json<Vec<Team>>>(),
        nested().output::<Team>(),
    ] {
        let started = webmcp_axum::finish(
            Router::new()
                .route("/", put(()))
                .webmcp(crate::support::webmcp().tool(tool)),
        );
        crate::support::assert_refused(started, &[&["`constructor`", "drops every tool"]]);
    }
}
