//! What is refused before serving, each by its message.

use axum::extract::{Form, Json, Path, Query, RawQuery, Request};
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use webmcp_axum::routing::{any, get, put};
use webmcp_axum::{
    Manifest, ProtectedResource, Router, Surface, Tool, Tools, WebMcp, finish, reads, webmcp_tool,
};

use crate::support::{assert_refused, webmcp};

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema matters")]
struct Of<T> {
    id: T,
}

#[webmcp_tool]
async fn plain() {}

#[webmcp_tool(name = "plain")]
async fn twin() {}

async fn auth(request: Request, next: Next) -> Response {
    next.run(request).await
}

#[test]
fn every_problem_with_inputs_is_reported_at_once() {
    #[webmcp_tool]
    async fn query_clash(_: Path<u64>, _: Query<Of<u64>>) {}
    #[webmcp_tool]
    async fn short(_: Path<u64>) {}
    #[webmcp_tool]
    async fn misnamed(_: Path<Of<u64>>) {}
    #[webmcp_tool]
    async fn nested(_: Path<Of<Of<u64>>>) {}
    #[webmcp_tool]
    async fn array(_: Query<Of<Vec<u64>>>) {}
    #[webmcp_tool]
    async fn object(_: Form<Of<Of<u64>>>) {}
    #[webmcp_tool]
    async fn list(_: Query<Vec<u64>>) {}
    #[webmcp_tool]
    async fn body(_: Json<u64>) {}
    #[webmcp_tool]
    async fn hidden(_: RawQuery) {}
    #[webmcp_tool(rename = { a: "b" })]
    async fn renamed() {}

    let app = Router::new()
        .route("/a/{id}", put(query_clash))
        .route("/b/{org}/{key}", get(short).put(misnamed))
        .route("/c/{id}", get(nested))
        .route("/d", get(array).post(object).put(list))
        .route("/e", get(body).post(hidden).put(renamed))
        .route("/f", get(plain).post(twin));
    assert_refused(
        finish(app.webmcp(webmcp())),
        &[
            &["tool `query_clash`", "the path and the query", "rename"],
            &[
                "tool `short`",
                "does not fit `/b/{org}/{key}`",
                "takes 1 parameter(s) and the route has 2",
            ],
            &["tool `misnamed`", "no parameter `id`"],
            &["tool `nested`", "`id` is not a scalar"],
            &["tool `array`", "`id` is an array", "axum_extra"],
            &["tool `object`", "form field `id` holds an object"],
            &["tool `list`", "not a struct with known fields", "webmcp(as"],
            &["tool `body`", "a body on GET"],
            &["tool `hidden`", "RawQuery", "looks as if it reads input"],
            &["tool `renamed`", "`b`, which is no input"],
            &[
                "tool `plain`",
                "`GET /f` and `it::startup::refusals::twin` on `POST /f` have this name",
            ],
        ],
    );
}

#[test]
fn a_handler_on_several_routes_must_choose_one() {
    #[webmcp_tool(route = "PUT /elsewhere")]
    async fn lost() {}

    let app = Router::new().route("/a", any(plain)).route("/b", get(lost));
    assert_refused(
        finish(app.webmcp(webmcp())),
        &[
            &["`POST /a`", "route = \"GET /a\""],
            &["names none of its routes", "`GET /b`"],
        ],
    );
}

#[test]
fn a_typed_header_with_a_credentials_name_cannot_be_mapped() {
    struct Token;

    impl webmcp_axum::NamedHeader for Token {
        const NAME: &'static str = "Authorization";

        fn parse(_: &str) -> Result<Self, String> {
            Ok(Self)
        }
    }

    #[webmcp_tool(headers = { token: Token })]
    async fn me(_: webmcp_axum::Header<Token>) {}

    assert_refused(
        finish(Router::new().route("/", get(me)).webmcp(webmcp())),
        &[&["`Authorization` is a credential"]],
    );
}

#[test]
fn tools_declared_by_hand_are_checked() {
    let tools = [
        Tool::client("list", "a").input::<Vec<u8>>(),
        Tool::text("needy", "").input_schema(json!({ "type": "object", "required": ["a"] })),
        Tool::client("remote", "a").input_schema(
            json!({ "type": "object", "properties": { "a": { "$ref": "https://a.example/a" } } }),
        ),
        Tool::client("loose", "a")
            .input_schema(json!({ "type": "object", "properties": { "a": true } })),
        Tool::client("misplaced", "a").surface(Surface::Mcp),
        Tool::text("bad name", "").read_only(true).destructive(true),
        Tool::request("absent", "POST /a"),
        Tool::request("unroutable", "/a"),
        Tool::request("partial", "GET /b/{id}")
            .reads::<reads::Path<u8>>()
            .input_schema(json!({ "type": "object" })),
        Tool::handler("GET /a", auth),
        Tool::request("typed", "GET /a").content_type("text/plain"),
        Tool::request("nosy", "GET /a").show_headers(["Link", "SET-COOKIE"]),
    ];
    let app = Router::new()
        .route("/a", get(async || ()))
        .route("/b/{id}", get(async || ()));
    assert_refused(
        finish(app.webmcp(tools.into_iter().fold(webmcp(), WebMcp::tool))),
        &[
            &["tool `list`", "not that of an object"],
            &["tool `needy`", "requires `a`"],
            &["tool `remote`", "external"],
            &["tool `loose`", "write `{}`"],
            &["tool `misplaced`", "cannot be served over MCP"],
            &["tool `bad name`", "1 to 128"],
            &["tool `bad name`", "both `read_only` and `destructive`"],
            &["tool `absent`", "no route `POST /a`"],
            &["tool `unroutable`", "write a method and a path"],
            &["tool `partial`", "lacks `id`"],
            &["tool `auth`", "has no `#[webmcp_tool]`"],
            &[
                "tool `typed`",
                "`content_type` is for a JSON, text or file body",
            ],
            &["tool `nosy`", "`SET-COOKIE`, which is a cookie"],
        ],
    );
}

