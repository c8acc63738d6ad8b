//! Handlers whose types do not say what they read.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Form, Path, Query, RawQuery};
use axum::http::{HeaderMap, Uri};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use webmcp_axum::routing::{get, post};
use webmcp_axum::{Caller, Manifest, Router, Tools, webmcp_tool};

use crate::support::{assert_fails, entry, finish, inputs, keys, success, webmcp};

type Map = BTreeMap<String, String>;

#[tokio::test]
async fn a_map_is_a_free_form_argument_that_cannot_set_what_is_bound() {
    #[derive(Deserialize, JsonSchema)]
    struct Fields {
        org: String,
        #[serde(flatten)]
        rest: Map,
    }
    /// Echoes.
    #[webmcp_tool]
    async fn echo(Query(query): Query<Map>, Form(form): Form<Fields>) -> String {
        format!("{query:?} {} {:?}", form.org, form.rest)
    }
    let provider = async |mut tools: Tools| {
        tools.bind("org", "acme").unwrap();
        tools.add_query("key", "k");
        Manifest::new(tools)
    };
    let app = webmcp_axum::finish(
        Router::new()
            .route("/echo", post(echo))
            .webmcp(webmcp().provider(provider)),
    )
    .unwrap();
    let call = async |arguments| app.call_tool("echo", arguments, &Caller::new()).await;
    assert_eq!(
        success(call(json!({ "query": { "a b": "c&d", "n": 1 }, "form": { "x": "y" } })).await),
        r#"{"a b": "c&d", "key": "k", "n": "1"} acme {"x": "y"}"#
    );
    assert_fails(&call(json!({ "query": { "key": "other" } })).await, "key");
    assert_fails(&call(json!({ "query": { "org": "other" } })).await, "org");
    assert_fails(&call(json!({ "form": { "org": "other" } })).await, "org");
}

#[tokio::test]
async fn query_keys_and_headers_are_named_described_and_required_without_a_struct() {
    /// Searches.
    #[webmcp_tool(
        query = [
            /// What to look for.
            required(q),
            "page-size",
        ],
        headers = {
            /// The shop's id.
            shop: required("X-Shop"),
        },
    )]
    async fn search(_: Query<Map>, RawQuery(query): RawQuery, headers: HeaderMap) -> String {
        format!("{} {:?}", query.unwrap(), headers["x-shop"])
    }
    let app = finish(Router::new().route("/search", get(search)));
    let schema = entry(app.catalogue(), "search")["inputSchema"].take();
    assert_eq!(keys(&schema["properties"]), ["page-size", "q", "shop"]);
    assert_eq!(schema["required"], json!(["shop", "q"]));
    assert_eq!(
        ["q", "shop"].map(|name| &schema["properties"][name]["description"]),
        ["What to look for.", "The shop's id."]
    );
    let result = app
        .call_tool(
            "search",
            json!({ "q": "a", "page-size": 5, "shop": "s" }),
            &Caller::new(),
        )
        .await;
    assert_eq!(success(result), r#"q=a&page-size=5 "s""#);
}

#[test]
fn a_query_that_is_read_by_hand_gets_a_warning_until_its_keys_are_named() {
    /// Reads.
    #[webmcp_tool]
    async fn silent(uri: Uri) -> String {
        format!("{:?}", uri.query())
    }
    /// Reads.
    #[webmcp_tool(query = [])]
    async fn decided(uri: Uri) -> String {
        format!("{:?}", uri.query())
    }
    let app = finish(
        Router::new()
            .route("/a", get(silent))
            .route("/b", get(decided)),
    );
    let [warning] = app.catalogue().warnings() else {
        panic!("{}", app.catalogue())
    };
    assert!(
        warning.to_string().contains("silent")
            && warning.to_string().contains("`query = [q, page]`")
    );
}

#[tokio::test]
async fn a_path_needs_no_schema_and_a_body_with_its_name_is_nested() {
    #[derive(Deserialize)]
    struct Ulid(String);
    #[derive(Deserialize, JsonSchema)]
    struct Owner {
        is_admin: bool,
    }
    #[derive(Deserialize, JsonSchema)]
    struct Note {
        id: u32,
        owner: Owner,
    }
    /// Moves a note.
    #[webmcp_tool]
    async fn relabel(
        /// The old id.
        Path(id): Path<Ulid>,
        Json(note): Json<Note>,
    ) -> String {
        format!("{} {} {}", id.0, note.id, note.owner.is_admin)
    }
    let app = finish(Router::new().route("/notes/{id}", post(relabel)));
    assert_eq!(
        inputs(app.catalogue(), "relabel")["id"],
        json!({ "type": "string", "description": "The old id." })
    );
    let arguments = json!({ "id": "01A", "body": { "id": 2, "owner": { "is_admin": false } } });
    assert_eq!(
        success(app.call_tool("relabel", arguments, &Caller::new()).await),
        "01A 2 false"
    );
    let text = app.catalogue().to_string();
    assert!(
        text.contains(
            "\n  nested inputs: body.id, body.owner.is_admin\n  without a description: body\n"
        ),
        "{text}"
    );
}
