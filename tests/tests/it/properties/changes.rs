//! If a change is not breaking, arguments that fitted the old schema fit the new one.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use webmcp_axum::routing::post;
use webmcp_axum::{Finished, Router, Tool};

use super::cases;
use crate::support::{entry, webmcp};

const KEYS: [&str; 3] = ["a", "b", "c"];

fn some<T: Clone>(rng: &mut Rng, items: &[T]) -> Vec<T> {
    items.iter().filter(|_| rng.bool()).cloned().collect()
}

fn schema(rng: &mut Rng, depth: u32) -> Value {
    let (mut schema, bounds) = match rng.u32(..if depth == 0 { 5 } else { 11 }) {
        0 => (
            json!({ "type": rng.choice(["integer", "number"]) }),
            ["minimum", "exclusiveMaximum"],
        ),
        1 => (json!({ "type": "string" }), ["minLength", "maxLength"]),
        2 => return json!({ "enum": KEYS[rng.usize(..2)..rng.usize(2..=3)] }),
        3 => return json!({ "type": [rng.choice(["boolean", "string"]), "null"] }),
        4 => {
            return if rng.bool() {
                json!({})
            } else {
                json!({ "type": "array", "items": { "$ref": "#/$defs/Node" } })
            };
        }
        5 => (
            json!({ "type": "array", "items": schema(rng, depth - 1) }),
            ["minItems", "maxItems"],
        ),
        6 => return json!({ "anyOf": [schema(rng, depth - 1), schema(rng, depth - 1)] }),
        7 => (
            json!({ "type": "object", "additionalProperties": schema(rng, depth - 1) }),
            ["minProperties", "maxProperties"],
        ),
        _ => return object(rng, depth - 1),
    };
    for bound in some(rng, &bounds) {
        schema[bound] = rng.u32(..4).into();
    }
    schema
}

fn object(rng: &mut Rng, depth: u32) -> Value {
    let keys = some(rng, &KEYS);
    let properties: Map<_, _> = keys
        .iter()
        .map(|key| (key.to_string(), schema(rng, depth)))
        .collect();
    json!({ "type": "object", "properties": properties, "required": some(rng, &keys), "additionalProperties": false })
}

/// Replaces one schema within `within` by another, or changes one of its keywords.
fn mutate(rng: &mut Rng, within: &mut Value) {
    let keyword = rng
        .choice([
            "properties",
            "properties",
            "items",
            "anyOf",
            "additionalProperties",
        ])
        .unwrap();
    let is_object = within.get("properties").is_some();
    let inner = match (keyword, within.get_mut(keyword)) {
        ("properties", Some(Value::Object(fields))) => fields.get_mut(rng.choice(KEYS).unwrap()),
        (_, Some(Value::Array(branches))) => branches.get_mut(rng.usize(..2)),
        (_, inner) => inner.filter(|inner| inner.is_object()),
    };
    match (inner, rng.u32(..4)) {
        (Some(inner), 1..) => mutate(rng, inner),
        (Some(inner), 0) => *inner = schema(rng, 1),
        (None, 0) => *within = json!({ "anyOf": [within.clone(), schema(rng, 1)] }),
        (None, 1) if is_object => within["properties"][rng.choice(KEYS).unwrap()] = schema(rng, 1),
        (None, 2) if is_object => within["required"] = json!([]),
        (None, _) => {
            within[rng
                .choice(["minimum", "maxLength", "maxItems", "minProperties"])
                .unwrap()] = rng.u32(..4).into();
        }
    }
}

fn value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u32(..if depth == 0 { 5 } else { 9 }) {
        0 => rng.i32(-1..5).into(),
        1 => 1.5.into(),
        2 => rng.choice(["", "a", "b", "c", "abcd"]).into(),
        3 => Value::Null,
        4 => true.into(),
        5 => (0..rng.u32(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => some(rng, &KEYS)
            .into_iter()
            .map(|key| (key, value(rng, depth - 1)))
            .collect(),
    }
}

fn app([field, node]: &[Value; 2]) -> Finished {
    let input = json!({ "type": "object", "properties": { "a": field, "b": { "$ref": "#/$defs/Node" } }, "additionalProperties": false, "$defs": { "Node": node } });
    let tool = Tool::request("save", "POST /")
        .description("Saves.")
        .reads_json(input);
    webmcp_axum::finish(
        Router::new()
            .route("/", post(""))
            .webmcp(webmcp().tool(tool)),
    )
    .unwrap()
}

/// Returns a function that says whether a value fits a schema.
fn validator(schema: &Value) -> impl Fn(&Value) -> bool + use<> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler
        .add_resource("schema.json", schema.clone())
        .unwrap();
    let index = compiler.compile("schema.json", &mut schemas).unwrap();
    move |value| schemas.validate(value, index).is_ok()
}

#[test]
fn arguments_still_fit_after_a_change_that_is_not_breaking() {
    let (mut breaking, mut fitted) = (0, 0);
    for mut rng in cases(400) {
        let before = [schema(&mut rng, 2), object(&mut rng, 1)];
        let mut after = before.clone();
        let index = rng.usize(..2);
        mutate(&mut rng, &mut after[index]);
        let (old, new) = (app(&before), app(&after));
        if new
            .catalogue()
            .changes_since(&json!(old.catalogue()).to_string())
            .unwrap()
            .is_breaking()
        {
            breaking += 1;
            continue;
        }
        let schemas = [old, new].map(|app| entry(app.catalogue(), "save")["inputSchema"].take());
        let [old, new] = schemas.each_ref().map(validator);
        for arguments in (0..200)
            .map(|_| json!({ KEYS[index]: value(&mut rng, 3) }))
            .filter(|arguments| old(arguments))
        {
            fitted += usize::from(schemas[0] != schemas[1]);
            assert!(
                new(&arguments),
                "{arguments} fitted {} and does not fit {}",
                schemas[0],
                schemas[1]
            );
        }
    }
    assert!(
        breaking > 40 && fitted > 1000,
        "{breaking} changes were breaking, and {fitted} arguments were tried"
    );
}
