//! Large documents. The benchmark has their time and memory.

use std::ptr;

use serde_json::{Map, Value, json};
use webmcp_axum::{Finished, OpenApi};

use super::{json_body, petshop, sent, serve, to, with_operation};
use crate::support::{entry, keys};

const MAX_BYTES: usize = 64 << 10;

fn started(root: Value, count: usize, shape: impl Fn(usize) -> Value) -> (Finished, Value) {
    let mut schemas: Map<_, _> = (0..count)
        .map(|number| (number.to_string(), shape(number)))
        .collect();
    schemas.insert(
        count.to_string(),
        json!({ "properties": { "last": { "type": "integer" } } }),
    );
    let app = serve(with_operation(
        json_body(root),
        json!({ "schemas": schemas }),
    ))
    .unwrap();
    let entry = entry(app.catalogue(), "op");
    let text = entry["inputSchema"].to_string();
    assert!(text.len() <= MAX_BYTES, "{}", text.len());
    for reference in text.split("#/$defs/").skip(1) {
        assert!(entry["inputSchema"]["$defs"][reference.split('"').next().unwrap()].is_object());
    }
    (app, entry)
}

#[test]
fn no_chain_of_references_is_too_long() {
    let shapes: [&dyn Fn(usize) -> Value; 4] = [
        &|at| json!({ "type": "object", "properties": { "a": to(at + 1), "b": to(at + 1) } }),
        &|at| json!({ "type": "object", "properties": { "a": to(at + 1) } }),
        &|at| json!({ "allOf": [to(at + 1), to(at + 1)] }),
        &|at| to(at + 1),
    ];
    for shape in shapes {
        assert!(started(to(0), 3000, shape).1["schemaCutAt"].is_array());
    }
}

#[tokio::test]
async fn types_that_all_refer_to_each_other_are_whole_until_the_bound_cuts_in() {
    let entities = |count| {
        let entity = move |at: usize| {
            let (next, other) = (to((at + 1) % count), to((at * 7 + 3) % count));
            json!({ "properties": { "id": { "readOnly": true }, "size": { "type": "integer" }, "next": next, "other": other } })
        };
        started(json!({ "allOf": [to(0), to(count)] }), count, entity)
    };
    let (app, whole) = entities(100);
    assert_eq!(
        keys(&whole["inputSchema"]["properties"]),
        ["last", "next", "other", "size"]
    );
    assert_eq!(
        (
            keys(&whole["inputSchema"]["$defs"]).len(),
            whole.get("schemaCutAt")
        ),
        (100, None)
    );
    assert!(
        sent(&app, json!({ "next": { "size": "5" } }))
            .await
            .ends_with(r#"{"next":{"size":5}}"#)
    );

    let (app, cut) = entities(1000);
    let place = cut["schemaCutAt"][0].as_str().unwrap();
    assert_eq!(
        cut["inputSchema"]
            .pointer(&format!("/{place}/description"))
            .unwrap(),
        "Details left out."
    );
    assert!(
        app.catalogue()
            .to_string()
            .contains(&format!("schema cut at: {place}, "))
    );
    assert!(
        app.catalogue()
            .warnings()
            .iter()
            .any(|warning| warning.message().contains("was cut to 65536 bytes"))
    );
}

#[test]
fn a_long_enum_is_cut_and_what_cannot_be_is_a_warning() {
    let values: Vec<_> = (0..20_000).map(|number| number.to_string()).collect();
    let root = json!({ "properties": { "code": { "type": "string", "enum": values }, "side": { "enum": ["a"] } } });
    let (_, entry) = started(root, 0, |_| json!({}));
    assert_eq!(
        (
            &entry["schemaCutAt"],
            &entry["inputSchema"]["properties"]["side"]["enum"]
        ),
        (&json!(["code"]), &json!(["a"]))
    );

    let fields: Map<_, _> = values[..4000]
        .iter()
        .map(|name| (name.clone(), json!({ "type": "string" })))
        .collect();
    let app = serve(with_operation(
        json_body(json!({ "properties": fields })),
        json!({}),
    ))
    .unwrap();
    assert!(
        app.catalogue()
            .warnings()
            .iter()
            .any(|warning| warning.message().contains("too large for a model"))
    );
}

#[test]
fn workers_share_the_tools_of_one_selection_and_no_other() {
    let start = |document: OpenApi, title: &'static str| {
        serve(document.operation_with("addPet", move |tool| tool.title(title))).unwrap()
    };
    let [first, second, other] = ["a", "a", "b"].map(|title| start(petshop(), title));
    let [first, second, other] =
        [&first, &second, &other].map(|app| app.catalogue().tools().next().unwrap().title());
    assert!(ptr::eq(first, second));
    assert_eq!((first, other), ("a", "b"));
}
