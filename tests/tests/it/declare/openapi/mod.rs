mod growth;
mod inputs;
mod meaning;
mod specification;
mod spelling;

use axum::extract::{Json, OriginalUri, Path, Query, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use webmcp_axum::routing::any;
use webmcp_axum::{Caller, Credentials, Finished, OpenApi, Router, SetupError, WebMcp};

use crate::support::{assert_fails, assert_refused, entry, inputs, keys, success, webmcp};

/// Answers with the request as text.
async fn mirror(OriginalUri(uri): OriginalUri, request: Request) -> String {
    let (head, body) = request.into_parts();
    let header = |name| {
        head.headers
            .get(name)
            .map_or("-", |value| value.to_str().unwrap())
    };
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    format!(
        "{} {} {} {} {}",
        head.method,
        uri,
        header("x-tenant"),
        header("content-type"),
        String::from_utf8_lossy(&body)
    )
}

fn serve_with(webmcp: WebMcp, tools: OpenApi) -> Result<Finished, SetupError> {
    let routes = Router::new()
        .route("/pets", any(mirror))
        .route("/pets/all", any(mirror))
        .route("/pets/{id}", any(mirror));
    webmcp_axum::finish(
        Router::new()
            .nest("/v1", routes)
            .webmcp(webmcp.openapi(tools)),
    )
}

fn serve(tools: OpenApi) -> Result<Finished, SetupError> {
    serve_with(webmcp(), tools)
}

fn names(app: &Finished) -> Vec<&str> {
    let mut names: Vec<_> = app
        .catalogue()
        .tools()
        .map(webmcp_axum::Tool::name)
        .collect();
    names.sort_unstable();
    names
}

/// A document whose one operation is `POST /pets`, with the id `op`.
fn with_operation(mut operation: Value, components: Value) -> OpenApi {
    operation["operationId"] = "op".into();
    let document = json!({ "openapi": "3.1.0", "paths": { "/pets": { "post": operation } }, "components": components });
    OpenApi::new(&document).base_path("v1/").expose_all()
}

fn json_body(schema: Value) -> Value {
    json!({ "requestBody": { "content": { "application/json": { "schema": schema } } } })
}

fn to(name: impl std::fmt::Display) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

async fn sent(app: &Finished, arguments: Value) -> String {
    success(app.call_tool("op", arguments, &Caller::new()).await)
}

fn petshop() -> OpenApi {
    OpenApi::from_json(include_str!("petshop.json"))
}

#[test]
fn nothing_is_exposed_unless_it_is_selected() {
    assert_eq!(names(&serve(petshop()).unwrap()), [""; 0]);
    assert_eq!(
        names(
            &serve(
                petshop()
                    .operation("pets/list")
                    .operation("DELETE /pets/{petId}")
            )
            .unwrap()
        ),
        ["delete_pets_petId", "pets_list"]
    );
    assert_eq!(
        names(&serve(petshop().tag("write")).unwrap()),
        ["addPet", "patchPet"]
    );
    assert_refused(
        serve(petshop().operation("nothing").tag("none")),
        &[&["no operation `nothing`"], &["the tag `none`"]],
    );
}

#[tokio::test]
async fn a_3_0_document_becomes_2020_12_schemas_and_faithful_requests() {
    let tools = petshop().expose_all().operation_with("getPet", |tool| {
        tool.name("show")
            .open_world(true)
            .header("tenant", "x-tenant")
    });
    let app = serve(tools).unwrap();
    let schema = entry(app.catalogue(), "addPet")["inputSchema"].take();
    assert_eq!(
        (keys(&schema["properties"]), &schema["required"]),
        (vec!["age", "name", "nickname", "parent"], &json!(["name"]))
    );
    assert_eq!(
        schema["properties"]["age"],
        json!({ "type": "integer", "exclusiveMinimum": 0, "examples": [3] })
    );
    assert_eq!(
        schema["properties"]["nickname"],
        json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] })
    );
    assert_eq!(
        (&schema["properties"]["parent"], keys(&schema["$defs"])),
        (&json!({ "$ref": "#/$defs/Pet" }), vec!["Pet"])
    );
    let show = entry(app.catalogue(), "show");
    assert_eq!(
        (&show["description"], &show["annotations"]["openWorldHint"]),
        (&json!("Show a pet.\n\nBy its id."), &json!(true))
    );
    assert_eq!(show["inputSchema"]["required"], json!(["petId", "tenant"]));
    assert_eq!(
        keys(&inputs(app.catalogue(), "pets_list")),
        ["ids", "tags", "words"]
    );

    let calls = [
        (
            "addPet",
            json!({ "name": "Rex" }),
            r#"POST /v1/pets - application/json {"name":"Rex"}"#,
        ),
        (
            "show",
            json!({ "petId": 7, "tenant": "t" }),
            "GET /v1/pets/7 t - ",
        ),
        (
            "pets_list",
            json!({ "tags": ["a", "b"], "ids": [1, 2] }),
            "GET /v1/pets?ids=1%2C2&tags=a&tags=b - - ",
        ),
        (
            "pets_list",
            json!({ "words": ["a", "b"] }),
            "GET /v1/pets?words=a%7Cb - - ",
        ),
        (
            "patchPet",
            json!({ "petId": 7, "body": { "petId": 8 } }),
            r#"PATCH /v1/pets/7 - application/merge-patch+json {"petId":8}"#,
        ),
        (
            "renamePet",
            json!({ "petId": 7, "name": "a b" }),
            "PUT /v1/pets/7 - application/x-www-form-urlencoded name=a+b",
        ),
    ];
    for (name, arguments, expected) in calls {
        assert_eq!(
            success(app.call_tool(name, arguments, &Caller::new()).await),
            expected
        );
    }
    assert_fails(
        &app.call_tool("pets_list", json!({ "words": ["a|b"] }), &Caller::new())
            .await,
        "`words` cannot have an item",
    );
    assert_fails(
        &app.call_tool(
            "delete_pets_petId",
            json!({ "petId": "all" }),
            &Caller::new(),
        )
        .await,
        "nothing was run",
    );
}