#[test]
fn the_mount_is_checked() {
    let with = |webmcp| finish(Router::new().route("/own", get(plain)).webmcp(webmcp));
    let mounted = || Router::new().webmcp(webmcp());
    assert_refused(finish(Router::new()), &[&["not mounted"]]);
    assert_refused(finish(mounted().webmcp(webmcp())), &[&["more than once"]]);
    assert_refused(finish(mounted().merge(mounted())), &[&["more than once"]]);
    assert_refused(
        finish(mounted().nest("/v2", mounted())),
        &[&["more than once"]],
    );
    assert_refused(
        finish(Router::new().nest("/org-{id}", mounted())),
        &[&["under `/org-{id}`", "a whole segment"]],
    );
    assert_refused(
        finish(mounted().nest_service("/a", Router::new().route("/", get(plain)))),
        &[&["`nest_service`", "use `nest`"]],
    );
    assert_refused(with(WebMcp::new()), &[&["serves nothing"]]);
    assert_refused(with(webmcp().page("/")), &[&["cannot be at `/`"]]);
    assert_refused(
        with(webmcp().page("/own")),
        &[&["hide the app's own route `/own`"]],
    );
    assert_refused(with(webmcp().mcp("/own")), &[&["own route at `/own`"]]);
    assert_refused(with(webmcp().page("mcp/")), &[&["the same path"]]);
    assert_refused(with(webmcp().mcp("/a b")), &[&["special characters"]]);
    assert_refused(
        with(
            webmcp()
                .allow_origin("*")
                .allow_origin("https://a.example/app"),
        ),
        &[&["not an origin"], &["not an origin"]],
    );
    assert_refused(
        with(webmcp().protected_resource(ProtectedResource::new("/mcp", "https://a.example"))),
        &[&["`/mcp`", "not a URL"]],
    );
    assert_refused(
        with(webmcp().api_key_header("API key")),
        &[&["not a header name"]],
    );
    let asking = Tool::request("asking", "GET /own").header("key", "x-api-KEY");
    assert_refused(
        with(webmcp().api_key_header("X-API-Key").tool(asking)),
        &[&["`x-api-KEY` holds the caller's API key"]],
    );
    assert_refused(with(webmcp().origin_trial("a\nb")), &[&["origin_trial"]]);
    let provider = async |tools: Tools| Manifest::new(tools);
    assert_refused(
        with(webmcp().provider(provider).provider(provider)),
        &[&["keep one provider"]],
    );
}

#[test]
fn an_auth_layer_must_cover_the_tool_list_too() {
    let guarded = || Router::new().route("/a", get(plain)).layer(from_fn(auth));
    assert_refused(
        finish(guarded().webmcp(webmcp())),
        &[&[
            "FromFnLayer<auth",
            "covers the tool `plain` but not the list",
        ]],
    );

    let native = axum::Router::new().route("/a", axum::routing::get(plain));
    let converted = Router::from(native)
        .layer(from_fn(auth))
        .webmcp(webmcp().tool(Tool::handler("GET /a", plain)));
    assert_refused(finish(converted), &[&["covers the tool"]]);
    let other = Tool::request("other", "GET /b");
    let partly = guarded()
        .route("/b", get("open"))
        .webmcp(webmcp().tool(other));
    assert_refused(finish(partly), &[&["covers the tool `plain`"]]);

    assert!(finish(guarded().webmcp(webmcp().public_tool_list())).is_ok());
    assert!(
        finish(guarded().webmcp(webmcp().provider(async |tools: Tools| Manifest::new(tools))))
            .is_ok()
    );
    assert!(finish(guarded().webmcp(webmcp()).layer(from_fn(auth))).is_ok());
}

#[test]
fn a_handler_that_is_not_mounted_is_an_error_when_strict() {
    let app = || {
        Router::new()
            .route("/a", get(plain))
            .route("/b", axum::routing::get(twin))
    };
    let lenient = finish(app().webmcp(webmcp())).unwrap();
    assert!(
        lenient
            .catalogue()
            .unmounted()
            .contains(&"it::startup::refusals::twin")
    );
    assert!(
        !lenient
            .catalogue()
            .unmounted()
            .contains(&"it::startup::refusals::plain")
    );
    let error = finish(app().webmcp(webmcp().strict())).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("`it::startup::refusals::twin` has `#[webmcp_tool]` but is on no route"),
        "{error}"
    );
}
