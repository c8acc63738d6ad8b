//! Declaring shaped results, bindings and a search. `tests/js/support/shaping.js` has their calls,
//! on both surfaces.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::Html;
use schemars::{JsonSchema, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use webmcp_axum::routing::{get, post};
use webmcp_axum::{
    BindError, Caller, Finished, Manifest, Router, SetupError, Tool, ToolBuilder, Tools, WebMcp,
    reads, webmcp_tool,
};

use crate::support::{assert_fails, assert_refused, entry, finish, keys, rpc, success, webmcp};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct User {
    org: String,
    hash: String,
    boss: Option<Box<User>>,
}

#[derive(Deserialize, JsonSchema)]
struct Paging {
    page: Option<u32>,
}

fn serve(
    webmcp: WebMcp,
    adjust: impl Fn(ToolBuilder) -> ToolBuilder,
) -> Result<Finished, SetupError> {
    let echo = async |Path(status): Path<u16>, _: Query<Paging>, user: Json<Value>| {
        (StatusCode::from_u16(status).unwrap(), user)
    };
    let tool = Tool::request("echo", "POST /{status}")
        .description("Echo.")
        .title("Say it back");
    let tool = adjust(
        tool.reads::<(reads::Query<Paging>, reads::Json<User>)>()
            .output::<User>(),
    );
    webmcp_axum::finish(
        Router::new()
            .route("/{status}", post(echo))
            .webmcp(webmcp.tool(tool)),
    )
}

#[test]
fn a_mistake_in_these_options_stops_the_start() {
    type Mistake = fn(ToolBuilder) -> ToolBuilder;
    let mistakes: [(Mistake, _); 8] = [
        (|tool| tool.fields("page"), "an input `page` of its own"),
        (
            |tool| tool.always_fields(["org"]),
            "add the option `fields`",
        ),
        (|tool| tool.never_fields(["items[].hash"]), "is not a path"),
        (
            |tool| tool.never_fields(["hash"]).embed_file(true),
            "shows only JSON",
        ),
        (|tool| tool.budget(16), "in bytes"),
        (|tool| tool.expect("json"), "invalid media type \"json\""),
        (|tool| tool.hide(["org"]), "which the handler needs"),
        (|tool| tool.hide(["pages"]), "which is no argument"),
    ];
    for (mistake, cause) in mistakes {
        assert_refused(serve(webmcp(), mistake), &[&["tool `echo`", cause]]);
    }
    assert_refused(
        serve(webmcp().tool_search(), |tool| tool.name("call_tool")),
        &[&["`tool_search` needs this name"]],
    );
}

#[tokio::test]
async fn only_the_named_fields_are_shown_or_promised_even_in_a_failure() {
    let app = serve(webmcp(), |tool| {
        tool.only_fields(["org", "boss.org"]).never_fields(["hash"])
    })
    .unwrap();
    let user = |status| json!({ "status": status, "org": "a", "hash": "x", "boss": { "org": "b", "hash": "y", "boss": null } });
    let shown = r#"{"boss":{"org":"b"},"org":"a"}"#;
    let parsed = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(
        parsed(&success(
            app.call_tool("echo", user(200), &Caller::new()).await
        )),
        parsed(shown)
    );
    let failure = app.call_tool("echo", user(409), &Caller::new()).await;
    assert_eq!(
        parsed(failure.text().strip_prefix("HTTP 409: ").unwrap()),
        parsed(shown)
    );
    let schema = entry(app.catalogue(), "echo")["outputSchema"].take();
    assert_eq!(keys(&schema["properties"]), ["boss", "org"]);
    assert!(
        !schema.to_string().contains("hash") && !schema.to_string().contains("required"),
        "{schema}"
    );
}

#[tokio::test]
async fn a_tool_has_the_budget_of_its_app_unless_it_has_its_own() {
    let user = json!({ "status": 200, "org": "a".repeat(5000), "hash": "" });
    for (own, expected) in [
        (None, 1000..2000),
        (Some(4000), 3000..4000),
        (Some(usize::MAX), 5000..6000),
    ] {
        let app = serve(webmcp().result_budget(2000), |tool| {
            own.into_iter().fold(tool, ToolBuilder::budget)
        })
        .unwrap();
        let result = app.call_tool("echo", user.clone(), &Caller::new()).await;
        assert!(expected.contains(&result.text().len()), "{result:?}");
    }
}

#[tokio::test]
async fn no_page_is_too_deep_to_read() {
    let app = Router::new().route(
        "/",
        get(async || Html("<div><table><td><ul><li>".repeat(1500) + "deep")),
    );
    let tool = Tool::request("page", "GET /").html_as_text(true);
    let app = webmcp_axum::finish(app.webmcp(webmcp().tool(tool))).unwrap();
    assert!(success(app.call_tool("page", json!({}), &Caller::new()).await).ends_with("deep"));
}

#[tokio::test]
async fn what_is_bound_is_not_listed_and_a_wrong_binding_is_an_error() {
    let provider = async |mut tools: Tools| {
        assert!(matches!(
            tools.bind("orgs", 1),
            Err(BindError::UnknownParameter { .. })
        ));
        assert!(matches!(
            tools.bind("status", ".."),
            Err(BindError::InvalidValue { .. })
        ));
        tools
            .bind("org", "acme")
            .and(tools.bind("status", 200))
            .and(tools.bind("page", "x"))
            .unwrap();
        Manifest::new(tools)
    };
    let app = serve(webmcp().provider(provider), |tool| tool.hide(["page"])).unwrap();
    assert!(app.catalogue().to_string().contains("  hidden: page\n"));
    let schema =
        rpc(app.clone(), "tools/list", json!({})).await["result"]["tools"][0]["inputSchema"].take();
    assert!(
        keys(&schema["properties"]) == ["boss", "hash"] && !schema.to_string().contains("org"),
        "{schema}"
    );
    assert_fails(
        &app.call_tool("echo", json!({ "hash": "" }), &Caller::new())
            .await,
        "page: invalid digit",
    );
}

#[test]
fn a_large_type_appears_once_and_each_use_keeps_its_description() {
    struct Land;

    impl JsonSchema for Land {
        fn schema_name() -> std::borrow::Cow<'static, str> {
            "Land".into()
        }

        fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
            json_schema!({ "type": "string", "description": "A land.", "enum": (0..250).map(|n| format!("L{n}")).collect::<Vec<_>>() })
        }
    }

    #[derive(JsonSchema)]
    #[expect(dead_code)]
    struct Trip {
        /// Where it starts.
        from: Land,
        to: Option<Land>,
        via: Vec<Land>,
    }

    let tool = Tool::request("plan", "POST /")
        .reads::<(reads::Query<Paging>, reads::Json<Trip>)>()
        .output::<Trip>();
    let app = webmcp_axum::finish(
        Router::new()
            .route("/", post(""))
            .webmcp(webmcp().tool(tool)),
    )
    .unwrap();
    let entry = entry(app.catalogue(), "plan");
    for schema in [&entry["inputSchema"], &entry["outputSchema"]] {
        assert_eq!(
            ["L249", "A land."].map(|text| schema.to_string().matches(text).count()),
            [1, 1]
        );
        assert_eq!(
            schema["properties"]["from"],
            json!({ "$ref": "#/$defs/from", "type": "string", "description": "Where it starts." })
        );
    }
}

