//! Resource URIs as clients write them, completion, and views.

use axum::extract::{Json, Path, Query, RawQuery};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use webmcp_axum::routing::get;
use webmcp_axum::{Finished, Router, Tool, reads};

use crate::support::{rpc, webmcp};

#[derive(JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[expect(dead_code, reason = "only its schema is used")]
struct Shelf {
    tags: Option<Vec<String>>,
    page_size: Option<u32>,
    title: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Typed {
    title: String,
    page_size: u32,
}

fn app() -> Finished {
    let shelf = |name| Tool::request(name, "GET /shelf").reads::<reads::QueryWithLists<Shelf>>();
    let webmcp = webmcp()
        .tool(
            shelf("shelf")
                .resource(true)
                .complete("title", "GET /titles"),
        )
        .tool(shelf("exploded").uri("shelf://all{?tags*}"))
        .tool(Tool::request("dish", "GET /dishes/{name}").uri("menu://dishes/crêpes/{name}"))
        .tool(Tool::request("card", "GET /card").uri("ui://card"))
        .tool(
            Tool::request("style", "GET /card")
                .uri("ui://style")
                .expect("text/plain"),
        );
    let titles =
        async |Query(typed): Query<Typed>| Json([format!("{}{}", typed.title, typed.page_size)]);
    let routes = Router::new()
        .route(
            "/shelf",
            get(async |RawQuery(query)| query.unwrap_or_default()),
        )
        .route("/titles", get(titles))
        .route("/dishes/{name}", get(async |Path(name): Path<String>| name))
        .route("/card", get("<p>A card"));
    webmcp_axum::finish(routes.webmcp(webmcp)).unwrap()
}

async fn read(uri: &str) -> Value {
    rpc(app(), "resources/read", json!({ "uri": uri })).await
}

const SHELF: &str = "app:///shelf{?page%2Dsize,tags,title}";

#[tokio::test]
async fn a_uri_is_read_however_a_client_has_expanded_or_normalised_it() {
    for (uri, expected) in [
        ("app:///shelf?tags=sea&tags=war", "tags=sea&tags=war"),
        (
            "app:///shelf?tags=sea,war%2Cpeace",
            "tags=sea&tags=war%2Cpeace",
        ),
        ("app:///shelf?tags=null", "tags=null"),
        (
            "app:///shelf?tags=%5B%22sea%22,%22war%22%5D",
            "tags=sea&tags=war",
        ),
        (
            "app:///shelf?tags=%5B%22sea%22%2C%22war%22%5D",
            "tags=sea&tags=war",
        ),
        ("app:///shelf?tags=&title=a,b", "title=a%2Cb"),
        ("app:///shelf?page%2Dsize=5", "page-size=5"),
        ("app:///shelf?page-size=5", "page-size=5"),
        ("shelf://all?tags=a&tags=b", "tags=a&tags=b"),
        ("menu://dishes/crêpes/é", "é"),
        ("menu://dishes/cr%C3%AApes/%C3%A9", "é"),
        ("MENU://dishes/%63r%c3%aapes/a%2fb", "a/b"),
    ] {
        let reply = read(uri).await;
        assert_eq!(
            reply["result"]["contents"][0]["text"], expected,
            "{uri}: {reply}"
        );
    }
    let repeated = read("app:///shelf?title=a&title=b").await;
    assert!(
        repeated["error"]["message"]
            .as_str()
            .unwrap()
            .contains("`title` must be a string")
    );

    let listed = rpc(app(), "resources/templates/list", json!({}))
        .await
        .to_string();
    assert!(
        listed.contains(SHELF) && listed.contains("shelf://all{?tags*}"),
        "{listed}"
    );
}

#[tokio::test]
async fn completion_waits_for_an_argument_that_is_still_blank() {
    for (others, expected) in [
        (json!({ "page%2Dsize": "5", "tags": "" }), json!(["a5"])),
        (json!({ "page-size": "" }), json!([])),
        (json!({}), json!([])),
    ] {
        let params = json!({
            "ref": { "type": "ref/resource", "uri": SHELF },
            "argument": { "name": "title", "value": "a" },
            "context": { "arguments": others },
        });
        let reply = rpc(app(), "completion/complete", params).await;
        assert_eq!(reply["result"]["completion"]["values"], expected, "{reply}");
    }
}

#[tokio::test]
async fn views_are_declared_and_are_read_with_the_type_that_they_are_listed_with() {
    let extensions = async |app| {
        rpc(app, "initialize", json!({})).await["result"]["capabilities"]["extensions"].take()
    };
    assert_eq!(
        extensions(app()).await,
        json!({ "io.modelcontextprotocol/ui": { "mimeTypes": ["text/html;profile=mcp-app"] } })
    );
    assert_eq!(
        extensions(crate::support::finish(Router::new())).await,
        Value::Null
    );

    let listed = rpc(app(), "resources/list", json!({})).await;
    for (uri, expected) in [
        ("ui://card", "text/html;profile=mcp-app"),
        ("ui://style", "text/plain"),
    ] {
        let mut entries = listed["result"]["resources"].as_array().unwrap().iter();
        assert_eq!(
            entries.find(|entry| entry["uri"] == uri).unwrap()["mimeType"],
            expected
        );
        assert_eq!(
            read(uri).await["result"]["contents"][0]["mimeType"],
            expected
        );
    }
}
