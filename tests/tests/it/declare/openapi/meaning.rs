//! What a document says of an input reaches its schema.

use serde_json::{Value, json};

use super::{json_body, sent, serve, to, with_operation};
use crate::support::{entry, inputs, keys};

fn pets(mut pet: Value) -> Value {
    pet["properties"] = json!({ "kind": { "type": "string" }, "name": { "type": "string" } });
    pet["required"] = json!(["kind"]);
    pet["discriminator"] =
        json!({ "propertyName": "kind", "mapping": { "cat": "#/components/schemas/Cat" } });
    let subtype = |field: &str| json!({ "allOf": [to("Pet"), { "properties": { field: { "type": "integer" } }, "required": [field] }] });
    json!({ "schemas": { "Pet": pet, "Cat": subtype("lives"), "Dog": subtype("tricks") } })
}

#[tokio::test]
async fn a_base_type_takes_the_fields_of_its_subtypes() {
    let app = serve(with_operation(json_body(to("Pet")), pets(json!({})))).unwrap();
    let schema = entry(app.catalogue(), "op")["inputSchema"].take();
    assert_eq!(
        (keys(&schema["properties"]), &schema["required"]),
        (vec!["kind", "lives", "name", "tricks"], &json!(["kind"]))
    );
    assert_eq!(schema["properties"]["kind"]["enum"], json!(["cat", "Dog"]));
    assert_eq!(
        schema["properties"]["lives"]["description"],
        "Only when `kind` is `cat`.\nRequired when `kind` is `cat`."
    );
    assert!(
        sent(&app, json!({ "kind": "cat", "lives": 9 }))
            .await
            .ends_with(r#"{"kind":"cat","lives":9}"#)
    );
}

#[test]
fn each_variant_has_its_value_of_the_tag() {
    let owner = json!({ "properties": { "pet": to("Pet") } });
    for pet in [json!({}), json!({ "oneOf": [to("Cat"), to("Dog")] })] {
        let app = serve(with_operation(json_body(owner.clone()), pets(pet))).unwrap();
        let pet = &inputs(app.catalogue(), "op")["pet"];
        let variants = pet
            .get("oneOf")
            .unwrap_or(&pet["anyOf"])
            .as_array()
            .unwrap()
            .iter();
        let seen: Vec<_> = variants
            .map(|one| {
                (
                    keys(&one["properties"]),
                    one["properties"]["kind"]["enum"].clone(),
                )
            })
            .collect();
        assert_eq!(
            seen,
            [
                (vec!["kind", "lives", "name"], json!(["cat"])),
                (vec!["kind", "name", "tricks"], json!(["Dog"]))
            ]
        );
    }
}

#[test]
fn a_variant_that_has_its_own_tag_keeps_it() {
    let cat = json!({ "properties": { "kind": { "type": "string", "enum": ["meow"] } } });
    let union = json!({ "oneOf": [to("Cat")], "discriminator": { "propertyName": "kind" } });
    let app = serve(with_operation(
        json_body(union),
        json!({ "schemas": { "Cat": cat } }),
    ))
    .unwrap();
    assert_eq!(
        inputs(app.catalogue(), "op")["body"]["oneOf"][0]["properties"],
        cat["properties"]
    );
}

#[test]
fn examples_and_deprecation_are_kept() {
    let named = json!({ "first": { "$ref": "#/components/examples/One" } });
    let parameters = json!([
        { "name": "a", "in": "query", "example": 5, "deprecated": true, "schema": {} },
        { "name": "b", "in": "query", "examples": named, "schema": {} },
    ]);
    let media = json!({ "schema": { "properties": { "c": {}, "d": { "example": 1, "deprecated": true } } }, "example": { "c": 7, "d": 8 } });
    let operation = json!({ "summary": "Add.", "deprecated": true, "parameters": parameters, "requestBody": { "content": { "application/json": media } } });
    let app = serve(with_operation(
        operation,
        json!({ "examples": { "One": { "value": 6 } } }),
    ))
    .unwrap();
    assert_eq!(
        entry(app.catalogue(), "op")["description"],
        "Deprecated. Add."
    );
    assert_eq!(
        inputs(app.catalogue(), "op"),
        json!({ "a": { "examples": [5], "deprecated": true }, "b": { "examples": [6] }, "c": { "examples": [7] }, "d": { "examples": [1], "deprecated": true } })
    );
}

#[test]
fn a_body_is_required_unless_it_says_otherwise_or_allows_null() {
    let (list, nullable) = (
        json!({ "type": "array" }),
        json!({ "type": "array", "nullable": true }),
    );
    for (schema, required, expected) in [
        (&list, None, true),
        (&list, Some(false), false),
        (&nullable, None, false),
        (&nullable, Some(true), true),
    ] {
        let mut operation = json_body(schema.clone());
        operation["requestBody"]["required"] = json!(required);
        let app = serve(with_operation(operation, json!({}))).unwrap();
        assert_eq!(
            entry(app.catalogue(), "op")["inputSchema"]
                .get("required")
                .is_some(),
            expected,
            "{schema} {required:?}"
        );
    }
}

#[test]
fn a_field_that_is_only_required_can_be_given_unless_it_is_read_only() {
    let base = json!({ "properties": { "id": { "readOnly": true }, "a": {} } });
    let app = serve(with_operation(
        json_body(json!({ "allOf": [base], "required": ["id", "b"] })),
        json!({}),
    ))
    .unwrap();
    assert_eq!(keys(&inputs(app.catalogue(), "op")), ["a", "b"]);
}
