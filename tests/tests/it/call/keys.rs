//! The keys of a call's arguments are checked at every depth.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use webmcp_axum::routing::post;
use webmcp_axum::{
    Caller, Finished, Manifest, OpenApi, Router, SetupError, Tool, ToolBuilder, ToolResult, Tools,
    WebMcp, reads,
};

use crate::support::{assert_fails, assert_refused, inputs, success, webmcp};

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Update {
    user: Option<User>,
    team: Option<Vec<User>>,
    by_name: Option<HashMap<String, User>>,
    contact: Option<Contact>,
    secret: Option<Secret>,
    labels: Option<Labels>,
    extra: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code)]
struct User {
    name: String,
    role: Option<String>,
    #[serde(alias = "tenant")]
    org: Option<String>,
    #[schemars(skip)]
    password: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind")]
#[expect(dead_code)]
enum Contact {
    Mail { address: Option<String> },
    Phone { number: Option<String> },
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Secret {
    #[schemars(skip)]
    password: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Labels {
    main: Option<String>,
    #[serde(flatten)]
    others: HashMap<String, String>,
}

/// Serves a route that answers with the body that reached it.
fn serve(webmcp: WebMcp) -> Result<Finished, SetupError> {
    webmcp_axum::finish(
        Router::new()
            .route("/", post(async |body: String| body))
            .webmcp(webmcp),
    )
}

fn update() -> ToolBuilder {
    Tool::request("update", "POST /")
        .description("Update.")
        .reads::<reads::Json<Update>>()
}

async fn call(app: &Finished, arguments: Value) -> ToolResult {
    app.call_tool("update", arguments, &Caller::new()).await
}

#[tokio::test]
async fn an_unknown_key_is_refused_with_its_path_and_the_keys_that_exist() {
    let app = serve(webmcp().tool(update())).unwrap();
    let user = json!({ "name": "a", "password": "x" });
    let cases = [
        (
            json!({ "user": user }),
            "Unknown key: `user.password`. `user` takes: `name`, `org`, `role`.",
        ),
        (json!({ "user": user.to_string() }), "`user.password`"),
        (
            json!({ "team": [{ "name": "a" }, user] }),
            "`team[1].password`",
        ),
        (json!({ "by_name": { "a": user } }), "`by_name.a.password`"),
        (
            json!({ "user": { "name": "a", "tenant": "x" } }),
            "`user.tenant`",
        ),
        (
            json!({ "user": ["a", null, null, "x"] }),
            "`user` must be an object",
        ),
        (
            json!({ "secret": { "password": "x" } }),
            "`secret` takes: none",
        ),
        (
            json!({ "contact": { "kind": "Mail", "number": "1" } }),
            "`contact.number`. `contact` takes: `address`, `kind`.",
        ),
    ];
    for (arguments, message) in cases {
        assert_fails(&call(&app, arguments).await, message);
    }
}

#[tokio::test]
async fn maps_and_values_take_any_key() {
    let app = serve(webmcp().tool(update())).unwrap();
    let arguments = json!({ "by_name": { "x": { "name": "a" } }, "extra": { "x": { "y": 1 } }, "labels": { "x": "y" } });
    assert_eq!(
        success(call(&app, arguments.clone()).await)
            .parse::<Value>()
            .unwrap(),
        arguments
    );
}

#[tokio::test]
async fn an_alias_is_no_way_round_a_binding() {
    let provider = async |mut tools: Tools| {
        tools.bind("org", "acme").unwrap();
        Manifest::new(tools)
    };
    let app = serve(webmcp().tool(update()).provider(provider)).unwrap();
    let refused = call(&app, json!({ "user": { "name": "a", "tenant": "x" } })).await;
    assert_fails(&refused, "`user.tenant`. `user` takes: `name`, `role`.");
}

#[tokio::test]
async fn a_hidden_path_is_not_listed_and_is_refused_even_in_an_open_object() {
    let app =
        serve(webmcp().tool(update().hide(["user.role", "extra.admin", "labels.owner"]))).unwrap();
    let schemas = inputs(app.catalogue(), "update");
    assert!(
        !schemas["user"].to_string().contains("role")
            && schemas["team"].to_string().contains("role"),
        "{schemas}"
    );
    assert_fails(
        &call(&app, json!({ "user": { "name": "a", "role": "x" } })).await,
        "`user` takes: `name`, `org`.",
    );
    assert_fails(
        &call(&app, json!({ "extra": [{ "admin": true }] })).await,
        "`extra[0].admin`",
    );
    assert_fails(
        &call(&app, json!({ "labels": { "owner": "x" } })).await,
        "`labels.owner`",
    );
    success(call(&app, json!({ "team": [{ "name": "a", "role": "x" }] })).await);

    assert_refused(
        serve(webmcp().tool(update().hide(["user.rol"]))),
        &[&["no field of one"]],
    );
    assert_refused(
        serve(webmcp().tool(update().hide(["user.name"]))),
        &[&["which the handler needs"]],
    );
}

#[tokio::test]
async fn serde_jsons_private_key_cannot_carry_a_hidden_key() {
    const KEY: &str = "$serde_json::private::RawValue";
    let app = serve(webmcp().tool(update().hide(["extra.admin", "labels.owner"]))).unwrap();
    let hidden = json!({ "admin": true, "owner": "x" }).to_string();
    for arguments in [
        json!({ "extra": { "!": 1, KEY: hidden } }),
        json!({ "labels": json!({ KEY: hidden }).to_string() }),
    ] {
        assert_fails(&call(&app, arguments).await, KEY);
    }
}

/// A document with a chain of `length` types, each of which has fields from two parts of an
/// `allOf`.
fn document(length: usize) -> OpenApi {
    let reference =
        |number: usize| json!({ "$ref": format!("#/components/schemas/T{}", number % length) });
    let schemas: Value = (0..length)
        .map(|number| {
            let own = json!({ "id": { "type": "integer", "readOnly": true }, "next": reference(number + 1) });
            let more = json!({ "name": { "type": "string", "description": "x".repeat(900) } });
            (
                format!("T{number}"),
                json!({ "allOf": [{ "type": "object", "properties": own }, { "properties": more }] }),
            )
        })
        .collect();
    let body = json!({ "content": { "application/json": { "schema": reference(0) } } });
    let paths = json!({ "/": { "post": { "operationId": "update", "summary": "Update.", "requestBody": body } } });
    OpenApi::new(
        &json!({ "openapi": "3.1.0", "paths": paths, "components": { "schemas": schemas } }),
    )
    .expose_all()
}

#[tokio::test]
async fn a_document_is_checked_beyond_where_its_schema_is_cut_and_drops_an_echoed_read_only_key() {
    for length in [2, 100] {
        let nested = |innermost| (0..90).fold(innermost, |inner, _| json!({ "next": inner }));
        let app = serve(webmcp().openapi(document(length))).unwrap();
        assert_fails(
            &call(&app, nested(json!({ "nam": "a" }))).await,
            "next.nam`",
        );
        let mut echoed = nested(json!({ "id": 1, "name": "a" }));
        echoed["id"] = json!(2);
        assert_eq!(
            success(call(&app, echoed).await),
            nested(json!({ "name": "a" })).to_string()
        );

        let app = serve(webmcp().openapi(document(length).allow_unknown_keys())).unwrap();
        assert!(success(call(&app, nested(json!({ "nam": "a" }))).await).contains("nam"));
    }
}

#[tokio::test]
async fn debug_output_has_no_credentials() {
    let provider = async |mut tools: Tools| {
        tools.add_query("api_key", "s3cret");
        let shown = Tool::text("shown", format!("{tools:?}")).description("Show the set.");
        tools.add(shown).unwrap();
        Manifest::new(tools)
    };
    let app = serve(webmcp().provider(provider)).unwrap();
    let caller = Caller::new()
        .header("X-Key", "s3cret")
        .query("key", "s3cret");
    let shown = success(app.call_tool("shown", json!({}), &caller).await) + &format!("{caller:?}");
    assert!(
        shown.contains("api_key") && shown.contains("X-Key") && !shown.contains("s3cret"),
        "{shown}"
    );
}

#[tokio::test]
async fn a_bound_value_reaches_the_variant_that_the_arguments_have() {
    #[derive(Deserialize, JsonSchema)]
    #[serde(untagged)]
    #[expect(dead_code)]
    enum Items {
        Ids(Vec<u64>),
        Users(Vec<User>),
    }
    #[derive(Deserialize, JsonSchema)]
    #[expect(dead_code)]
    struct Batch {
        items: Items,
    }
    let provider = async |mut tools: Tools| {
        tools.bind("org", "acme").unwrap();
        Manifest::new(tools)
    };
    let tool = Tool::request("update", "POST /")
        .description("Update.")
        .reads::<reads::Json<Batch>>();
    let app = serve(webmcp().provider(provider).tool(tool)).unwrap();
    let sent = async |items| {
        success(call(&app, json!({ "items": items })).await)
            .parse::<Value>()
            .unwrap()["items"]
            .take()
    };
    assert_eq!(sent(json!([1, 2])).await, json!([1, 2]));
    assert_eq!(
        sent(json!([{ "name": "a" }])).await,
        json!([{ "name": "a", "org": "acme" }])
    );
    assert_fails(
        &call(&app, json!({ "items": [{ "name": "a", "org": "other" }] })).await,
        "org",
    );
}
