//! Apps whose routers another crate builds, or that are wrapped from outside.

use axum::body::Body;
use axum::extract::{Path, Request};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use serde_json::json;
use tower::ServiceExt;
use webmcp_axum::routing::get;
use webmcp_axum::{Caller, Finished, OpenApi, Router, WebMcp, finish, finish_with};

use crate::support::{assert_fails, assert_refused, entry, success, webmcp};

mod plain {
    use super::*;

    /// Show an item.
    #[webmcp_axum::webmcp_tool(name = stringify!(show), route = concat!("GET ", "/v1/items/{id}"))]
    pub(super) async fn show(Path(id): Path<u8>) -> String {
        format!("item {id}")
    }

    pub(super) mod below {
        /// Say nothing of a route.
        #[webmcp_axum::webmcp_tool]
        async fn forgotten() {}
    }

    pub(super) fn app(webmcp: WebMcp) -> Router {
        let native = axum::Router::new().nest(
            "/v1",
            axum::Router::new().route("/items/{id}", axum::routing::get(show)),
        );
        Router::from(native).webmcp(webmcp.discover(module_path!()))
    }
}

mod plain_neighbour {
    /// Count.
    #[webmcp_axum::webmcp_tool]
    #[utoipa::path(get, path = "/count/{to}", params(("to" = u8, Path)))]
    pub(super) async fn count(to: super::Path<u8>) -> String {
        format!("counted to {}", to.0)
    }

    /// Count again.
    #[webmcp_axum::webmcp_tool(route = "v1.recount")]
    pub(super) async fn recount(to: super::Path<u8>) -> String {
        count(to).await
    }
}

fn names(app: &Finished) -> Vec<&str> {
    app.catalogue()
        .tools()
        .map(webmcp_axum::Tool::name)
        .collect()
}

