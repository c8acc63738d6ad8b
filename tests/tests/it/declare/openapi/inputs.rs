//! Bodies and parameters of every kind. `call/requests/bodies.rs` has the styles, on both frameworks.

use serde_json::{Value, json};
use webmcp_axum::OpenApi;

use super::{json_body, sent, serve, with_operation};
use crate::support::{inputs, keys};

fn body(media_type: &str, media: Value) -> OpenApi {
    with_operation(
        json!({ "requestBody": { "content": { media_type: media } } }),
        json!({}),
    )
}

#[tokio::test]
async fn text_and_binary_bodies_keep_their_media_type() {
    let (text, binary) = (
        json!({ "type": "string" }),
        json!({ "type": "string", "format": "binary" }),
    );
    let file = json!({ "base64": "aGk=" });
    let cases = [
        (
            "text/markdown",
            text,
            json!("# é"),
            "text/markdown; charset=utf-8 # é",
        ),
        (
            "application/xml",
            json!({ "properties": { "a": {} } }),
            json!("<a/>"),
            "application/xml <a/>",
        ),
        (
            "application/pdf",
            binary.clone(),
            file.clone(),
            "application/pdf hi",
        ),
        (
            "application/octet-stream",
            json!({ "type": "array", "items": { "type": "integer" } }),
            file.clone(),
            "application/octet-stream hi",
        ),
        (
            "image/*",
            json!({}),
            json!({ "text": "hi", "type": "image/x" }),
            "image/x hi",
        ),
        ("*/*", binary, file, "application/octet-stream hi"),
    ];
    for (media_type, schema, value, expected) in cases {
        let app = serve(body(media_type, json!({ "schema": schema }))).unwrap();
        assert_eq!(
            sent(&app, json!({ "body": value })).await,
            format!("POST /v1/pets - {expected}")
        );
    }
}

#[test]
fn a_file_part_is_known_in_each_spelling() {
    let binary = json!({ "type": "string", "format": "binary" });
    let properties = json!({
        "a": binary, "b": { "type": "array", "items": binary }, "c": { "type": ["string", "null"], "contentMediaType": "image/png" },
        "d": {}, "e": { "type": "array", "items": { "type": "integer" } }, "f": { "type": "file" },
        "text": { "type": "string", "format": "byte" }, "numbers": { "type": "array", "items": { "type": "integer" } },
    });
    let media = json!({ "schema": { "properties": properties }, "encoding": { "e": { "contentType": "image/png, image/gif" } } });
    let app = serve(body("multipart/form-data", media)).unwrap();
    assert_eq!(
        json!(app.catalogue())["tools"][0]["request"]["fileParams"],
        json!(["a", "b", "c", "d", "e", "f"])
    );
    assert_eq!(
        inputs(app.catalogue(), "op")["e"]["description"],
        "Media type: `image/png, image/gif`."
    );
}

#[tokio::test]
async fn the_additions_of_3_2_are_read() {
    let form = json!({ "application/x-www-form-urlencoded": { "$ref": "#/components/mediaTypes/Paging" } });
    let mut query = json_body(json!({ "properties": { "q": { "type": "string" } } }));
    query["operationId"] = "op".into();
    query["parameters"] = json!([{ "name": "all", "in": "querystring", "content": form }]);
    let document = json!({
        "openapi": "3.2.0",
        "paths": { "/v1/pets": { "query": query, "additionalOperations": { "PURGE": {} } } },
        "components": { "mediaTypes": { "Paging": { "schema": { "properties": { "page": { "type": "integer" } } } } } },
    });
    let app = serve(OpenApi::new(&document).expose_all()).unwrap();
    assert_eq!(
        sent(&app, json!({ "q": "a", "page": 2 })).await,
        r#"QUERY /v1/pets?page=2 - application/json {"q":"a"}"#
    );
    assert_eq!(
        app.catalogue().tools().nth(1).unwrap().route(),
        Some(("PURGE", "/v1/pets"))
    );
}

#[tokio::test]
async fn an_argument_gets_a_portable_name() {
    let list = |name: &str| json!({ "name": name, "in": "query", "schema": { "type": "array", "items": { "type": "integer" } } });
    let app = serve(with_operation(
        json!({ "parameters": [list("nums[]")] }),
        json!({}),
    ))
    .unwrap();
    assert_eq!(
        sent(&app, json!({ "nums": [1] })).await,
        "POST /v1/pets?nums%5B%5D=1 - - "
    );

    let deep = json!({ "name": "$f", "in": "query", "style": "deepObject" });
    let app = serve(with_operation(
        json!({ "parameters": [list("nums[]"), list("nums"), deep] }),
        json!({}),
    ))
    .unwrap();
    assert_eq!(
        keys(&inputs(app.catalogue(), "op")),
        ["f", "nums", "query_nums"]
    );
    assert_eq!(
        sent(&app, json!({ "query_nums": [1], "f": { "a": 2 } })).await,
        "POST /v1/pets?%24f[a]=2&nums%5B%5D=1 - - "
    );
}
