//! No guard is skipped silently: not on a tool's route, and not on the list of tools.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::json;
use webmcp_axum::Caller;

use crate::support::{assert_fails, assert_refused, success};

const LIST_IS_PUBLIC: &[&[&str]] = &[&[
    "anyone could read",
    "`.behind_auth()`",
    "`.public_tool_list()`",
]];

mod on_axum {
    use axum::body::Body;
    use axum::extract::{Request, State};
    use axum::handler::Handler;
    use axum::http::{HeaderMap, StatusCode};
    use axum::middleware::{Next, from_fn, from_fn_with_state};
    use axum::response::Response;
    use tower::{Layer, ServiceExt};
    use webmcp_axum::routing::get;
    use webmcp_axum::{Manifest, Router, Tools, finish, finish_with, webmcp_tool};

    use super::*;
    use crate::support::webmcp;

    #[webmcp_tool]
    async fn first() {}

    #[webmcp_tool]
    async fn second() {}

    async fn auth(request: Request, next: Next) -> Response {
        next.run(request).await
    }

    async fn needs_role(_: State<&'static str>, request: Request, next: Next) -> Response {
        next.run(request).await
    }

    #[test]
    fn a_layer_that_only_looks_like_the_auth_does_not_cover_the_list() {
        let tools = || Router::new().route("/a", get(first));
        let guard = from_fn(async |request: Request, next: Next| next.run(request).await);
        let logger = from_fn(async |request: Request, next: Next| next.run(request).await);
        assert_refused(
            finish(
                tools()
                    .layer(guard.clone())
                    .webmcp(webmcp())
                    .layer(logger.clone()),
            ),
            LIST_IS_PUBLIC,
        );
        let on_handler = Router::new().route("/a", get(first.layer(guard.clone())));
        assert_refused(
            finish(on_handler.webmcp(webmcp()).layer(logger)),
            LIST_IS_PUBLIC,
        );

        let role = |role| from_fn_with_state(role, needs_role);
        let with_roles = |webmcp| {
            tools()
                .layer(role("admin"))
                .webmcp(webmcp)
                .layer(role("guest"))
        };
        assert_refused(finish(with_roles(webmcp())), LIST_IS_PUBLIC);
        assert!(finish(with_roles(webmcp().behind_auth())).is_ok());

        let list = Router::new().webmcp(webmcp()).layer(guard.clone());
        assert!(finish(tools().layer(guard).merge(list)).is_ok());
        assert!(finish(tools().webmcp(webmcp()).layer(role("admin"))).is_ok());
    }

    #[test]
    fn tools_that_each_have_their_own_auth_do_not_leave_the_list_public() {
        let app = Router::new()
            .route("/a", get(first).layer(from_fn(auth)))
            .route(
                "/b",
                get(second).layer(from_fn_with_state("admin", needs_role)),
            );
        assert_refused(finish(app.webmcp(webmcp())), LIST_IS_PUBLIC);
    }

    #[tokio::test]
    async fn the_layer_of_finish_with_has_one_budget() {
        let limit = tower::layer::layer_fn(|inner| {
            let count = Arc::new(AtomicU32::new(0));
            let limit = from_fn(move |request: Request, next: Next| {
                let is_over =
                    request.uri().path() == "/a" && count.fetch_add(1, Ordering::SeqCst) >= 2;
                async move {
                    if is_over {
                        Err(StatusCode::TOO_MANY_REQUESTS)
                    } else {
                        Ok(next.run(request).await)
                    }
                }
            });
            limit.layer(inner)
        });
        let app = finish_with(
            Router::new().route("/a", get(first)).webmcp(webmcp()),
            limit,
        )
        .unwrap();
        let request = Request::get("/a").body(Body::empty()).unwrap();
        assert_eq!(
            app.clone()
                .into_service()
                .oneshot(request)
                .await
                .unwrap()
                .status(),
            200
        );
        success(app.call_tool("first", json!({}), &Caller::new()).await);
        assert_fails(
            &app.call_tool("first", json!({}), &Caller::new()).await,
            "HTTP 429",
        );
    }

