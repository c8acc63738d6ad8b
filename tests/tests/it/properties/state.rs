//! A yes runs the call that was asked about, and nothing else.

use axum::Json;
use serde_json::{Value, json};
use webmcp_axum::routing::post;
use webmcp_axum::{Caller, Finished, Router, Tool, reads};

use super::{cases, json, pick, text};
use crate::support::webmcp;

fn replica(secret: u8) -> Finished {
    let tool = |name| {
        Tool::request(name, "POST /")
            .description("Run.")
            .reads::<reads::Json<Value>>()
            .confirm("Run?")
    };
    let webmcp = webmcp()
        .state_secret([secret; 32])
        .tool(tool("one"))
        .tool(tool("other"));
    webmcp_axum::finish(
        Router::new()
            .route("/", post(async |_: Json<Value>| "ran"))
            .webmcp(webmcp),
    )
    .unwrap()
}

#[tokio::test]
async fn sealed_state_opens_only_for_its_own_call() {
    let replicas = [1, 1, 2].map(replica);
    for mut random in cases(300) {
        let token = format!("Bearer {}", random.u32(..));
        let caller = |token: &str| Caller::new().header("authorization", token);
        let body: Value = serde_json::from_str(&json(&mut random, 2)).unwrap();
        let mut call = json!({ "name": "one", "arguments": { "body": body } });
        let asked = replicas[0]
            .mcp_request("tools/call", call.clone(), &caller(&token))
            .await
            .unwrap();
        let state = asked["requestState"].as_str().unwrap().to_owned();
        call["requestState"] = json!(state);
        call["inputResponses"] =
            json!({ "webmcp-confirm": { "action": "accept", "content": { "confirm": true } } });

        let (mut changed, mut replica, mut sender) = (call.clone(), &replicas[1], caller(&token));
        match random.u8(..7) {
            0 => changed["name"] = json!("other"),
            1 => {
                changed["arguments"]["body"] = serde_json::from_str(&json(&mut random, 2)).unwrap();
            }
            2 => replica = &replicas[2],
            3 => {
                sender = pick(
                    &mut random,
                    &[Caller::new, || {
                        Caller::new().header("authorization", "Bearer")
                    }],
                )();
            }
            4 => sender = sender.query("key", &text(&mut random)),
            5 => changed["requestState"] = json!(state[..random.usize(..state.len())]),
            _ => {
                let (mut altered, at) = (state.clone(), random.usize(..state.len()));
                let other = if random.bool() {
                    random.alphanumeric().into()
                } else {
                    text(&mut random)
                };
                altered.replace_range(at..=at, &other);
                changed["requestState"] = json!(altered);
            }
        }
        let (before, after) = (call.to_string(), changed.to_string());
        let own = caller(&token);
        let is_same = before == after
            && std::ptr::eq(replica, &replicas[1])
            && (&sender.headers, &sender.query) == (&own.headers, &own.query);
        let outcome = replica.mcp_request("tools/call", changed, &sender).await;
        assert_eq!(
            outcome.is_ok(),
            is_same,
            "{before} became {after}: {outcome:?}"
        );

        if is_same {
            continue;
        }
        // A refusal has not used the answer up.
        let result = replicas[1]
            .mcp_request("tools/call", call, &caller(&token))
            .await
            .unwrap();
        assert_eq!(result["content"][0]["text"], "ran");
    }
}
