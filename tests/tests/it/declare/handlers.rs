//! Axum handlers as people write them.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::rejection::JsonRejection;
use axum::extract::{
    ConnectInfo, DefaultBodyLimit, Extension, Form, FromRequest, Json, Path, Query, Request, State,
};
use axum::handler::Handler;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum_extra::extract::WithRejection;
use axum_extra::routing::TypedPath;
use axum_valid::Garde;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower::ServiceExt;
use webmcp_axum::routing::{get, post};
use webmcp_axum::{
    BindError, Caller, Manifest, Router, Tool, ToolInput, Tools, reads, webmcp_tool,
};

use crate::support::{assert_fails, entry, finish, inputs, keys, success, webmcp};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, garde::Validate)]
struct Note {
    #[garde(length(min = 2))]
    text: String,
}

#[derive(Debug)]
struct AppError;

impl IntoResponse for AppError {
    fn into_response(self) -> Response {
        StatusCode::IM_A_TEAPOT.into_response()
    }
}

impl From<JsonRejection> for AppError {
    fn from(_: JsonRejection) -> Self {
        Self
    }
}

#[derive(FromRequest)]
#[from_request(via(Json), rejection(AppError))]
struct AppJson<T>(T);

impl<T> ToolInput for AppJson<T> {
    type Reads = reads::Json<T>;
}

type ApiResult<T> = Result<Json<T>, AppError>;

#[tokio::test]
async fn inputs_are_found_through_aliases_wrappers_and_other_macros() {
    type Payload = Json<Note>;

    #[webmcp_tool]
    #[axum::debug_handler]
    #[tracing::instrument]
    async fn alias(note: Payload) -> ApiResult<Note> {
        Ok(note)
    }
    #[tracing::instrument(skip_all)]
    #[axum::debug_handler]
    #[webmcp_tool]
    async fn own(AppJson(note): AppJson<Note>) -> impl IntoResponse {
        Json(note)
    }
    #[webmcp_tool]
    async fn validated(Garde(Json(note)): Garde<Json<Note>>) -> (StatusCode, Json<Note>) {
        (StatusCode::CREATED, Json(note))
    }
    #[webmcp_tool]
    async fn rejecting(note: WithRejection<Json<Note>, AppError>) -> Json<Note> {
        note.0
    }
    #[webmcp_tool]
    async fn fallible(
        #[cfg(any())] gone: Query<Missing>,
        note: Result<Json<Note>, JsonRejection>,
    ) -> ApiResult<Note> {
        Ok(note?)
    }
    #[webmcp_tool]
    async fn raw(#[webmcp(as = Json<Note>)] body: Bytes) -> String {
        String::from_utf8_lossy(&body).into_owned()
    }
    #[webmcp_tool]
    async fn form(Form(note): Form<Note>) -> Json<Note> {
        Json(note)
    }
    #[webmcp_tool]
    #[cfg(any())]
    async fn absent(_: Missing) {}

    let routes = Router::new()
        .route("/a", post(alias).put(own).patch(validated))
        .route("/b", post(rejecting).put(fallible).patch(raw).get(form));
    let app =
        webmcp_axum::finish(routes.webmcp(crate::support::webmcp().output_schemas())).unwrap();
    for (name, has_output) in [
        ("alias", true),
        ("own", false),
        ("validated", true),
        ("rejecting", true),
        ("fallible", true),
        ("raw", false),
        ("form", true),
    ] {
        let entry = entry(app.catalogue(), name);
        assert_eq!(
            (
                &entry["inputSchema"]["required"],
                entry["outputSchema"].is_object()
            ),
            (&json!(["text"]), has_output),
            "{name}"
        );
        assert_eq!(
            success(
                app.call_tool(name, json!({ "text": "hi" }), &Caller::new())
                    .await
            ),
            r#"{"text":"hi"}"#
        );
    }
    assert_fails(
        &app.call_tool("validated", json!({ "text": "h" }), &Caller::new())
            .await,
        "length is lower than 2",
    );
    assert_fails(
        &app.call_tool("own", json!({ "text": [] }), &Caller::new())
            .await,
        "HTTP 418",
    );
    assert_eq!(
        raw(Bytes::from("still a function")).await,
        "still a function"
    );
}

#[test]
fn state_is_never_taken_for_the_input_that_it_holds() {
    #[webmcp_tool]
    async fn stateful(
        _: State<Json<Note>>,
        _: Option<Extension<Query<Note>>>,
        #[webmcp(as = ())] _: Request,
    ) {
    }

    let app = finish(
        Router::new()
            .route("/", post(stateful))
            .with_state(Json(Note {
                text: String::new(),
            })),
    );
    assert_eq!(inputs(app.catalogue(), "stateful"), json!({}));
}

