//! One yes runs one write.

use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::HeaderMap;
use serde_json::{Value, json};
use webmcp_axum::routing::post;
use webmcp_axum::{Ask, Caller, Finished, Question, Router, webmcp_tool};

/// The `Idempotency-Key` of each request that has reached the handler.
type Keys = Arc<Mutex<Vec<String>>>;

/// Pay.
#[webmcp_tool(confirm)]
async fn pay(
    State(keys): State<Keys>,
    headers: HeaderMap,
    ask: Ask,
) -> Result<&'static str, Question> {
    keys.lock()
        .unwrap()
        .push(headers["idempotency-key"].to_str().unwrap().to_owned());
    ask.url("bank", "Approve it.", "https://bank.example")?;
    Ok("paid")
}

async fn call(app: &Finished, params: &Value) -> Value {
    let caller = Caller::new().header("Idempotency-Key", "the connection's");
    app.mcp_request("tools/call", params.clone(), &caller)
        .await
        .unwrap()
}

fn answering(questions: &Value, action: &str) -> Value {
    let key = questions["inputRequests"]
        .as_object()
        .unwrap()
        .keys()
        .next()
        .unwrap();
    json!({ "name": "pay", "requestState": questions["requestState"], "inputResponses": { key: { "action": action } } })
}

fn serve() -> (Finished, Keys) {
    let keys = Keys::default();
    (
        webmcp_axum::finish(
            Router::new()
                .route("/", post(pay))
                .webmcp(webmcp_axum::WebMcp::new().mcp("/mcp"))
                .with_state(Arc::clone(&keys)),
        )
        .unwrap(),
        keys,
    )
}

#[tokio::test]
async fn each_round_runs_once_and_has_a_key_of_its_own() {
    let (app, keys) = serve();
    let mut result = call(&app, &json!({ "name": "pay" })).await;
    for _ in 0..2 {
        let yes = answering(&result, "accept");
        result = call(&app, &yes).await;
        let replay = call(&app, &yes).await;
        assert!(
            replay["isError"] == true && replay.to_string().contains("may already have run"),
            "{replay}"
        );
    }
    assert_eq!(result["content"][0]["text"], "paid");
    let keys = keys.lock().unwrap();
    assert!(
        keys.len() == 2
            && keys[0] != keys[1]
            && keys.iter().all(|key| uuid::Uuid::parse_str(key).is_ok()),
        "{keys:?}"
    );
}

#[tokio::test]
async fn a_no_cannot_be_turned_into_a_yes() {
    let (app, keys) = serve();
    let questions = call(&app, &json!({ "name": "pay" })).await;
    for action in ["decline", "accept"] {
        assert_eq!(
            call(&app, &answering(&questions, action)).await["isError"],
            true
        );
    }
    assert!(keys.lock().unwrap().is_empty());
}