#[test]
fn discovery_names_a_crate_whose_routed_handler_it_has_not_been_told_of() {
    let start = |webmcp| {
        let handler = axum::routing::get(webmcp_tests::from_another_crate);
        let native = axum::Router::new().route("/from-another-crate", handler);
        finish(plain::app(webmcp).merge(Router::from(native))).unwrap()
    };
    let is_warned = |app: &Finished| {
        let mut warnings = app.catalogue().warnings().iter();
        warnings.any(|warning| {
            warning
                .message()
                .contains(r#"add `.discover("webmcp_tests")`"#)
        })
    };
    assert!(is_warned(&start(webmcp())));
    let told = start(webmcp().discover("webmcp_tests"));
    assert!(!is_warned(&told) && names(&told).contains(&"from_another_crate"));
}

#[tokio::test]
async fn discovery_takes_the_handlers_of_a_module_and_no_others() {
    let app = finish(plain::app(webmcp())).unwrap();
    assert_eq!(
        (names(&app), app.catalogue().unmounted()),
        (
            vec!["show"],
            &["it::adapter::any_router::plain::below::forgotten"][..]
        )
    );
    assert_eq!(entry(app.catalogue(), "show")["routeOnTrust"], true);
    assert!(
        app.catalogue()
            .to_string()
            .starts_with("show: GET /v1/items/{id}\n  route: taken on trust\n")
    );
    assert_eq!(
        success(
            app.call_tool("show", json!({ "id": 7 }), &Caller::new())
                .await
        ),
        "item 7"
    );

    let nested = axum::Router::new().nest("/at/run/time", plain::app(WebMcp::new()).into_native());
    let app = finish(
        Router::from(nested)
            .webmcp(webmcp().discover_under("it::adapter::any_router::plain", "at/run/time/")),
    )
    .unwrap();
    assert_eq!(
        success(
            app.call_tool("show", json!({ "id": 8 }), &Caller::new())
                .await
        ),
        "item 8"
    );

    let lost = Router::new().webmcp(webmcp().discover("it::adapter::any_router::plain"));
    assert_refused(
        finish(lost),
        &[&["tool `show`", "no route `GET /v1/items/{id}`"]],
    );
    let empty = finish(Router::new().webmcp(webmcp().discover("it::adapter::any"))).unwrap();
    assert!(
        empty.catalogue().warnings()[0]
            .message()
            .contains("finds no annotated handler")
    );
}

#[tokio::test]
async fn routes_come_from_the_documents_of_utoipa_and_aide() {
    use plain_neighbour::{__path_count, count, recount};

    let counting = utoipa_axum::router::OpenApiRouter::new().routes(utoipa_axum::routes!(count));
    let (routes, of_utoipa) = utoipa_axum::router::OpenApiRouter::new()
        .nest("/api", counting)
        .split_for_parts();
    let mut of_aide = aide::openapi::OpenApi::default();
    let route = aide::axum::routing::post_with(recount, |operation| operation.id("v1.recount"));
    let more = aide::axum::ApiRouter::new()
        .api_route("/again/{to}", route)
        .finish_api(&mut of_aide);

    let webmcp = webmcp()
        .discover("it::adapter::any_router::plain_neighbour")
        .strict();
    let webmcp = webmcp
        .openapi(OpenApi::new(&of_utoipa))
        .openapi(OpenApi::new(&of_aide));
    let app = finish(Router::from(routes.merge(more)).webmcp(webmcp)).unwrap();
    assert_eq!(names(&app), ["count", "recount"]);
    for name in names(&app) {
        assert_eq!(
            success(
                app.call_tool(name, json!({ "to": 3 }), &Caller::new())
                    .await
            ),
            "counted to 3"
        );
    }
}

#[tokio::test]
async fn a_finished_app_serves_as_a_router() {
    let router = finish(plain::app(webmcp())).unwrap().into_router();
    for (path, status) in [
        ("/agent", 200),
        ("/agent/manifest.json", 200),
        ("/v1/items/7", 200),
        ("/nowhere", 404),
    ] {
        assert_eq!(
            router
                .clone()
                .oneshot(Request::get(path).body(Body::empty()).unwrap())
                .await
                .unwrap()
                .status(),
            status
        );
    }
}

#[tokio::test]
async fn a_layer_round_the_router_guards_calls_too() {
    let outside = from_fn(async |mut request: Request, next: Next| {
        match request.uri().path() {
            "/v1/items/1" => return Err(StatusCode::FORBIDDEN),
            "/v1/items/2" => *request.uri_mut() = "/v1/items/3".parse().unwrap(),
            "/v1/items/4" => *request.uri_mut() = "/mcp".parse().unwrap(),
            "/v1/items/5" => request.extensions_mut().clear(),
            _ => {}
        }
        Ok(next.run(request).await)
    });
    let (app, caller) = (
        finish_with(plain::app(webmcp()), outside).unwrap(),
        Caller::new(),
    );
    let show = |id: u8| app.call_tool("show", json!({ "id": id }), &caller);
    assert_fails(&show(1).await, "HTTP 403");
    assert_eq!(success(show(2).await), "item 3");
    assert_fails(&show(4).await, "nothing was run");
    assert_fails(&show(5).await, "dropped the request's extensions");
    assert_eq!(
        app.clone()
            .into_service()
            .oneshot(Request::get("/v1/items/1").body(Body::empty()).unwrap())
            .await
            .unwrap()
            .status(),
        403
    );
}

#[tokio::test]
async fn our_routers_stand_where_axums_do() {
    let mut router = Router::new()
        .route_with_tsr("/v1/items/{id}", get(plain::show))
        .route_service_with_tsr("/service", get("service"))
        .nest_service("/nested", get("nested"))
        .fallback(get("fallback"));
    for (path, status) in [
        ("/v1/items/1/", 308),
        ("/service", 200),
        ("/service/", 308),
        ("/nested/a", 200),
        ("/other", 200),
    ] {
        let request = || Request::get(path).body(Body::empty()).unwrap();
        assert_eq!(
            router
                .as_service()
                .oneshot(request())
                .await
                .unwrap()
                .status(),
            status,
            "{path}"
        );
        assert_eq!(
            router
                .clone()
                .into_service()
                .oneshot(request())
                .await
                .unwrap()
                .status(),
            status,
            "{path}"
        );
    }
    assert_eq!(names(&finish(router.webmcp(webmcp())).unwrap()), ["show"]);
}

#[actix_web::test]
async fn a_page_or_an_endpoint_that_hides_a_path_of_the_apps_is_warned_of() {
    let on_axum = finish(Router::new().route("/{slug}", get(())).webmcp(webmcp())).unwrap();
    let on_actix = actix_web::App::new().service((
        webmcp_actix::WebMcp::new().page("/agent").mcp("/mcp"),
        actix_web::web::resource("/{slug}"),
    ));
    let on_actix = webmcp_actix::finish(on_actix).start().await.unwrap();
    for catalogue in [on_axum.catalogue(), on_actix.catalogue()] {
        for (index, path) in ["/agent", "/mcp"].into_iter().enumerate() {
            let expected = format!("`{path}` hides that one path of the app's route `/{{slug}}`");
            assert!(catalogue.warnings()[index].message().contains(&expected));
        }
    }
}

mod same_names {
    pub(super) mod nested {
        /// List the public users.
        #[webmcp_axum::webmcp_tool]
        #[utoipa::path(get, path = "/users")]
        pub(crate) async fn list() -> &'static str {
            "public"
        }
    }

    pub(super) mod prefixed {
        /// List the public users.
        #[webmcp_axum::webmcp_tool]
        #[utoipa::path(get, context_path = "/public", path = "/users")]
        pub(crate) async fn list() -> &'static str {
            "public"
        }
    }
}

#[tokio::test]
async fn discovery_does_not_choose_between_operations_that_a_handler_could_be() {
    let start = |module: &str| {
        let operation = json!({ "get": { "operationId": "list" } });
        let document = json!({ "openapi": "3.1.0", "paths": { "/users": operation, "/public/users": operation } });
        let routes = axum::Router::new()
            .route("/users", axum::routing::get("payroll"))
            .route(
                "/public/users",
                axum::routing::get(same_names::nested::list).post(same_names::prefixed::list),
            );
        let webmcp = webmcp()
            .discover(format!("it::adapter::any_router::same_names::{module}"))
            .openapi(OpenApi::new(&document));
        finish(Router::from(routes).webmcp(webmcp))
    };
    crate::support::assert_refused(start("nested"), &[&["`GET /public/users`", "`GET /users`"]]);
    assert_eq!(
        success(
            start("prefixed")
                .unwrap()
                .call_tool("list", json!({}), &Caller::new())
                .await
        ),
        "public"
    );
}
