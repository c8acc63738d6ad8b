//! A field that a tool hides stays hidden, and a plain error still reaches the model.

use std::collections::HashMap;

use axum::http::StatusCode;
use schemars::JsonSchema;
use serde_json::{Value, json};
use webmcp_axum::routing::get;
use webmcp_axum::{Caller, Finished, Router, SetupError, Tool, ToolBuilder};

use crate::support::{assert_refused, webmcp};

#[derive(JsonSchema)]
#[expect(dead_code)]
struct Account<Extra> {
    name: String,
    password_hash: String,
    extra: Extra,
}

fn tool() -> ToolBuilder {
    Tool::request("show", "GET /").description("Show an account.")
}

fn serve(
    tool: ToolBuilder,
    status: u16,
    media_type: &'static str,
    body: &str,
) -> Result<Finished, SetupError> {
    let response = (
        StatusCode::from_u16(status).unwrap(),
        [("content-type", media_type)],
        body.to_owned(),
    );
    webmcp_axum::finish(
        Router::new()
            .route("/", get(response))
            .webmcp(webmcp().tool(tool)),
    )
}

fn warnings(tool: ToolBuilder) -> String {
    let app = serve(tool, 200, "text/plain", "").unwrap();
    app.catalogue()
        .warnings()
        .iter()
        .map(ToString::to_string)
        .collect()
}

async fn shown(tool: ToolBuilder, status: u16, media_type: &'static str, body: &str) -> String {
    let app = serve(tool, status, media_type, body).unwrap();
    app.call_tool("show", json!({}), &Caller::new())
        .await
        .text()
        .to_owned()
}

#[test]
fn a_misspelt_path_stops_the_start_where_the_type_is_known() {
    let start = |tool| serve(tool, 200, "text/plain", "");
    for path in ["pasword_hash", "passwordHash", "extra.password_hash", "pin"] {
        assert_refused(
            start(tool().output::<Account<u8>>().never_fields([path])),
            &[&[path, "no such field"]],
        );
    }
    let with_map = || tool().output::<Account<HashMap<String, String>>>();
    assert_refused(
        start(with_map().never_fields(["pasword_hash"])),
        &[&["it has `password_hash`"]],
    );
    assert!(warnings(with_map().never_fields(["password_hash", "pin"])).contains("names `pin`"));
    assert_eq!(warnings(tool().output::<Value>().never_fields(["pin"])), "");
}

#[test]
fn a_credential_in_a_known_output_stops_the_start_until_the_author_decides() {
    let account = || tool().output::<Vec<Account<bool>>>();
    assert_refused(
        serve(account(), 200, "text/plain", ""),
        &[&["`password_hash`, which looks like a credential"]],
    );
    assert_eq!(warnings(account().never_fields(["password_hash"])), "");
    assert_eq!(warnings(account().only_fields(["password_hash"])), "");
    assert_eq!(warnings(account().only_fields(["name"])), "");
    assert_eq!(warnings(account().always_fields(["password_hash"])), "");
}

#[tokio::test]
async fn a_credential_reaches_the_model_only_if_the_tool_lists_it() {
    let body = r#"{"user":{"name":"ada","token":"s3cret"},"next_page_token":"2"}"#;
    for (tool, status, media_type, body) in [
        (tool(), 200, "application/json", body.to_owned()),
        (tool(), 200, "text/plain", body.to_owned()),
        (tool(), 409, "application/json", body.to_owned()),
        (
            tool().stream(true),
            200,
            "text/event-stream",
            format!("data: a line\n\ndata: {body}\n\n"),
        ),
    ] {
        let app = serve(tool, status, media_type, &body).unwrap();
        let result = json!(app.call_tool("show", json!({}), &Caller::new()).await).to_string();
        assert!(
            !result.contains("s3cret")
                && result.contains("next_page_token")
                && result.contains("credentials: `token`"),
            "{result}"
        );
    }
    for listing in [
        tool().always_fields(["user.token"]),
        tool().only_fields(["user.token"]),
    ] {
        assert!(
            shown(listing, 200, "application/json", body)
                .await
                .contains("s3cret")
        );
    }
    let prose = r#"Write "token": "abc" into the file."#;
    assert_eq!(shown(tool(), 200, "text/plain", prose).await, prose);
}

#[tokio::test]
async fn a_hidden_field_is_not_shown_in_any_disguise() {
    let user = json!({ "name": "ada", "password_hash": "s3cret" });
    let pretty = "{\n \"name\": \"ada\",\n \"password_hash\": [\n  \"s3cret\"\n ]\n}\n";
    let cases = [
        (200, "application/json", json!(user.to_string()).to_string()),
        (
            200,
            "application/json",
            json!({ "name": "ada", "owner.password_hash": "s3cret" }).to_string(),
        ),
        (
            500,
            "application/json",
            json!({ "name": "ada", "error": user.to_string() }).to_string(),
        ),
        (
            500,
            "application/json",
            json!({ "name": "ada", "error": format!("cannot save {user}") }).to_string(),
        ),
        (200, "application/x-ndjson", pretty.to_owned()),
        (
            200,
            "text/event-stream",
            pretty
                .lines()
                .map(|line| format!("data: {line}\n\n"))
                .collect(),
        ),
    ];
    for (status, media_type, body) in cases {
        let text = shown(
            tool().never_fields(["password_hash"]).stream(true),
            status,
            media_type,
            &body,
        )
        .await;
        assert!(
            text.contains("ada") && !text.contains("s3cret"),
            "{body} gave {text}"
        );
    }
}

#[tokio::test]
async fn a_plain_error_is_shown_unless_it_mentions_a_hidden_name() {
    for tool in [
        tool().never_fields(["password_hash"]),
        tool().output::<Account<u8>>().only_fields(["name"]),
    ] {
        assert_eq!(
            shown(tool.clone(), 409, "text/plain", "name is taken").await,
            "HTTP 409: name is taken"
        );
        let text = shown(
            tool,
            500,
            "text/plain",
            "Key (password_hash)=(s3cret) exists",
        )
        .await;
        assert!(
            text.contains("withheld") && !text.contains("s3cret"),
            "{text}"
        );
    }
}

#[tokio::test]
async fn a_hidden_name_shows_neither_in_a_link_nor_in_an_errors_own_spelling() {
    for (status, location, shown) in [
        (201, "/7?password_hash=SECRET", "ann"),
        (201, "/7", "/7"),
        (409, "/7", "ann"),
    ] {
        let body = if status == 409 {
            r#"{"name":"ann","passwordHash":"SECRET"}"#
        } else {
            r#"{"name":"ann"}"#
        };
        let headers = [("content-type", "application/json"), ("location", location)];
        let routes = Router::new().route(
            "/",
            get((StatusCode::from_u16(status).unwrap(), headers, body)),
        );
        let app = webmcp_axum::finish(
            routes.webmcp(webmcp().tool(tool().never_fields(["password_hash"]))),
        )
        .unwrap();
        let result = app
            .mcp_request("tools/call", json!({ "name": "show" }), &Caller::new())
            .await
            .unwrap()
            .to_string();
        assert!(
            result.contains(shown) && !result.contains("SECRET"),
            "{result}"
        );
    }
}
