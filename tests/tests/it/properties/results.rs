//! Selecting, hiding and cutting give valid JSON, which is what a plain reading of the rules gives.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use webmcp_axum::routing::get;
use webmcp_axum::{Caller, Router, Tool, WebMcp};

use super::{cases, json, pick};
use crate::support::{success, webmcp};

const READ: usize = 6000;
const BUDGETS: [usize; 3] = [1024, 1500, 4000];

#[tokio::test]
async fn results_are_shaped_to_valid_json() {
    let body = Arc::new(Mutex::new(String::new()));
    let answer = Arc::clone(&body);
    let route = get(async move || {
        (
            [("content-type", "application/json")],
            answer.lock().unwrap().clone(),
        )
    });
    let tool = |name: &str| Tool::request(name, "GET /").description("Answer.");
    let tools = BUDGETS.map(|budget| tool(&budget.to_string()).budget(budget));
    let tools = tools.into_iter().chain([
        tool("select").fields("fields"),
        tool("hide").never_fields(["e", "a.b"]),
    ]);
    let webmcp = tools.fold(webmcp().max_result_bytes(READ), WebMcp::tool);
    let (app, caller) = (
        webmcp_axum::finish(Router::new().route("/", route).webmcp(webmcp)).unwrap(),
        Caller::new(),
    );

    let (mut selected, mut cut) = (0, 0);
    for mut random in cases(1000) {
        let depth = random.usize(1..5);
        let sent = format!(
            r#"{{"a": {}, "c": {}}}"#,
            json(&mut random, depth),
            json(&mut random, depth)
        );
        body.lock().unwrap().clone_from(&sent);
        let parsed = |text: &str| {
            serde_json::from_str::<Value>(text).unwrap_or_else(|_| panic!("{text}\nof {sent}"))
        };
        let whole = parsed(&sent);

        let budget = pick(&mut random, &BUDGETS);
        let kept = success(app.call_tool(&budget.to_string(), json!({}), &caller).await);
        assert!(
            kept.len() <= budget && is_part(&parsed(&kept), &whole),
            "{kept}\nof {sent}"
        );
        assert!(kept == sent || sent.len() > budget);
        cut += usize::from(kept != sent);
        if sent.len() > READ {
            continue;
        }

        let hidden = success(app.call_tool("hide", json!({}), &caller).await);
        assert!(
            is_same_or_withheld(&parsed(&hidden), &without(&whole, "")),
            "{hidden}\nof {sent}"
        );

        let path = |_| {
            (0..random.usize(1..4))
                .map(|_| pick(&mut random, &["a", "a", "b", "c"]))
                .collect()
        };
        let paths: Vec<Vec<_>> = (0..2).map(path).collect();
        let fields: Vec<_> = paths.iter().map(|path| path.join(".")).collect();
        let result = app
            .call_tool("select", json!({ "fields": fields }), &caller)
            .await;
        if result.is_error() {
            assert!(
                !paths.iter().all(|path| has(&whole, path)),
                "{fields:?} are in {sent}"
            );
        } else {
            let paths: Vec<_> = paths.iter().map(Vec::as_slice).collect();
            assert_eq!(
                Some(parsed(result.text())),
                only(&whole, &paths),
                "{fields:?} of {sent}"
            );
            selected += 1;
        }
    }
    assert!(
        selected > 50 && cut > 50,
        "{selected} were selected, and {cut} cut"
    );
}

fn is_part(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Array(part), Value::Array(whole)) => {
            part.len() <= whole.len()
                && part
                    .iter()
                    .zip(whole)
                    .all(|(part, whole)| is_part(part, whole))
        }
        (Value::Object(part), Value::Object(whole)) => part
            .iter()
            .all(|(key, part)| whole.get(key).is_some_and(|whole| is_part(part, whole))),
        (Value::String(part), Value::String(whole)) => part
            .strip_suffix('…')
            .map_or(part == whole, |start| whole.starts_with(start)),
        _ => part == whole,
    }
}

/// Takes out `e` and `a.b`.
fn without(value: &Value, parent: &str) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| without(item, parent)).collect(),
        Value::Object(members) => {
            let shown = members
                .iter()
                .filter(|(key, _)| !matches!((parent, key.as_str()), (_, "e") | ("a", "b")));
            shown
                .map(|(key, value)| (key.clone(), without(value, key)))
                .collect()
        }
        scalar => scalar.clone(),
    }
}

fn has(value: &Value, path: &[&str]) -> bool {
    match (value, path) {
        (_, []) => true,
        (Value::Array(items), _) => items.iter().any(|item| has(item, path)),
        (_, [key, rest @ ..]) => value.get(key).is_some_and(|value| has(value, rest)),
    }
}

fn only(value: &Value, paths: &[&[&str]]) -> Option<Value> {
    match value {
        _ if paths.is_empty() => None,
        _ if value.is_null() || paths.iter().any(|path| path.is_empty()) => Some(value.clone()),
        Value::Array(items) => Some(items.iter().filter_map(|item| only(item, paths)).collect()),
        Value::Object(members) => {
            let below = |key: &str| {
                paths
                    .iter()
                    .filter(|path| path[0] == key)
                    .map(|path| &path[1..])
                    .collect::<Vec<_>>()
            };
            Some(
                members
                    .iter()
                    .filter_map(|(key, value)| Some((key.clone(), only(value, &below(key))?)))
                    .collect(),
            )
        }
        _ => None,
    }
}

/// A string may be withheld only if it could use a hidden name as a key.
fn is_same_or_withheld(shown: &Value, expected: &Value) -> bool {
    match (shown, expected) {
        (Value::String(shown), Value::String(expected)) if shown.starts_with("[withheld") => {
            expected.contains(['b', 'B', 'e', 'E']) && expected.contains([':', '='])
        }
        (Value::Array(shown), Value::Array(expected)) => {
            shown.len() == expected.len()
                && shown
                    .iter()
                    .zip(expected)
                    .all(|(one, other)| is_same_or_withheld(one, other))
        }
        (Value::Object(shown), Value::Object(expected)) => {
            shown.keys().eq(expected.keys())
                && shown
                    .iter()
                    .all(|(key, one)| is_same_or_withheld(one, &expected[key]))
        }
        _ => shown == expected,
    }
}