#[tokio::test]
async fn the_catalogue_has_the_sizes_that_are_listed() {
    /// Count.
    #[webmcp_tool(pinned)]
    async fn count(Query(paging): Query<Paging>) -> String {
        format!("{:?}", paging.page)
    }

    let app = finish(Router::new().route("/", get(count)));
    let size = rpc(app.clone(), "tools/list", json!({})).await["result"]["tools"][0]
        .to_string()
        .len();
    assert!(app.catalogue().to_string().contains(&format!(
        "  size: {size} bytes\ntotal: 1 tools, {size} bytes\n"
    )));
    assert_eq!(
        [
            &json!(app.catalogue())["size"],
            &entry(app.catalogue(), "count")["size"]
        ],
        [size, size]
    );
}

#[tokio::test]
async fn a_search_lists_a_caller_only_for_the_kinds_of_tool_that_there_are() {
    for (reads, caller, hint) in [
        (true, "call_read_only_tool", "readOnlyHint"),
        (false, "call_tool", "destructiveHint"),
    ] {
        let webmcp = webmcp()
            .tool_search()
            .tool(Tool::text("guide", "").pinned(true));
        let app = serve(webmcp, |tool| tool.read_only(reads)).unwrap();
        let tools = rpc(app, "tools/list", json!({})).await["result"]["tools"].take();
        let names: Vec<_> = tools
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| &tool["name"])
            .collect();
        assert_eq!(
            (names, &tools[2]["annotations"][hint]),
            (
                vec![&json!("guide"), &json!("search_tools"), &json!(caller)],
                &json!(true)
            )
        );
    }
}

#[tokio::test]
async fn the_start_of_a_long_response_ends_on_a_whole_character() {
    let app = Router::new()
        .route("/json", get(Json("é".repeat(50))))
        .route("/text", get("é".repeat(50)));
    let tool = |name: &str| {
        Tool::request(name, format!("GET /{name}"))
            .description("Go on.")
            .budget(1024)
    };
    for limit in [20, 21] {
        let webmcp = webmcp()
            .max_result_bytes(limit)
            .tool(tool("json"))
            .tool(tool("text"));
        let app = webmcp_axum::finish(app.clone().webmcp(webmcp)).unwrap();
        let start = async |name| success(app.call_tool(name, json!({}), &Caller::new()).await);
        assert_eq!(
            start("json").await,
            format!("\"{}…\"", "é".repeat((limit - 1) / 2))
        );
        assert_eq!(start("text").await, "é".repeat(limit / 2));
    }
}
