//! Each method of the mirrored router does what Axum's does, and keeps its notes of the tools.

use std::convert::Infallible;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::handler::HandlerWithoutStateExt;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn, map_response};
use axum::response::Response;
use serde_json::json;
use tower::util::MapErrLayer;
use tower::{ServiceExt, service_fn};
use webmcp_axum::routing::{self, MethodFilter, MethodRouter, get, on, post};
use webmcp_axum::{Caller, Finished, Router, webmcp_tool};

use crate::support::{assert_fails, assert_refused, finish, success, webmcp};

#[webmcp_tool]
async fn first() -> &'static str {
    "first"
}

#[webmcp_tool]
async fn second() -> &'static str {
    "second"
}

async fn other() -> &'static str {
    "other"
}

async fn forbid(_: Response) -> StatusCode {
    StatusCode::FORBIDDEN
}

/// The status and the body of the answer to `route`, such as `GET /a`.
async fn answer(app: &Finished, route: &str) -> String {
    let (method, path) = route.split_once(' ').unwrap();
    let request = Request::builder()
        .method(method)
        .uri(path)
        .body(Body::empty())
        .unwrap();
    let (head, body) = app
        .clone()
        .into_service()
        .oneshot(request)
        .await
        .unwrap()
        .into_parts();
    format!(
        "{} {}",
        head.status.as_u16(),
        str::from_utf8(&to_bytes(body, 1000).await.unwrap()).unwrap()
    )
}

fn routes(app: &Finished) -> Vec<(&str, &str)> {
    app.catalogue()
        .tools()
        .filter_map(webmcp_axum::Tool::route)
        .collect()
}

#[tokio::test]
async fn a_route_layer_guards_the_calls_before_it_and_no_others() {
    let on_router = Router::new()
        .route("/a", get(first))
        .route_layer(map_response(forbid))
        .route("/b", post(second));
    let on_methods = Router::new().route(
        "/a",
        get(first).route_layer(map_response(forbid)).post(second),
    );
    for router in [on_router, on_methods] {
        let app = webmcp_axum::finish(router.webmcp(webmcp().public_tool_list())).unwrap();
        assert_fails(
            &app.call_tool("first", json!({}), &Caller::new()).await,
            "HTTP 403",
        );
        assert_eq!(
            success(app.call_tool("second", json!({}), &Caller::new()).await),
            "second"
        );
        assert_eq!(answer(&app, "GET /nowhere").await, "404 ");
        assert_eq!(
            app.catalogue()
                .to_string()
                .matches("not behind: MapResponseLayer")
                .count(),
            1
        );
    }
    let uncovered = Router::new()
        .route("/a", get(first))
        .route_layer(map_response(forbid))
        .webmcp(webmcp());
    assert_refused(webmcp_axum::finish(uncovered), &[&["but not the list"]]);
}

#[tokio::test]
async fn each_method_is_routed_and_noted() {
    macro_rules! methods {
        ($($name:ident $service:ident $method:literal)*) => {$(
            for methods in [routing::$name(first), MethodRouter::new().$name(first)] {
                let router = Router::new().route("/a", methods).route("/b", MethodRouter::new().$service(other.into_service()));
                let app = finish(router);
                assert_eq!(routes(&app), [($method, "/a")]);
                assert!(!app.call_tool("first", json!({}), &Caller::new()).await.is_error());
                assert!(answer(&app, concat!($method, " /b")).await.starts_with("200"));
                assert_eq!(answer(&app, "TRACE /b").await, "405 ");
            }
        )*};
    }
    methods!(
        get get_service "GET" post post_service "POST" put put_service "PUT" patch patch_service "PATCH"
        delete delete_service "DELETE" head head_service "HEAD" options options_service "OPTIONS"
    );
    let unsendable = Router::new()
        .route("/a", routing::trace(first).connect(second))
        .webmcp(webmcp());
    assert_refused(
        webmcp_axum::finish(unsendable),
        &[&["cannot send TRACE"], &["cannot send CONNECT"]],
    );
}