#[tokio::test]
async fn a_typed_path_gives_its_types_if_it_has_a_schema() {
    #[derive(TypedPath, Deserialize, JsonSchema)]
    #[typed_path("/users/{id}")]
    struct UserPath {
        id: u8,
    }
    #[derive(TypedPath, Deserialize)]
    #[typed_path("/teams/{id}")]
    struct TeamPath {
        id: u8,
    }
    #[webmcp_tool]
    async fn user(path: UserPath) -> String {
        path.to_string()
    }
    #[webmcp_tool]
    async fn team(path: TeamPath) -> String {
        path.to_string()
    }

    let app = finish(Router::new().typed_get(user).typed_get(team));
    assert_eq!(inputs(app.catalogue(), "user")["id"]["type"], "integer");
    assert_eq!(inputs(app.catalogue(), "team")["id"]["type"], "string");
    assert_eq!(
        success(
            app.call_tool("team", json!({ "id": 7 }), &Caller::new())
                .await
        ),
        "/teams/7"
    );
}

/// Say where.
#[webmcp_tool(route = "PUT /places/{id}")]
async fn place(Path(id): Path<u8>, method: axum::http::Method) -> String {
    format!("{method} {id}")
}

#[tokio::test]
async fn one_handler_can_be_two_tools() {
    let second = Tool::handler("POST /v1/old/{id}", place).name("old_place");
    let routes = Router::new()
        .route("/places/{id}", get(place).put(place))
        .nest("/v1", Router::new().route("/old/{id}", post(place)));
    let app = webmcp_axum::finish(routes.webmcp(webmcp().tool(second))).unwrap();
    assert_eq!(
        success(
            app.call_tool("place", json!({ "id": 1 }), &Caller::new())
                .await
        ),
        "PUT 1"
    );
    assert_eq!(
        success(
            app.call_tool("old_place", json!({ "id": 2 }), &Caller::new())
                .await
        ),
        "POST 2"
    );
}

/// If this fails, Axum has renamed `Layered` or reordered its parameters.
#[tokio::test]
async fn a_layered_handler_is_a_tool_and_keeps_its_layers() {
    #[webmcp_tool]
    async fn small(Json(note): Json<Note>) -> String {
        note.text
    }

    let handler = small
        .layer(DefaultBodyLimit::max(20))
        .layer(tower::util::MapResponseLayer::new(
            (|same| same) as fn(Response) -> Response,
        ));
    let app = webmcp_axum::finish(
        Router::new()
            .route("/", post(handler))
            .webmcp(webmcp().public_tool_list()),
    )
    .unwrap();
    assert_eq!(
        success(
            app.call_tool("small", json!({ "text": "a" }), &Caller::new())
                .await
        ),
        "a"
    );
    assert_fails(
        &app.call_tool("small", json!({ "text": "a".repeat(20) }), &Caller::new())
            .await,
        "HTTP 413",
    );
}

#[tokio::test]
async fn whatever_cannot_have_the_attribute_is_declared_by_hand() {
    struct Api;

    impl Api {
        async fn echo<T>(Path(rest): Path<String>, Json(value): Json<T>) -> Json<(String, T)> {
            Json((rest, value))
        }
    }

    let schema = json!({ "type": "object", "properties": { "text": { "type": "string" } } });
    let webmcp = webmcp()
        .tool(
            Tool::request("closure", "get /double/{n}")
                .reads::<reads::Path<u8>>()
                .output::<u8>(),
        )
        .tool(
            Tool::request("generic", "POST /echo/{rest}")
                .reads_json(schema.clone())
                .reads_query(schema)
                .rename("body_text", "text"),
        );
    let routes = Router::new()
        .route(
            "/double/{number}",
            get(async |Path(number): Path<u8>| Json(number * 2)),
        )
        .route("/echo/{*rest}", post(Api::echo::<Note>));
    let app = webmcp_axum::finish(routes.webmcp(webmcp)).unwrap();
    assert_eq!(
        success(
            app.call_tool("closure", json!({ "n": 4 }), &Caller::new())
                .await
        ),
        "8"
    );
    let arguments = json!({ "rest": "a/b", "text": "query", "body_text": "body" });
    assert_eq!(
        success(app.call_tool("generic", arguments, &Caller::new()).await),
        r#"["a/b",{"text":"body"}]"#
    );
}

#[tokio::test]
async fn an_annotated_handler_in_a_router_of_another_crate_is_named_with_its_route() {
    /// Count.
    #[webmcp_tool]
    #[utoipa::path(get, path = "/count")]
    async fn count(Query(note): Query<Note>) -> String {
        note.text.len().to_string()
    }

    let native: axum::Router = utoipa_axum::router::OpenApiRouter::new()
        .routes(utoipa_axum::routes!(count))
        .into();
    let app = webmcp_axum::finish(
        Router::new()
            .nest("/api", native)
            .webmcp(webmcp().tool(Tool::handler("GET /api/count", count))),
    )
    .unwrap();
    assert_eq!(
        success(
            app.call_tool("count", json!({ "text": "abc" }), &Caller::new())
                .await
        ),
        "3"
    );
}