#[test]
fn what_cannot_be_exposed_faithfully_is_refused_or_skipped() {
    let parameter = |parameter: Value| json!({ "parameters": [parameter] });
    let cookie = parameter(json!({ "name": "sid", "in": "cookie", "required": true }));
    let faults = [
        (
            parameter(json!({ "name": "X-Tenant", "in": "header", "required": true })),
            "`X-Tenant` is required but not mapped",
        ),
        (
            cookie.clone(),
            "`sid` is required, and calls carry no cookies",
        ),
        (
            parameter(json!({ "name": "f", "in": "query", "style": "matrix" })),
            "the style `matrix`",
        ),
        (
            parameter(json!({ "name": "f", "in": "body" })),
            "as in Swagger 2.0",
        ),
        (
            parameter(json!({ "$ref": "#/paths/~1pets/post/parameters/0" })),
            "leads back to itself",
        ),
        (
            json_body(json!({ "$ref": "other.json#/Pet" })),
            "is external",
        ),
        (
            json_body(json!({ "$ref": "#/components/schemas/Gone" })),
            "points at nothing",
        ),
        (
            json!({ "requestBody": { "content": { "multipart/form-data": {} } } }),
            "fields are unknown",
        ),
        (
            json!({ "requestBody": { "content": { "multipart/mixed": {} } } }),
            "only `multipart/mixed`",
        ),
    ];
    for (operation, cause) in faults {
        let tools = with_operation(operation, json!({}));
        assert_refused(serve(tools.clone()), &[&["tool `op`", cause]]);
        assert_refused(
            serve(tools.clone().skip_unsupported().operation("op")),
            &[&[cause]],
        );
        let app = serve(tools.skip_unsupported()).unwrap();
        assert!(names(&app).is_empty() && app.catalogue().skipped()[0].message().contains(cause));
    }
    let keyed = with_operation(
        parameter(json!({ "name": "X-Key", "in": "header", "required": true })),
        json!({}),
    );
    assert_eq!(
        inputs(
            serve_with(webmcp().api_key_header("x-key"), keyed)
                .unwrap()
                .catalogue(),
            "op"
        ),
        json!({})
    );
    assert!(
        serve_with(
            webmcp().credentials(Credentials::SameOrigin),
            with_operation(cookie, json!({}))
        )
        .is_ok()
    );
    assert_refused(
        serve(petshop().base_path("/v2").operation("addPet")),
        &[&["no route `POST /v2/pets`"]],
    );
    assert_refused(
        serve(petshop().operation_with("addPet", |tool| tool.header("key", "x-api-key"))),
        &[&["a security scheme"]],
    );
    assert_refused(
        serve(OpenApi::from_json("openapi: 3.1.0")),
        &[&["not JSON"]],
    );
    assert_refused(
        serve(OpenApi::new(&json!({ "swagger": "2.0" }))),
        &[&["is Swagger 2.0", "swagger2openapi"]],
    );
    assert_refused(serve(OpenApi::new(&"{}")), &[&["`OpenApi::from_json`"]]);
}

