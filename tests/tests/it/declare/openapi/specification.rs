//! Parts of the OpenAPI specification that real documents rely on.

use serde_json::{Value, json};
use webmcp_axum::{Caller, OpenApi};

use super::{json_body, names, sent, serve, serve_with, with_operation};
use crate::support::{assert_fails, assert_refused, inputs, keys, success, webmcp};

fn tools_of(document: &Value) -> OpenApi {
    OpenApi::new(document).base_path("/v1").expose_all()
}

#[test]
fn only_a_key_that_secures_the_operation_is_left_out() {
    let secured = json!([{ "byKey": [] }]);
    for (of_document, of_operation, expected) in [
        (&secured, &Value::Null, &["Key"][..]),
        (&Value::Null, &secured, &["Key"]),
        (&secured, &json!([]), &["Key", "key"]),
        (&secured, &json!([{ "other": [] }]), &["Key", "key"]),
        (&Value::Null, &Value::Null, &["Key", "key"]),
    ] {
        let parameters =
            ["key", "Key"].map(|name| json!({ "name": name, "in": "query", "required": true }));
        let document = json!({
            "openapi": "3.1.0",
            "security": of_document,
            "paths": { "/pets": { "get": { "operationId": "op", "security": of_operation, "parameters": parameters } } },
            "components": { "securitySchemes": { "byKey": { "type": "apiKey", "in": "query", "name": "key" } } },
        });
        let app = serve(tools_of(&document)).unwrap();
        assert_eq!(keys(&inputs(app.catalogue(), "op")), expected, "{document}");
    }
}

#[tokio::test]
async fn a_multipart_part_has_its_declared_type_and_style() {
    let list = json!({ "type": "array", "items": { "type": "string" } });
    let point = json!({ "type": "object", "properties": { "x": { "type": "integer" } }, "additionalProperties": true });
    let properties = json!({
        "file": { "type": "string", "format": "binary" }, "note": { "type": "string" },
        "joined": list, "repeated": list, "spread": point, "patch": point,
    });
    let encoding = json!({
        "file": { "contentType": "text/*, text/csv" },
        "note": { "contentType": "text/markdown" },
        "joined": { "explode": false },
        "repeated": { "explode": true },
        "spread": { "explode": true },
        "patch": { "contentType": "application/merge-patch+json" },
    });
    let media = json!({ "schema": { "properties": properties }, "encoding": encoding });
    let operation = json!({ "requestBody": { "content": { "multipart/form-data": media } } });
    let app = serve(with_operation(operation, json!({}))).unwrap();
    let arguments = json!({
        "file": { "text": "a,b" }, "note": "# a", "joined": ["a", "b"], "repeated": ["a", "b"],
        "spread": { "x": 1, "y": ["c", "d".repeat(70_000)] }, "patch": { "x": 2 },
    });
    let request = sent(&app, arguments).await.replace("\r\n", "|");
    for part in [
        r#"name="file"; filename="file"|Content-Type: text/csv||a,b|"#,
        r#"name="note"|Content-Type: text/markdown||# a|"#,
        r#"name="joined"||a,b|"#,
        r#"name="repeated"||a|"#,
        r#"name="repeated"||b|"#,
        r#"name="x"||1|"#,
        r#"name="y"||c|"#,
        r#"name="patch"|Content-Type: application/merge-patch+json||{"x":2}|"#,
    ] {
        assert!(request.contains(part), "{part} is not in {request}");
    }
    let smuggled = app
        .call_tool("op", json!({ "spread": { "note": "b" } }), &Caller::new())
        .await;
    assert_fails(&smuggled, "another input's");
}

#[tokio::test]
async fn a_list_in_a_path_or_a_header_has_commas_and_a_fragment_is_not_sent() {
    let list = |name, place| json!({ "name": name, "in": place, "schema": { "type": "array", "items": {} } });
    let document = json!({ "openapi": "3.0.3", "paths": {
        "/pets/{id}": { "put": { "operationId": "op", "parameters": [list("id", "path"), list("X-Tenant", "header")] } },
        "/pets/{id}#lock": { "put": { "operationId": "lock" } },
        "/pets/{id}#unlock": { "put": {} },
    } });
    let tools = tools_of(&document).operation_with("op", |tool| tool.header("tenants", "X-Tenant"));
    let app = serve(tools).unwrap();
    assert_eq!(names(&app), ["lock", "op", "put_pets_id_unlock"]);
    assert_eq!(
        sent(&app, json!({ "id": [1, "a/b"], "tenants": ["a", "b"] })).await,
        "PUT /v1/pets/1,a%2Fb a,b - "
    );
    let call = async |tool, arguments| app.call_tool(tool, arguments, &Caller::new()).await;
    assert_fails(
        &call("op", json!({ "id": ["1,2"] })).await,
        "separates the items",
    );
    assert_fails(&call("op", json!({ "id": [] })).await, "cannot be empty");
    assert_eq!(
        success(call("lock", json!({ "id": "7" })).await),
        "PUT /v1/pets/7 - - "
    );
}

#[tokio::test]
async fn a_comparison_in_a_name_becomes_a_word() {
    let parameters =
        ["made<", "made", "made>", "made>="].map(|name| json!({ "name": name, "in": "query" }));
    let app = serve(with_operation(
        json!({ "parameters": parameters }),
        json!({}),
    ))
    .unwrap();
    assert_eq!(
        keys(&inputs(app.catalogue(), "op")),
        ["made", "made_gt", "made_gte", "made_lt"]
    );
    assert_eq!(
        sent(&app, json!({ "made_lt": 1 })).await,
        "POST /v1/pets?made%3C=1 - - "
    );
}

