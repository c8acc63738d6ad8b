//! A bound field is in every request, whatever the agent leaves out or sends in its place.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde_json::{Value, json};
use webmcp_axum::routing::any;
use webmcp_axum::{Caller, Manifest, Router, Tool, ToolResult, Tools, reads};

use crate::support::{assert_fails, success, webmcp};

#[derive(JsonSchema)]
#[expect(dead_code)]
struct Filter {
    org: String,
    state: Option<String>,
}

#[derive(JsonSchema)]
#[expect(dead_code)]
struct Note {
    org: String,
    text: String,
}

#[derive(JsonSchema)]
#[expect(dead_code)]
struct With<T> {
    inner: T,
}

async fn send<T: JsonSchema>(org: &str, arguments: Value) -> ToolResult {
    send_with::<T>("POST", org, arguments).await
}

/// Calls a tool whose body is a `With<T>`, and whose route answers with the body that reached it.
async fn send_with<T: JsonSchema>(method: &str, org: &str, arguments: Value) -> ToolResult {
    let org = org.to_owned();
    let provider = async move |mut tools: Tools| {
        tools.bind("org", org).unwrap();
        Manifest::new(tools)
    };
    let tool = Tool::request("echo", format!("{method} /"))
        .description("Echo.")
        .reads::<reads::Json<With<T>>>();
    let routes = Router::new().route("/", any(async |body: String| body));
    let app = webmcp_axum::finish(routes.webmcp(webmcp().provider(provider).tool(tool))).unwrap();
    app.call_tool("echo", arguments, &Caller::new()).await
}

#[tokio::test]
async fn an_object_that_is_left_out_is_created_if_it_needs_nothing_else() {
    for arguments in [
        json!({}),
        json!({ "inner": null }),
        json!({ "inner": {} }),
        json!({ "inner": { "inner": null } }),
    ] {
        let sent = success(send::<Option<With<Option<Filter>>>>("acme", arguments).await);
        assert_eq!(sent, r#"{"inner":{"inner":{"org":"acme"}}}"#);
    }
    assert_fails(
        &send::<Option<Note>>("acme", json!({})).await,
        "must be given",
    );
    assert_fails(
        &send::<With<Option<Note>>>("acme", json!({ "inner": {} })).await,
        "must have `inner`",
    );
}

#[tokio::test]
async fn a_key_that_could_be_an_alias_is_refused() {
    #[derive(JsonSchema)]
    #[expect(dead_code)]
    struct Open {
        org: String,
        #[serde(flatten)]
        rest: HashMap<String, String>,
    }
    assert_fails(
        &send::<Open>("acme", json!({ "inner": { "tenant": "rival" } })).await,
        "`tenant`",
    );
}

#[tokio::test]
async fn an_array_cannot_stand_for_a_struct_that_has_a_bound_field() {
    #[derive(JsonSchema)]
    #[serde(untagged)]
    #[expect(dead_code)]
    enum OneOrMany<One, Item> {
        One(One),
        Many(Vec<Item>),
    }
    let refusal = "could be read as an object";
    assert_fails(
        &send::<OneOrMany<Note, String>>("acme", json!({ "inner": ["rival", "t"] })).await,
        refusal,
    );
    assert_fails(
        &send::<OneOrMany<Vec<Note>, Vec<String>>>("acme", json!({ "inner": [["rival", "t"]] }))
            .await,
        refusal,
    );
    assert_fails(
        &send::<OneOrMany<With<Note>, Vec<String>>>("acme", json!({ "inner": [["rival", "t"]] }))
            .await,
        refusal,
    );
    let many =
        success(send::<OneOrMany<Note, Note>>("acme", json!({ "inner": [{ "text": "t" }] })).await);
    assert_eq!(many, r#"{"inner":[{"text":"t","org":"acme"}]}"#);
}

#[tokio::test]
async fn a_long_value_in_a_long_list_stops_at_the_limit() {
    let result = send::<Vec<Filter>>(
        &"x".repeat(2000),
        json!({ "inner": vec![json!({}); 100_000] }),
    )
    .await;
    assert_fails(&result, "`max_request_bytes`");
}

#[tokio::test]
async fn an_update_gets_no_object_that_the_agent_has_not_sent() {
    let update = async |arguments| send_with::<Option<Filter>>("PATCH", "acme", arguments).await;
    assert_fails(&update(json!({})).await, "must be given");
    assert_eq!(
        success(update(json!({ "inner": {} })).await),
        r#"{"inner":{"org":"acme"}}"#
    );
}
