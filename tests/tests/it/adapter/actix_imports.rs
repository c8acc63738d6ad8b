//! An Actix app in which only the imports have changed.

use actix_web::dev::Service;
use actix_web::http::Method;
use actix_web::middleware::DefaultHeaders;
use actix_web::{Handler, HttpResponse, guard, route, test};
use serde_json::json;
use webmcp_actix::web::{self, ServiceConfig, get, resource, scope};
use webmcp_actix::{App, Caller, WebMcp, finish, webmcp_tool};

use crate::support::{assert_fails, success};

macro_rules! handlers {
    ($($name:ident $(($($option:tt)*))?,)*) => {$(
        #[webmcp_tool $(($($option)*))?]
        async fn $name() -> &'static str {
            stringify!($name)
        }
    )*};
}

handlers!(
    on_app,
    in_scope,
    in_config,
    on_resource,
    wrapped,
    any_method(method = PUT),
    two_paths(route = "GET /v1/b"),
);

#[webmcp_tool]
#[route("/tile", method = "GET", method = "HEAD")]
async fn tile() -> &'static str {
    "tile"
}

#[derive(Clone)]
struct Sequential<H>(H);

impl<H: Handler<Args>, Args> Handler<Args> for Sequential<H> {
    type Output = H::Output;
    type Future = H::Future;

    fn call(&self, arguments: Args) -> H::Future {
        self.0.call(arguments)
    }
}

fn routes(config: &mut ServiceConfig<'_>) {
    config
        .app_data(1)
        .route("/config", web::post().to(in_config))
        .configure(|config| theirs(config))
        .service(
            scope("/v1")
                .guard(guard::fn_guard(|_| true))
                .wrap(DefaultHeaders::new())
                .route("", get().to(in_scope).wrap(DefaultHeaders::new()))
                .route("", actix_web::web::delete().to(HttpResponse::Accepted))
                .service(
                    resource("/r")
                        .route(web::route().method(Method::PATCH).to(on_resource))
                        .wrap_fn(|request, next| next.call(request)),
                )
                .service(resource("/w").route(get().to(Sequential(wrapped))))
                .service(resource("/any").to(any_method))
                .service((resource(["/a", "/b"]).get(two_paths), tile, tile)),
        );
}

fn theirs(config: &mut actix_web::web::ServiceConfig) {
    config.route("/theirs", actix_web::web::get().to(HttpResponse::Created));
}

#[actix_web::test]
async fn every_way_of_routing_gives_a_tool_and_serves_as_before() {
    let app = || {
        App::new()
            .service(WebMcp::new().mcp("/mcp").public_tool_list())
            .data_factory(async || Ok::<_, ()>(1))
            .external_resource("home", "https://app.example")
            .route("/app", get().to(on_app))
            .configure(routes)
            .default_service(web::to(HttpResponse::Gone))
            .wrap_fn(|request, next| next.call(request))
    };
    let finished = finish(app()).start().await.unwrap();
    let names: Vec<_> = finished
        .catalogue()
        .tools()
        .map(webmcp_actix::Tool::name)
        .collect();
    assert_eq!(
        names,
        [
            "on_app",
            "in_config",
            "in_scope",
            "on_resource",
            "wrapped",
            "any_method",
            "two_paths",
            "tile"
        ]
    );
    for name in names {
        assert_eq!(
            success(finished.call_tool(name, json!({}), &Caller::new()).await),
            name
        );
    }

    let unfinished = test::init_service(app()).await;
    let expected = [
        ("GET /v1", 200),
        ("DELETE /v1", 202),
        ("PUT /v1", 410),
        ("GET /v1/r", 405),
        ("GET /theirs", 201),
        ("GET /v1/a", 200),
    ];
    for (route, status) in expected {
        let (method, path) = route.split_once(' ').unwrap();
        let request = test::TestRequest::with_uri(path)
            .method(method.parse().unwrap())
            .to_request();
        assert_eq!(
            test::call_service(&unfinished, request).await.status(),
            status,
            "{route}"
        );
    }
}

#[actix_web::test]
async fn our_routes_go_into_actixs_own_app() {
    let app = actix_web::App::new()
        .service(WebMcp::new().mcp("/mcp").public_tool_list())
        .configure(|config| routes(&mut config.into()));
    let app = finish(app).start().await.unwrap();
    assert_eq!(
        success(app.call_tool("in_scope", json!({}), &Caller::new()).await),
        "in_scope"
    );
    assert_fails(
        &app.call_tool("on_app", json!({}), &Caller::new()).await,
        "no tool",
    );
}
