//! What MCP hosts are told, which decides whether they ask the user first.

use axum::http::{StatusCode, Uri};
use axum::response::Redirect;
use serde_json::json;
use webmcp_axum::routing::{any, delete, get};
use webmcp_axum::{Router, Tool, ToolBuilder, webmcp_tool};

use crate::support::{assert_refused, finish, rpc, webmcp};

#[tokio::test]
async fn no_default_waives_a_hosts_approval() {
    let tool = |method| Tool::request("tool", format!("{method} /"));
    // The tool, then its `readOnlyHint` and `destructiveHint`.
    let cases = [
        (tool("GET"), true, json!(false)),
        (tool("GET").read_only(false), false, json!(true)),
        (tool("GET").consequential(true), false, json!(true)),
        (tool("POST"), false, json!(true)),
        (tool("POST").read_only(true), true, json!(false)),
        (tool("POST").destructive(false), false, json!(false)),
        (tool("POST").consequential(true), false, json!(true)),
        (
            tool("POST").consequential(true).destructive(false),
            false,
            json!(true),
        ),
        (tool("PUT"), false, json!(true)),
        (tool("DELETE").destructive(false), false, json!(false)),
    ];
    for (index, (tool, read_only, destructive)) in cases.into_iter().enumerate() {
        let app = webmcp_axum::finish(
            Router::new()
                .route("/", any(()))
                .webmcp(webmcp().tool(tool)),
        )
        .unwrap();
        let hints = &rpc(app, "tools/list", json!({})).await["result"]["tools"][0]["annotations"];
        assert_eq!(
            (&hints["readOnlyHint"], &hints["destructiveHint"]),
            (&json!(read_only), &destructive),
            "case {index}"
        );
    }
}

#[test]
fn a_get_that_is_named_like_a_write_is_not_read_only_unless_its_author_says_so() {
    let is_read_only = |tool: ToolBuilder| {
        let router = Router::new()
            .route("/", any(()))
            .route("/notes/{id}/delete", any(()))
            .route("/log-out", any(()));
        let app = webmcp_axum::finish(router.webmcp(webmcp().tool(tool))).unwrap();
        app.catalogue().tools().next().unwrap().hints().read_only
    };
    for name in [
        "delete_note",
        "logout",
        "log_out",
        "signOut",
        "note-remove",
        "notes.delete",
        "SET_THEME",
        "sendMail",
    ] {
        assert!(!is_read_only(Tool::request(name, "GET /")), "{name}");
        assert!(
            is_read_only(Tool::request(name, "GET /").read_only(true)),
            "{name}"
        );
    }
    for route in ["GET /notes/{id}/delete", "HEAD /log-out"] {
        assert!(!is_read_only(Tool::request("note", route)), "{route}");
    }
    for name in [
        "settings",
        "list_deleted",
        "get_update",
        "address",
        "log_output",
    ] {
        assert!(is_read_only(Tool::request(name, "GET /")), "{name}");
    }

    #[webmcp_tool(name = "leave")]
    async fn logout() {}
    assert!(!is_read_only(Tool::handler("GET /", logout)));
}

#[test]
fn a_get_that_returns_nothing_or_needs_confirmation_is_not_read_only() {
    /// Do something.
    #[webmcp_tool]
    async fn first() {}
    /// Do something.
    #[webmcp_tool]
    async fn second() -> Result<Redirect, StatusCode> {
        Err(StatusCode::GONE)
    }
    /// Do something.
    #[webmcp_tool(confirm)]
    async fn third() -> String {
        String::new()
    }
    /// Check the app's health.
    #[webmcp_tool(read_only)]
    async fn health() -> StatusCode {
        StatusCode::OK
    }

    let routes = Router::new()
        .route("/a", get(first))
        .route("/b", get(second))
        .route("/c", get(third))
        .route("/d", get(health));
    let app = finish(routes);
    let reading: Vec<_> = app
        .catalogue()
        .tools()
        .filter(|tool| tool.hints().read_only)
        .map(Tool::name)
        .collect();
    assert_eq!(reading, ["health"]);
}

#[test]
fn a_write_that_takes_the_uri_must_name_its_query() {
    /// Delete the notes that match.
    #[webmcp_tool]
    async fn vague(_: Uri) {}
    /// Delete the notes that match.
    #[webmcp_tool(query = [required(tag)])]
    async fn precise(_: Uri) {}

    let routes = Router::new()
        .route("/a", delete(vague))
        .route("/b", delete(precise));
    assert_refused(
        webmcp_axum::finish(routes.webmcp(webmcp())),
        &[&["vague", "`query = []`"]],
    );
}
