//! One yes runs one write.

use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::HeaderMap;
use serde_json::{Value, json};
use webmcp_axum::routing::post;
use webmcp_axum::{Ask, Caller, Finished, Question, Router, webmcp_tool};

use crate::support::{assert_fails, finish, success};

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
    json!({ "name": "pay", "requestState": questions["requestState"], "inputResponses": { key: { "action": action, "content": { "confirm": true } } } })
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

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Tip {
    amount: u8,
}

/// Check out. The first visit to the bank leaves the payment unfinished.
#[webmcp_tool(confirm)]
async fn check_out(ask: Ask) -> Result<String, Question> {
    let tip = ask
        .form::<Tip>("tip", "Any tip?")?
        .map_or(0, |tip| tip.amount);
    ask.url("bank", "Approve it.", "https://bank.example")?;
    if ask.state::<bool>().is_none() {
        ask.set_state(&true);
        return Err(ask.url_again("bank", "You have not finished.", "https://bank.example"));
    }
    Ok(format!("paid with {tip}"))
}

#[tokio::test]
async fn a_test_answers_questions_and_a_url_is_asked_again() {
    let app = finish(Router::new().route("/", post(check_out)));
    let call = async |caller| app.call_tool("check_out", json!({}), &caller).await;
    assert_fails(&call(Caller::new()).await, "`Caller::confirm`");
    assert_fails(&call(Caller::new().confirm(false)).await, "did not confirm");
    let confirmed = || Caller::new().confirm(true).answer("bank", json!({}));
    assert_fails(&call(confirmed()).await, "`tip`: Any tip?");
    assert_fails(
        &call(confirmed().decline("tip")).await,
        "`bank`: You have not finished.",
    );
    let patient = confirmed()
        .answer("tip", json!({ "amount": 3 }))
        .answer("bank", json!({}));
    assert_eq!(success(call(patient).await), "paid with 3");
}

#[tokio::test]
async fn a_handler_can_tell_a_client_for_forms_from_one_for_urls() {
    /// Say what the client can show.
    #[webmcp_tool]
    async fn modes(ask: Ask) -> String {
        format!(
            "{} {}",
            ask.supports("elicitation/create"),
            ask.supports_url()
        )
    }

    let app = finish(Router::new().route("/", post(modes)));
    for (declared, expected) in [
        (json!({}), "true false"),
        (json!({ "url": {} }), "false true"),
        (json!({ "form": {}, "url": {} }), "true true"),
    ] {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": { "elicitation": declared },
        });
        let result = call(&app, &json!({ "name": "modes", "_meta": meta })).await;
        assert_eq!(result["content"][0]["text"], expected);
    }
}

#[tokio::test]
async fn confirm_takes_true_and_false_as_any_other_flag_does() {
    /// Run after a yes.
    #[webmcp_tool(confirm = true)]
    async fn asked() {}

    /// Run at once.
    #[webmcp_tool(confirm = false)]
    async fn unasked() {}

    let app = finish(
        Router::new()
            .route("/a", post(asked))
            .route("/u", post(unasked)),
    );
    let status = async |name| {
        app.call_tool(name, json!({}), &Caller::new())
            .await
            .status()
    };
    assert_eq!(
        (status("asked").await, status("unasked").await),
        (None, Some(200))
    );
}

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
#[expect(dead_code, reason = "they are shown through `Debug`")]
struct Booking {
    #[schemars(range(min = 1, max = 8))]
    seats: u8,
    #[schemars(length(max = 2))]
    initials: Option<String>,
    #[schemars(skip)]
    is_free: Option<bool>,
}

/// Book a table.
#[webmcp_tool]
async fn book(ask: Ask) -> Result<String, Question> {
    Ok(format!(
        "{:?}",
        ask.form::<Booking>("booking", "For how many?")?
    ))
}

#[tokio::test]
async fn an_answer_must_fit_its_form() {
    let app = crate::support::finish(Router::new().route("/", post(book)));
    for (content, expected) in [
        (
            json!({ "seats": 4.0, "initials": "éé", "is_free": true }),
            r#"seats: 4, initials: Some("éé"), is_free: None"#,
        ),
        (json!({ "seats": 9 }), "`seats` must be at most 8"),
        (json!({ "seats": 0 }), "`seats` must be at least 1"),
        (
            json!({ "seats": 1.5 }),
            "`seats` must have the type integer",
        ),
        (
            json!({ "seats": 1, "initials": "abc" }),
            "`initials` must be at most 2 characters long",
        ),
    ] {
        let caller = (0..3).fold(Caller::new(), |caller, _| {
            caller.answer("booking", content.clone())
        });
        let result = app.call_tool("book", json!({}), &caller).await;
        assert!(result.text().contains(expected), "{}", result.text());
    }
}
