use axum::body::{Body, to_bytes};
use axum::extract::Request;
use serde_json::{Value, json};
use tower::ServiceExt;
use webmcp_axum::{Catalogue, Finished, Router, SetupError, ToolResult, WebMcp};

pub(crate) fn webmcp() -> WebMcp {
    WebMcp::new().page("/agent").mcp("/mcp")
}

pub(crate) fn finish(router: Router) -> Finished {
    webmcp_axum::finish(router.webmcp(webmcp())).unwrap()
}

/// The reply to a request in revision 2025-11-25.
pub(crate) async fn rpc(app: Finished, method: &str, params: Value) -> Value {
    rpc_in(Some("2025-11-25"), app, method, params).await
}

/// The reply to a request that has this version header.
pub(crate) async fn rpc_in(
    version: Option<&str>,
    app: Finished,
    method: &str,
    params: Value,
) -> Value {
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    let mut request = Request::post("/mcp").header("content-type", "application/json");
    if let Some(version) = version {
        request = request.header("mcp-protocol-version", version);
    }
    let response = app
        .into_service()
        .oneshot(request.body(Body::from(message.to_string())).unwrap())
        .await
        .unwrap();
    serde_json::from_slice(&to_bytes(response.into_body(), usize::MAX).await.unwrap()).unwrap()
}

/// A tool's entry in the catalogue.
pub(crate) fn entry(catalogue: &Catalogue, name: &str) -> Value {
    let tools = json!(catalogue)["tools"].take();
    let found = tools
        .as_array()
        .unwrap()
        .iter()
        .find(|tool| tool["name"] == name);
    found
        .unwrap_or_else(|| panic!("no `{name}` in:\n{catalogue}"))
        .clone()
}

/// A tool's input properties.
pub(crate) fn inputs(catalogue: &Catalogue, name: &str) -> Value {
    entry(catalogue, name)["inputSchema"]["properties"].take()
}

pub(crate) fn keys(object: &Value) -> Vec<&str> {
    let mut keys: Vec<_> = object
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    keys.sort_unstable();
    keys
}

#[track_caller]
pub(crate) fn success(result: ToolResult) -> String {
    assert!(!result.is_error(), "{}", result.text());
    result.text().to_owned()
}

#[track_caller]
pub(crate) fn assert_fails(result: &ToolResult, cause: &str) {
    assert!(
        result.is_error() && result.text().contains(cause),
        "{result:?}"
    );
}

/// Checks that there is one problem for each of `expected`, in order, which holds each of its
/// parts.
#[track_caller]
pub(crate) fn assert_refused<T>(outcome: Result<T, SetupError>, expected: &[&[&str]]) {
    let error = outcome.err().expect("the app must not start");
    assert_eq!(error.problems().len(), expected.len(), "{error}");
    for (problem, parts) in error.problems().iter().zip(expected) {
        assert!(
            parts.iter().all(|part| problem.to_string().contains(part)),
            "{parts:?} are not all in: {problem}"
        );
    }
}