#[tokio::test]
async fn method_routers_merge_and_take_state() {
    #[webmcp_tool]
    async fn stateful(State(text): State<&'static str>) -> &'static str {
        text
    }

    let methods = on(MethodFilter::PUT, first)
        .merge(get(stateful).with_state("state"))
        .merge(axum::routing::post(other));
    let app = finish(Router::new().route("/a", methods));
    assert_eq!(routes(&app), [("PUT", "/a"), ("GET", "/a")]);
    assert_eq!(
        success(app.call_tool("stateful", json!({}), &Caller::new()).await),
        "state"
    );
    assert_eq!(answer(&app, "POST /a").await, "200 other");
}

#[tokio::test]
async fn an_error_handler_keeps_the_tools() {
    let failing = service_fn(async |_: Request| Err::<Response, _>("broken"));
    let methods = get(first).layer(MapErrLayer::new(|never: Infallible| -> &'static str {
        match never {}
    }));
    let methods = methods
        .post_service(failing)
        .handle_error(async |cause: &'static str| cause);
    let routes = Router::new().route("/a", methods.put(second));
    let app = webmcp_axum::finish(routes.webmcp(webmcp().public_tool_list())).unwrap();
    assert_eq!(
        success(app.call_tool("first", json!({}), &Caller::new()).await),
        "first"
    );
    assert_eq!(answer(&app, "POST /a").await, "200 broken");
}

#[tokio::test]
async fn fallbacks_and_services_answer_and_are_no_tools() {
    let router = || Router::new().route("/a", get(other));
    let cases = [
        (router().fallback(first), "GET /b", "200 first"),
        (
            router().fallback_service(first.into_service()),
            "GET /b",
            "200 first",
        ),
        (router().fallback(first).reset_fallback(), "GET /b", "404 "),
        (
            router().method_not_allowed_fallback(first),
            "PUT /a",
            "200 first",
        ),
        (
            router().route("/b", get(other).fallback(first)),
            "PUT /b",
            "200 first",
        ),
        (
            router().route("/b", get(other).fallback_service(first.into_service())),
            "PUT /b",
            "200 first",
        ),
        (
            router().route_service("/b", first.into_service()),
            "PUT /b",
            "200 first",
        ),
        (
            router().nest_service("/b", first.into_service()),
            "GET /b/c",
            "200 first",
        ),
        (
            router().without_v07_checks().route("/:b", get(other)),
            "GET /:b",
            "200 other",
        ),
        (
            router().route("/b", get(first).into_native()),
            "GET /b",
            "200 first",
        ),
        (
            router().merge(Router::new().route("/b", get(first)).into_native()),
            "GET /b",
            "200 first",
        ),
    ];
    for (index, (router, route, expected)) in cases.into_iter().enumerate() {
        let app = finish(router);
        assert_eq!(
            (&*answer(&app, route).await, routes(&app)),
            (expected, vec![]),
            "case {index}"
        );
    }
    let hidden = router()
        .fallback_service(Router::new().route("/", get(first)))
        .webmcp(webmcp());
    assert_refused(
        webmcp_axum::finish(hidden),
        &[&["`fallback_service`", "use `merge`"]],
    );
}

#[tokio::test]
async fn paths_are_joined_as_axum_joins_them() {
    for (prefix, path, full) in [
        ("/a", "/", "/a"),
        ("/a/", "/", "/a/"),
        ("/a/", "/b", "/a/b"),
        ("/a", "/b/", "/a/b/"),
    ] {
        let app = finish(
            Router::new().merge(Router::new().nest(prefix, Router::new().route(path, get(first)))),
        );
        assert_eq!(routes(&app), [("GET", full)]);
        assert_eq!(
            success(app.call_tool("first", json!({}), &Caller::new()).await),
            "first"
        );
    }
}

#[tokio::test]
async fn a_router_that_is_not_finished_serves_its_own_routes() {
    let router = Router::default();
    assert!(!router.has_routes());
    let router = router.route("/a", get(first));
    assert!(router.has_routes());
    assert_eq!(
        router
            .oneshot(Request::get("/a").body(Body::empty()).unwrap())
            .await
            .unwrap()
            .status(),
        200
    );
}

#[tokio::test]
async fn the_gate_sees_the_whole_head_and_gives_none_of_it_back() {
    let watch = from_fn(async |request: Request, next: Next| {
        assert!(
            ["accept", "authorization", "mcp-method"]
                .iter()
                .all(|name| request.headers().contains_key(*name))
        );
        assert_eq!(request.extensions().get(), Some(&"secret"));
        next.run(request).await
    });
    let app = webmcp_axum::finish(Router::new().webmcp(webmcp()).layer(watch)).unwrap();
    let request = Request::post("/mcp")
        .header("accept", "*/*")
        .header("authorization", "secret")
        .header("content-type", "application/json")
        .header("mcp-method", "ping")
        .extension("secret");
    let ping = Body::from(json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" }).to_string());
    let (head, _) = app
        .into_service()
        .oneshot(request.body(ping).unwrap())
        .await
        .unwrap()
        .into_parts();
    assert_eq!((head.status, head.extensions.len()), (StatusCode::OK, 0));
    assert_eq!(
        head.headers.keys().collect::<Vec<_>>(),
        ["content-type", "cache-control"]
    );
}