#[derive(Serialize, Deserialize, utoipa::ToSchema, utoipa::IntoParams, schemars::JsonSchema)]
#[into_params(parameter_in = Query)]
struct Options {
    loud: Option<bool>,
}

#[derive(Serialize, Deserialize, utoipa::ToSchema, schemars::JsonSchema)]
struct Greeting {
    text: String,
    at: (u8, u8),
    options: Option<Options>,
}

/// Greet someone.
#[utoipa::path(post, path = "/greet/{*name}", params(("name" = String, Path), Options), request_body = Greeting)]
async fn greet(
    Path(name): Path<String>,
    Query(options): Query<Options>,
    Json(greeting): Json<Greeting>,
) -> String {
    format!(
        "{} {name} {:?} {:?}",
        greeting.text, greeting.at, options.loud
    )
}

#[tokio::test]
async fn what_utoipa_and_aide_emit_works() {
    let (routes, document) = utoipa_axum::router::OpenApiRouter::new()
        .routes(utoipa_axum::routes!(greet))
        .split_for_parts();
    let from_utoipa = (routes, OpenApi::new(&document));
    let mut document = aide::openapi::OpenApi::default();
    let route = aide::axum::routing::post_with(greet, |operation| operation.id("greet"));
    let routes = aide::axum::ApiRouter::new()
        .api_route("/greet/{*name}", route)
        .finish_api(&mut document);

    for (routes, tools) in [from_utoipa, (routes, OpenApi::new(&document))] {
        let app = webmcp_axum::finish(
            Router::from(routes).webmcp(webmcp().openapi(tools.operation("greet"))),
        )
        .unwrap();
        let inputs = inputs(app.catalogue(), "greet");
        assert_eq!(keys(&inputs), ["at", "loud", "name", "options", "text"]);
        assert_eq!(
            (&inputs["loud"], &inputs["at"]["items"]["type"]),
            (&json!({ "type": "boolean" }), &json!("integer"))
        );
        let arguments = json!({ "name": "a/b", "loud": true, "text": "hi", "at": [1, 2] });
        assert_eq!(
            success(app.call_tool("greet", arguments, &Caller::new()).await),
            "hi a/b (1, 2) Some(true)"
        );
    }
}

/// Maybe greet someone.
#[utoipa::path(post, path = "/maybe", request_body = Option<Greeting>)]
async fn maybe(greeting: Option<Json<Greeting>>) -> String {
    greeting.map_or("nobody".to_owned(), |greeting| greeting.0.text)
}

#[tokio::test]
async fn utoipas_optional_body_is_optional() {
    let (routes, document) = utoipa_axum::router::OpenApiRouter::new()
        .routes(utoipa_axum::routes!(maybe))
        .split_for_parts();
    let app = webmcp_axum::finish(
        Router::from(routes).webmcp(webmcp().openapi(OpenApi::new(&document).expose_all())),
    )
    .unwrap();
    for (arguments, expected) in [
        (json!({}), "nobody"),
        (json!({ "body": { "text": "hi", "at": [1, 2] } }), "hi"),
    ] {
        assert_eq!(
            success(app.call_tool("maybe", arguments, &Caller::new()).await),
            expected
        );
    }
}
