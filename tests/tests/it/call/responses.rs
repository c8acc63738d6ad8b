//! Responses whose bytes, charset or depth need care, and what a tool says about its result.

use axum::Json;
use axum::http::HeaderMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use webmcp_axum::routing::{get, post};
use webmcp_axum::{Blocks, Caller, Finished, Router, Tool, ToolBuilder, webmcp_tool};

use crate::support::{finish, inputs, rpc_in, success, webmcp};

const WEBP: &[u8] = b"RIFF\x1a\0\0\0WEBPVP8L\r\0\0\0/\0\0\0\x10\x07\x10\x11\x11\x88\x88\xfe\x07\0";

fn tool() -> ToolBuilder {
    Tool::request("show", "GET /show")
}

fn serve(tool: ToolBuilder, routes: Router) -> Finished {
    webmcp_axum::finish(routes.webmcp(webmcp().tool(tool))).unwrap()
}

/// The result for a client that names no revision, and so gets structured content.
async fn result_for(
    tool: ToolBuilder,
    media_type: &'static str,
    body: &[u8],
    arguments: Value,
) -> Value {
    let response = ([("content-type", media_type)], body.to_vec());
    let app = serve(tool, Router::new().route("/show", get(response)));
    let params = json!({ "name": "show", "arguments": arguments });
    rpc_in(None, app, "tools/call", params).await["result"].take()
}

#[tokio::test]
async fn a_block_has_the_type_of_its_bytes() {
    for (label, body, expected) in [
        ("image/png", WEBP, json!("image/webp")),
        ("image/jpg", b"\xff\xd8\xff\xe0", json!("image/jpeg")),
        ("audio/wav", b"ID3\x04", json!("audio/mpeg")),
        ("image/png", b"<html>Not found", Value::Null),
    ] {
        let result = result_for(tool(), label, body, json!({})).await;
        assert_eq!(result["content"][0]["mimeType"], expected, "{result}");
    }
    let blocks = async || Blocks::new().image("image/png", WEBP);
    let app = serve(tool(), Router::new().route("/show", get(blocks)));
    let reply = rpc_in(None, app, "tools/call", json!({ "name": "show" })).await;
    assert_eq!(reply["result"]["content"][0]["mimeType"], "image/webp");
}

#[tokio::test]
async fn json_lines_are_text_and_as_a_stream_are_an_array_in_their_charset() {
    let utf16: Vec<_> = "{\"a\":\"é\"}\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (label, body) in [
        ("application/ndjson", "{\"a\":\"é\"}\n".as_bytes()),
        (
            "application/x-ndjson ; charset=iso-8859-1",
            b"{\"a\":\"\xe9\"}\n",
        ),
        ("application/jsonlines; charset=utf-16le", &utf16),
    ] {
        let streamed = result_for(tool().stream(true), label, body, json!({})).await;
        assert_eq!(
            streamed["structuredContent"]["result"],
            json!([{ "a": "é" }]),
            "{label}"
        );
        let whole = result_for(tool(), label, body, json!({})).await;
        assert_eq!(whole["content"][0]["text"], "{\"a\":\"é\"}\n", "{label}");
    }
}

#[tokio::test]
async fn an_expected_type_is_asked_for() {
    let accept = async |headers: HeaderMap| Json(headers["accept"].to_str().unwrap().to_owned());
    let app = serve(
        tool().expect("application/json"),
        Router::new().route("/show", get(accept)),
    );
    let result = app.call_tool("show", json!({}), &Caller::new()).await;
    assert_eq!(success(result), r#""application/json""#);
}

#[tokio::test]
async fn a_selection_that_leads_too_deep_says_so_and_loses_nothing() {
    let body = format!("{}{{\"id\":1}}{}", "[".repeat(110), "]".repeat(110));
    let arguments = json!({ "fields": ["id"] });
    let result = result_for(
        tool().fields("fields"),
        "application/json",
        body.as_bytes(),
        arguments,
    )
    .await;
    assert_eq!(result["content"][0]["text"], body);
    assert!(
        result["content"][1]["text"]
            .as_str()
            .unwrap()
            .contains("more than 100 levels")
    );
}

#[derive(Default, Serialize, JsonSchema)]
struct Folder {
    name: String,
    owner: Owner,
    children: Vec<Self>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Owner {
    id: u32,
    email: String,
}

/// List folders.
#[webmcp_tool(fields, never_fields = ["owner.email"])]
async fn folders() -> Json<Vec<Folder>> {
    Json(Vec::new())
}

#[test]
fn the_selector_lists_the_paths_that_the_result_has() {
    let app = finish(Router::new().route("/folders", get(folders)));
    let description = inputs(app.catalogue(), "folders")["fields"]["description"].take();
    assert!(
        description
            .as_str()
            .unwrap()
            .ends_with("The result has children, name, owner.id."),
        "{description}"
    );
}

#[derive(Deserialize, JsonSchema)]
struct Order {
    #[serde(deserialize_with = "from_text")]
    #[schemars(with = "String")]
    count: u32,
    #[schemars(range(min = i64::MIN, max = i64::MAX))]
    offset: Option<i64>,
}

fn from_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    String::deserialize(deserializer)?
        .parse()
        .map_err(serde::de::Error::custom)
}

/// Place an order.
#[webmcp_tool]
async fn order(Json(order): Json<Order>) -> String {
    format!("{} {:?}", order.count, order.offset)
}

#[tokio::test]
async fn a_field_can_be_declared_as_text_and_a_huge_bound_is_only_described() {
    let app = finish(Router::new().route("/order", post(order)));
    for count in [json!("5"), json!(5)] {
        let result = app
            .call_tool("order", json!({ "count": count }), &Caller::new())
            .await;
        assert_eq!(success(result), "5 None");
    }
    let offset = inputs(app.catalogue(), "order")["offset"].to_string();
    assert!(
        !offset.contains("imum\"") && offset.contains("At most 9223372036854775807."),
        "{offset}"
    );
}

#[tokio::test]
async fn search_finds_words_after_acronyms_and_in_scripts_without_spaces() {
    let tools = [
        ("getHTTPProxyState", "Shows it."),
        ("getOAuthToken", "Shows it."),
        ("listS3Buckets", "Shows them."),
        ("korean", "회의실 예약을 취소합니다"),
        ("japanese", "ユーザーアカウントを削除します"),
        ("chinese", "查询图书库存"),
    ];
    let webmcp = tools
        .iter()
        .fold(webmcp().tool_search(), |webmcp, (name, description)| {
            webmcp.tool(Tool::text(*name, "").description(*description))
        });
    let app = webmcp_axum::finish(Router::new().webmcp(webmcp)).unwrap();
    for (query, expected) in [
        ("proxy", "getHTTPProxyState"),
        ("oauth", "getOAuthToken"),
        ("bucket", "listS3Buckets"),
        ("예약", "korean"),
        ("アカウント", "japanese"),
        ("库存", "chinese"),
        ("书", "chinese"),
    ] {
        let found = app
            .call_tool("search_tools", json!({ "query": query }), &Caller::new())
            .await;
        let found = success(found);
        let positions = tools
            .iter()
            .filter_map(|(name, _)| Some((found.find(name)?, *name)));
        assert_eq!(
            positions.min().map(|(_, name)| name),
            Some(expected),
            "{query}: {found}"
        );
    }
}
