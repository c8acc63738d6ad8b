//! Whatever bytes a caller sends, the answer is well-formed JSON-RPC, and they are JSON to us if
//! they are to `serde_json`.

use axum::body::{Body, to_bytes};
use axum::extract::{Json, Path, Request};
use axum_extra::extract::Query;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tower::ServiceExt;
use webmcp_axum::routing::post;
use webmcp_axum::{Router, webmcp_tool};

use super::{cases, json, pick};
use crate::support::finish;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Tags {
    #[serde(default)]
    tags: Vec<String>,
}

#[webmcp_tool(headers = { trace: "X-Trace" })]
async fn echo(
    Path(rest): Path<String>,
    Query(query): Query<Tags>,
    Json(body): Json<Value>,
) -> Json<(String, Vec<String>, Value)> {
    Json((rest, query.tags, body))
}

const PIECES: &[&[u8]] = &[
    b"null",
    b"{",
    b"}",
    b"[",
    b"]",
    b"\"",
    b",",
    b":",
    b"\\",
    b"\\ud800",
    b"\\u0000",
    b"\\n",
    b"-",
    b"1e999",
    b"0.0",
    b"/",
    b"..",
    b"%",
    b" ",
    b"\xff",
    b"\xc3\xa9",
    b"\"id\":{},",
    b"true",
    b"",
    b"0",
    b"e",
    b".",
    b"+",
    b"\t",
    b"\x0c",
    b"\\u12",
];

#[tokio::test]
async fn mangled_messages_get_sound_answers() {
    #[derive(serde::Deserialize)]
    struct Answer {
        jsonrpc: String,
        result: Option<Box<RawValue>>,
        error: Option<Value>,
    }

    let app = finish(Router::new().route("/{*rest}", post(echo)));
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}, "traceparent": "00" });
    let arguments = json!({ "rest": "a/b", "tags": ["x", 1.5], "trace": "t", "body": "BODY" });
    let seeds = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "echo", "arguments": arguments } }),
        json!({ "jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": { "name": "echo", "arguments": arguments, "_meta": meta } }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "initialize", "params": { "protocolVersion": "2025-06-18" } }),
    ];
    let (mut results, mut errors) = (0, 0);
    for mut random in cases(6000) {
        let (seed, depth) = (
            random.usize(..seeds.len()),
            pick(&mut random, &[0, 0, 0, 0, 126, 200]),
        );
        let value = "[".repeat(depth) + &json(&mut random, 1) + &"]".repeat(depth);
        let mut body = seeds[seed]
            .to_string()
            .replace("\"BODY\"", &value)
            .into_bytes();
        for _ in 0..random.usize(..3) {
            let start = random.usize(..body.len());
            let end = body.len().min(start + random.usize(..3));
            body.splice(start..end, pick(&mut random, PIECES).iter().copied());
        }
        let is_json = str::from_utf8(&body)
            .is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
        let sent = String::from_utf8_lossy(&body).into_owned();
        let mut request = Request::post("/mcp").header("content-type", "application/json");
        if seed == 1 {
            request = request
                .header("mcp-protocol-version", "2026-07-28")
                .header("mcp-method", "tools/call")
                .header("mcp-name", "echo");
        }
        let response = app
            .clone()
            .into_service()
            .oneshot(request.body(Body::from(body)).unwrap())
            .await
            .unwrap();
        let status = response.status().as_u16();
        let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
        assert!(
            matches!(status, 200 | 202 | 400 | 404),
            "{status} for {sent}"
        );
        assert_eq!(
            String::from_utf8_lossy(&body).contains(r#""code":-32700"#),
            !is_json,
            "{sent}"
        );
        if status != 202 {
            let answer: Answer = serde_json::from_slice(&body)
                .unwrap_or_else(|error| panic!("{error} in the answer to {sent}"));
            assert!(
                answer.jsonrpc == "2.0" && answer.result.is_some() != answer.error.is_some(),
                "{sent}"
            );
            assert!(
                !String::from_utf8_lossy(&body).contains("HTTP 500"),
                "{sent}"
            );
            *(if answer.result.is_some() {
                &mut results
            } else {
                &mut errors
            }) += 1;
        }
    }
    assert!(
        results > 300 && errors > 300,
        "{results} results and {errors} errors"
    );
}