#[tokio::test]
async fn a_finished_app_may_be_nested_in_another() {
    let inner = finish(
        Router::new()
            .route("/places/{id}", webmcp_axum::routing::put(place))
            .route("/places/all", get(async || "all")),
    );
    let outer = axum::Router::new().nest_service("/v1", inner.into_service());
    for (id, expected) in [("5", "PUT 5"), ("all", "nothing was run")] {
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "place", "arguments": { "id": id } } });
        let request = Request::post("/v1/mcp")
            .header("content-type", "application/json")
            .body(Body::from(message.to_string()))
            .unwrap();
        let body = to_bytes(
            outer.clone().oneshot(request).await.unwrap().into_body(),
            usize::MAX,
        )
        .await
        .unwrap();
        assert!(
            String::from_utf8_lossy(&body).contains(expected),
            "{body:?}"
        );
    }
}

#[tokio::test]
async fn a_provider_is_told_what_it_cannot_do() {
    async fn provider(
        mut tools: Tools,
        peer: ConnectInfo<SocketAddr>,
        Query(note): Query<Note>,
    ) -> Manifest {
        assert!(matches!(
            tools.bind_path("slug", "a"),
            Err(BindError::UnknownParameter { .. })
        ));
        assert!(matches!(
            tools.bind_path("id", ".."),
            Err(BindError::InvalidValue { .. })
        ));
        assert!(tools.add(Tool::text("place", "")).is_err());
        assert!(tools.add(Tool::request("other", "GET /")).is_err());
        assert_eq!(note.text, "a&b");
        tools.bind_path("id", peer.port()).unwrap();
        Manifest::new(tools)
    }

    let routes = Router::new().route("/places/{id}", webmcp_axum::routing::put(place));
    let app = webmcp_axum::finish(
        routes.webmcp(webmcp_axum::WebMcp::new().page("/agent").provider(provider)),
    )
    .unwrap();
    let caller = Caller::new()
        .query("text", "a&b")
        .peer(([127, 0, 0, 1], 9).into());
    assert_eq!(
        success(app.call_tool("place", json!({}), &caller).await),
        "PUT 9"
    );
    assert_eq!(keys(&inputs(app.catalogue(), "place")), ["id"]);
}

#[tokio::test]
async fn a_header_by_hand_is_required_or_optional_and_is_not_forgotten() {
    #[derive(webmcp_axum::NamedHeader)]
    #[header("X-Tenant")]
    struct Tenant(String);

    let tool = |name: &str| {
        Tool::request(name, "GET /")
            .description("Name the tenant.")
            .reads::<reads::Header<Tenant>>()
    };
    let webmcp = webmcp()
        .tool(tool("required").required_header("tenant", "X-Tenant"))
        .tool(tool("optional").header("tenant", "X-Tenant"));
    let routes = Router::new().route(
        "/",
        get(async |tenant: webmcp_axum::Header<Tenant>| tenant.0.0),
    );
    let forgotten = webmcp_axum::finish(
        routes
            .clone()
            .webmcp(webmcp.clone().tool(tool("forgotten"))),
    );
    crate::support::assert_refused(
        forgotten,
        &[&["tool `forgotten`: it reads the header types `Tenant`"]],
    );
    let app = webmcp_axum::finish(routes.webmcp(webmcp)).unwrap();
    assert_eq!(
        success(
            app.call_tool("required", json!({ "tenant": "a" }), &Caller::new())
                .await
        ),
        "a"
    );
    assert_fails(
        &app.call_tool("required", json!({}), &Caller::new()).await,
        "Missing arguments: `tenant`",
    );
    assert_fails(
        &app.call_tool("optional", json!({}), &Caller::new()).await,
        "HTTP 400",
    );
}

#[tokio::test]
async fn a_body_that_is_always_ready_lets_other_tasks_run() {
    static IS_WANTED: AtomicBool = AtomicBool::new(true);

    #[webmcp_tool]
    async fn spin() -> Body {
        let chunks = std::iter::from_fn(|| {
            IS_WANTED
                .load(SeqCst)
                .then(|| Ok::<_, String>(Bytes::new()))
        });
        Body::from_stream(futures_util::stream::iter(chunks))
    }

    // On this one thread, the body ends only if the other task gets a turn.
    let app = finish(Router::new().route("/", get(spin)));
    tokio::spawn(async { IS_WANTED.store(false, SeqCst) });
    assert_eq!(
        success(app.call_tool("spin", json!({}), &Caller::new()).await),
        "HTTP 200, with an empty body."
    );
}