    #[tokio::test]
    async fn requirements_and_a_provider_all_apply() {
        let provider = async |mut tools: Tools| {
            tools.retain(|tool| tool.name() == "first");
            Manifest::new(tools)
        };
        let has = |name| move |headers: &HeaderMap| headers.contains_key(name);
        let webmcp = webmcp()
            .require_if(has("x-a"))
            .provider(provider)
            .require_if(has("x-b"));
        let app = finish(
            Router::new()
                .route("/a", get(first))
                .route("/b", get(second))
                .webmcp(webmcp),
        )
        .unwrap();
        for name in ["x-a", "x-b"] {
            assert_fails(
                &app.call_tool("first", json!({}), &Caller::new().header(name, "1"))
                    .await,
                "HTTP 401",
            );
        }
        let both = Caller::new().header("x-a", "1").header("x-b", "1");
        success(app.call_tool("first", json!({}), &both).await);
        assert_fails(&app.call_tool("second", json!({}), &both).await, "no tool");
        let request = Request::get("/agent/manifest.json")
            .header("x-a", "1")
            .body(Body::empty())
            .unwrap();
        assert_eq!(
            app.into_service().oneshot(request).await.unwrap().status(),
            401
        );
    }
}

mod on_actix {
    use actix_web::middleware::DefaultHeaders;
    use actix_web::web::{self as native, Data};
    use actix_web::{App, HttpRequest, get, guard};
    use webmcp_actix::{Manifest, Tool, Tools, WebMcp, finish, web, webmcp_tool};

    use super::*;

    fn webmcp() -> WebMcp {
        WebMcp::new().page("/agent").mcp("/mcp")
    }