#[test]
fn a_reference_may_go_through_an_anchor_an_id_or_the_documents_own_uri() {
    let references = [
        "#Age",
        "https://pets.example/api/openapi.json#/components/schemas/Age",
        "openapi.json#Age",
        "schemas/age",
        "https://pets.example/api/schemas/pet#/$defs/years",
        "schemas/pet#years",
        "schemas/../schemas/pet#/properties/by_sibling",
        "#/components/schemas/Pet/properties/by_pointer",
        "#/components/schemas/Pet/properties/by_document",
        "urn:pets:age",
    ];
    for reference in references {
        let mut operation = json_body(json!({ "properties": { "age": { "$ref": reference } } }));
        operation["operationId"] = "op".into();
        let document = json!({
            "openapi": "3.2.0",
            "$self": "https://pets.example/api/openapi.json",
            "paths": { "/pets": { "post": operation } },
            "components": { "schemas": {
                "Age": { "$anchor": "Age", "type": "integer" },
                "ById": { "$id": "schemas/age", "type": "integer" },
                "100% /Urn": { "$id": "urn:pets:age", "type": "integer" },
                "Pet": {
                    "$id": "schemas/pet",
                    "$defs": { "years": { "$anchor": "years", "type": "integer" } },
                    "properties": {
                        "by_sibling": { "$ref": "age" },
                        "by_pointer": { "$ref": "#/$defs/years" },
                        "by_document": { "$ref": "#/components/schemas/Age" },
                    },
                },
            } },
        });
        let app = serve(tools_of(&document)).unwrap_or_else(|error| panic!("{reference}: {error}"));
        assert_eq!(
            inputs(app.catalogue(), "op")["age"],
            json!({ "type": "integer" }),
            "{reference}"
        );
    }
    let external = json_body(json!({ "$ref": "https://other.example/pet" }));
    assert_refused(
        serve(with_operation(external, json!({}))),
        &[&["is external"]],
    );
}

#[test]
fn a_list_that_no_model_can_take_is_warned_of_unless_search_is_on() {
    let operation =
        json_body(json!({ "properties": { "a": { "description": "word ".repeat(2000) } } }));
    let paths = (0..30).map(|index| (format!("/pets#{index}"), json!({ "post": operation })));
    let document = json!({ "openapi": "3.1.0", "paths": serde_json::Map::from_iter(paths) });
    let warnings = |webmcp| {
        let app = serve_with(webmcp, tools_of(&document)).unwrap();
        app.catalogue()
            .warnings()
            .iter()
            .map(ToString::to_string)
            .collect::<String>()
    };
    assert!(warnings(webmcp()).contains("turn on `tool_search`"));
    assert!(!warnings(webmcp().tool_search()).contains("tool_search"));
}

#[test]
fn yaml_that_is_nested_too_deeply_gets_a_plain_message() {
    let blocks: String = (0..300)
        .map(|depth| format!("{}a:\n", " ".repeat(depth)))
        .collect();
    for nested in [blocks, format!("a: {}{}", "[".repeat(300), "]".repeat(300))] {
        let tools = OpenApi::from_yaml(format!("openapi: 3.1.0\n{nested}")).expose_all();
        assert_refused(
            serve(tools),
            &[&["nested more than 64 levels deep at line"]],
        );
    }
}

#[test]
fn a_discriminator_may_map_to_an_id() {
    let pet = json!({
        "oneOf": [{ "$ref": "urn:cat" }, { "$ref": "#dog" }],
        "discriminator": { "propertyName": "kind", "mapping": { "c": "urn:cat", "d": "#dog" } },
    });
    let schemas = json!({
        "Cat": { "$id": "urn:cat", "properties": { "lives": { "type": "integer" } } },
        "Dog": { "$anchor": "dog", "properties": { "tricks": { "type": "integer" } } },
    });
    let app = serve(with_operation(
        json_body(pet),
        json!({ "schemas": schemas }),
    ))
    .unwrap();
    let variants = inputs(app.catalogue(), "op").to_string();
    assert!(
        variants.contains(r#"["c"]"#) && variants.contains(r#"["d"]"#),
        "{variants}"
    );
}

#[tokio::test]
async fn a_list_that_is_already_joined_is_sent_as_it_is() {
    let mut operation = json_body(json!({ "properties": { "count": { "type": "integer" } } }));
    operation["parameters"] = json!([{ "name": "tags", "in": "query", "explode": false, "schema": { "type": "array", "items": {} } }]);
    let app = serve(with_operation(operation, json!({}))).unwrap();
    assert_eq!(
        sent(&app, json!({ "tags": "a,b", "count": "5" })).await,
        r#"POST /v1/pets?tags=a%2Cb - application/json {"count":5}"#
    );
}

#[tokio::test]
async fn an_object_that_is_sent_as_text_cannot_set_a_hidden_field() {
    let meta = json!({ "type": "object", "properties": { "nick": { "type": "string" }, "role": { "type": "string" } } });
    let operation = json!({ "requestBody": { "content": { "multipart/form-data": { "schema": { "properties": { "meta": meta } } } } } });
    let tools =
        with_operation(operation, json!({})).operation_with("op", |tool| tool.hide(["meta.role"]));
    let arguments = json!({ "meta": r#"{"nick": null, "role": "admin"}"# });
    assert_fails(
        &serve(tools)
            .unwrap()
            .call_tool("op", arguments, &Caller::new())
            .await,
        "role",
    );
}