    #[webmcp_tool]
    #[get("/items")]
    async fn items() -> &'static str {
        "items"
    }

    async fn other(hits: Data<AtomicU32>) -> &'static str {
        hits.fetch_add(1, Ordering::SeqCst);
        "other"
    }

    async fn provider(tools: Tools) -> Manifest {
        Manifest::new(tools)
    }

    #[actix_web::test]
    async fn a_tool_in_a_scope_without_the_list_makes_the_app_decide() {
        let api = || {
            native::scope("/api")
                .wrap(DefaultHeaders::new())
                .service(items)
        };
        let start = async |webmcp| {
            finish(App::new().service(webmcp).service(api()))
                .start()
                .await
        };
        assert_refused(
            start(webmcp()).await,
            &[&["`items` is in the scope \"/api\"", "`.behind_auth()`"]],
        );
        let decided = [
            webmcp().behind_auth(),
            webmcp().public_tool_list(),
            webmcp().provider(provider),
            webmcp().require::<HttpRequest>(),
        ];
        for webmcp in decided {
            assert!(start(webmcp).await.is_ok());
        }

        let by_hand = webmcp().tool(Tool::request("other", "GET /other"));
        let unprefixed = native::scope("").route("/other", native::get().to(other));
        assert_refused(
            finish(App::new().service((by_hand, unprefixed)))
                .start()
                .await,
            LIST_IS_PUBLIC,
        );
        let ours = web::scope("/api")
            .wrap(DefaultHeaders::new())
            .service(web::scope("/v1").service(items));
        assert_refused(
            finish(App::new().service((webmcp(), ours))).start().await,
            LIST_IS_PUBLIC,
        );
    }

    #[actix_web::test]
    async fn a_scope_that_holds_the_list_or_has_no_middleware_needs_no_decision() {
        let shared = native::scope("/api")
            .wrap(DefaultHeaders::new())
            .service(native::scope("/agents").service(webmcp()));
        assert!(
            finish(App::new().service(shared.service(items)))
                .start()
                .await
                .is_ok()
        );
        assert!(
            finish(App::new().service((webmcp(), web::scope("/api").service(items))))
                .start()
                .await
                .is_ok()
        );
    }

    #[actix_web::test]
    async fn tools_that_each_have_their_own_auth_do_not_leave_the_list_public() {
        #[webmcp_tool]
        #[get("/guarded", wrap = "DefaultHeaders::new()")]
        async fn guarded() -> &'static str {
            ""
        }

        assert_refused(
            finish(App::new().service((webmcp(), guarded)))
                .start()
                .await,
            LIST_IS_PUBLIC,
        );
    }

    #[actix_web::test]
    async fn requirements_and_a_provider_all_apply() {
        let provider = async |mut tools: Tools| {
            tools.add(Tool::text("added", "yes")).unwrap();
            Manifest::new(tools)
        };
        let has = |name| move |request: &HttpRequest| request.headers().contains_key(name);
        let webmcp = webmcp()
            .require_if(has("x-a"))
            .provider(provider)
            .require_if(has("x-b"));
        let app = finish(App::new().service(webmcp)).start().await.unwrap();
        for name in ["x-a", "x-b"] {
            assert_fails(
                &app.call_tool("added", json!({}), &Caller::new().header(name, "1"))
                    .await,
                "HTTP 401",
            );
        }
        let both = Caller::new().header("x-a", "1").header("x-b", "1");
        assert_eq!(
            success(app.call_tool("added", json!({}), &both).await),
            "yes"
        );
    }

    fn keyed(prefix: &str) -> actix_web::Scope {
        native::scope(prefix).guard(guard::Header("x-key", "1"))
    }

    #[actix_web::test]
    async fn routes_that_only_a_scopes_guard_tells_apart_are_refused_at_start() {
        type Routes = fn(&mut native::ServiceConfig) -> &mut native::ServiceConfig;
        fn twin(prefix: &str, path: &str) -> actix_web::Scope {
            native::scope(prefix).route(path, native::get().to(other))
        }

        let cases: [(Routes, &str); 5] = [
            (
                |config| config.service((keyed("/api").service(items), twin("/api", "/items"))),
                "later route `/api/items`",
            ),
            (
                |config| config.service((keyed("/api").service(items), twin("", "/api/{any}"))),
                "later route `/api/{any}`",
            ),
            (
                |config| config.service((keyed("/{a}").service(items), twin("/{b}", "/items"))),
                "later route `/{b}/items`",
            ),
            (
                |config| {
                    config
                        .service(keyed("").service(items))
                        .route("/items", native::get().to(other))
                },
                "later route",
            ),
            (
                |config| config.service((twin("/api", "/{any}"), keyed("/api").service(items))),
                "earlier scope \"/api\"",
            ),
        ];
        for (routes, cause) in cases {
            let app = App::new()
                .service(webmcp().public_tool_list())
                .configure(|config| _ = routes(config));
            assert_refused(
                finish(app).start().await,
                &[&["tool `items`", cause, "would run in its place"]],
            );
        }
    }

    #[actix_web::test]
    async fn several_methods_on_one_path_may_be_in_several_scopes() {
        let writes = native::scope("")
            .wrap(DefaultHeaders::new())
            .route("/items", native::post().to(other));
        let app = App::new()
            .service(webmcp().public_tool_list())
            .route("/api/items", native::delete().to(other))
            .service(native::scope("/api").service((items, writes)))
            .route("/{page:.*}", native::get().to(other));
        let app = finish(app).start().await.unwrap();
        assert_eq!(
            success(app.call_tool("items", json!({}), &Caller::new()).await),
            "items"
        );
    }

    #[actix_web::test]
    async fn a_call_that_a_scopes_guard_turns_away_runs_nothing() {
        let hits = Data::<AtomicU32>::default();
        let app = || {
            App::new()
                .app_data(hits.clone())
                .service(webmcp().public_tool_list())
                .default_service(native::to(other))
        };
        let ours = web::scope("/api")
            .guard(guard::Header("x-key", "1"))
            .service(items);
        let with_twin = app()
            .service(ours)
            .route("/api/items", native::get().to(other));
        for app in [with_twin, app().service(keyed("/api").service(items))] {
            let app = finish(app).start().await.unwrap();
            assert_fails(
                &app.call_tool("items", json!({}), &Caller::new()).await,
                "nothing was run",
            );
            assert_eq!(
                success(
                    app.call_tool("items", json!({}), &Caller::new().header("x-key", "1"))
                        .await
                ),
                "items"
            );
        }
        assert_eq!(hits.load(Ordering::SeqCst), 0);
    }

    #[actix_web::test]
    async fn a_hand_made_tool_with_the_wrong_method_is_an_error() {
        let hits = Data::<AtomicU32>::default();
        let routes = [
            "/top",
            "/api/a",
            "/api/b/{id}",
            "/ours",
            "/ours/a",
            "/spa/a",
        ];
        let tools = routes
            .iter()
            .enumerate()
            .map(|(index, path)| Tool::request(format!("t{index}"), format!("PUT {path}")));
        let read = || native::get().to(other);
        let app = App::new()
            .app_data(hits.clone())
            .service(tools.fold(webmcp().public_tool_list(), WebMcp::tool))
            .route("/top", read())
            .service(
                native::scope("/api")
                    .route("/a", read())
                    .route("/b/{id}", read()),
            )
            .service(
                web::scope("/ours")
                    .route("", read())
                    .route("/a", read())
                    .default_service(native::to(other)),
            )
            .service(
                native::scope("/spa")
                    .route("/a", read())
                    .route("/{page:.*}", native::to(other)),
            )
            .default_service(native::to(other));
        let app = finish(app).start().await.unwrap();
        for (index, path) in routes.iter().enumerate() {
            let arguments = if path.contains("{id}") {
                json!({ "id": "7" })
            } else {
                json!({})
            };
            let result = app
                .call_tool(&format!("t{index}"), arguments, &Caller::new())
                .await;
            let is_refused_first = !path.starts_with("/api") && !path.starts_with("/spa");
            assert_fails(
                &result,
                if is_refused_first {
                    "nothing was run"
                } else {
                    "did not run"
                },
            );
        }
        assert_eq!(hits.load(Ordering::SeqCst), 3);
    }
}
