//! What is particular to Actix: how routes are found, and how calls are kept to them.

use std::sync::atomic::{AtomicU32, Ordering};

use actix_web::body::BoxBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::guard::GuardContext;
use actix_web::middleware::{DefaultHeaders, Next, NormalizePath, TrailingSlash, from_fn};
use actix_web::web::{self, Data, Json, Path};
use actix_web::{App, HttpResponse, Responder, delete, get, guard, post, route, routes, test};
use serde_json::json;
use webmcp_actix::web::resource;
use webmcp_actix::{Caller, OpenApi, Tool, WebMcp, finish, reads, webmcp_tool};

use crate::support::{assert_fails, assert_refused, entry, inputs, success};

fn webmcp() -> WebMcp {
    WebMcp::new().page("/agent").mcp("/mcp").public_tool_list()
}

type Hits = Data<AtomicU32>;

async fn private(hits: Hits) -> &'static str {
    hits.fetch_add(1, Ordering::SeqCst);
    "private"
}

#[webmcp_tool]
#[get("/re/{slug}")]
async fn show(slug: Path<String>) -> String {
    format!("show {slug}")
}

#[webmcp_tool]
#[delete("/re/{other}")]
async fn remove(other: Path<String>) -> String {
    format!("remove {other}")
}

#[actix_web::test]
async fn a_route_between_two_of_one_template_is_not_reached() {
    let hits = Hits::default();
    let app = App::new()
        .app_data(hits.clone())
        .service((webmcp(), show))
        .route("/re/purge", web::delete().to(private))
        .service(remove);
    let app = finish(app).start().await.unwrap();
    assert_eq!(
        success(
            app.call_tool("remove", json!({ "other": "a" }), &Caller::new())
                .await
        ),
        "remove a"
    );
    assert_eq!(
        success(
            app.call_tool("show", json!({ "slug": "purge" }), &Caller::new())
                .await
        ),
        "show purge"
    );
    assert_fails(
        &app.call_tool("remove", json!({ "other": "purge" }), &Caller::new())
            .await,
        "`other`",
    );
    assert_eq!(hits.load(Ordering::SeqCst), 0);
}

#[actix_web::test]
async fn regexes_guards_and_scopes_do_not_let_a_call_through() {
    fn has_key(context: &GuardContext<'_>) -> bool {
        context.head().headers.contains_key("x-key")
    }
    #[webmcp_tool]
    #[get(r"/years/{year:\d{4}}/{name}.{ext}")]
    async fn dated(path: Path<(String, u16)>) -> impl Responder {
        format!("{path:?}")
    }
    #[webmcp_tool]
    #[post("/keyed", guard = "has_key")]
    async fn keyed() -> &'static str {
        "keyed"
    }
    #[webmcp_tool]
    async fn by_hand() -> &'static str {
        "by hand"
    }

    let hits = Hits::default();
    let app = App::new()
        .app_data(hits.clone())
        .service(webmcp())
        .service(web::scope("/re/admin").default_service(web::to(private)))
        .route(r"/re/{id:\d+}", web::get().to(private))
        .service((
            show,
            keyed,
            web::scope("/{org}").service(web::scope("/ü").service(dated)),
        ))
        .default_service(web::to(private));
    let app = finish(app).start().await.unwrap();
    let caller = Caller::new();
    let date = |year, ext| {
        app.call_tool(
            "dated",
            json!({ "org": "o", "year": year, "name": "a", "ext": ext }),
            &caller,
        )
    };
    assert_eq!(success(date("2026", "txt").await), r#"Path(("o", 2026))"#);
    assert_fails(&date("26", "txt").await, "nothing was run");
    assert_fails(&date("2026", "tar.gz").await, "`ext` cannot contain `.`");
    for slug in ["admin", "12"] {
        assert_fails(
            &app.call_tool("show", json!({ "slug": slug }), &Caller::new())
                .await,
            "nothing was run",
        );
    }
    assert_eq!(
        success(
            app.call_tool("keyed", json!({}), &Caller::new().header("x-key", "1"))
                .await
        ),
        "keyed"
    );
    assert_fails(
        &app.call_tool("keyed", json!({}), &Caller::new()).await,
        "nothing was run",
    );

    let route = webmcp_actix::web::get()
        .guard(guard::Header("x-key", "1"))
        .to(by_hand);
    let other = webmcp_actix::App::new()
        .app_data(hits.clone())
        .service(webmcp())
        .route("/hand", route)
        .default_service(web::to(private));
    let other = finish(other).start().await.unwrap();
    assert_eq!(
        success(
            other
                .call_tool("by_hand", json!({}), &Caller::new().header("x-key", "1"))
                .await
        ),
        "by hand"
    );
    assert_fails(
        &other.call_tool("by_hand", json!({}), &Caller::new()).await,
        "nothing was run",
    );
    assert_eq!(hits.load(Ordering::SeqCst), 0);
}

#[actix_web::test]
async fn routes_that_look_alike_are_told_apart() {
    #[webmcp_tool]
    #[get("/files/{path:.*}")]
    async fn file(path: Path<String>) -> String {
        path.into_inner()
    }

    let hits = Hits::default();
    let app = App::new()
        .app_data(hits.clone())
        .service(webmcp().tool(Tool::request("by_slug", "GET /items/{slug}")))
        .route(r"/items/{id:\d+}", web::get().to(private))
        .route("/items/{slug}", web::get().to(async || "slug"))
        .route("/files/{folder}/{rest:.*}", web::get().to(private))
        .service(file);
    let (app, caller) = (finish(app).start().await.unwrap(), Caller::new());
    assert_eq!(
        success(
            app.call_tool("by_slug", json!({ "slug": "a" }), &caller)
                .await
        ),
        "slug"
    );
    assert_fails(
        &app.call_tool("by_slug", json!({ "slug": "5" }), &caller)
            .await,
        "nothing was run",
    );
    assert_eq!(
        success(app.call_tool("file", json!({ "path": "a" }), &caller).await),
        "a"
    );
    assert_fails(
        &app.call_tool("file", json!({ "path": "a/b" }), &caller)
            .await,
        "nothing was run",
    );
    assert_eq!(hits.load(Ordering::SeqCst), 0);
}

#[actix_web::test]
async fn a_redirect_from_elsewhere_is_not_the_tools_success() {
    #[webmcp_tool(redirect_is_success)]
    #[post("/join")]
    async fn join() -> web::Redirect {
        web::Redirect::to("/joined")
    }

    let app = App::new()
        .service(webmcp())
        .route(
            "/join",
            web::post().to(async || web::Redirect::to("/login")),
        )
        .service(join);
    assert_fails(
        &finish(app)
            .start()
            .await
            .unwrap()
            .call_tool("join", json!({}), &Caller::new())
            .await,
        "did not run",
    );
}

#[actix_web::test]
async fn an_earlier_route_with_the_same_template_ends_as_an_error() {
    let app = App::new()
        .app_data(Hits::default())
        .service(webmcp())
        .route("/re/{x}", web::get().to(private))
        .service(show);
    let result = finish(app)
        .start()
        .await
        .unwrap()
        .call_tool("show", json!({ "slug": "a" }), &Caller::new())
        .await;
    assert_fails(&result, "another route answered");
}

async fn cache(request: ServiceRequest, _: Next<BoxBody>) -> actix_web::Result<ServiceResponse> {
    Ok(request.into_response(HttpResponse::Ok().body("cached")))
}

#[webmcp_tool]
async fn listed() -> &'static str {
    "listed"
}

#[actix_web::test]
async fn middleware_may_answer_in_place_of_the_handler() {
    let for_tools =
        from_fn(
            async |request: ServiceRequest, next: Next<BoxBody>| match request.path() {
                "/mcp" => next.call(request).await,
                _ => cache(request, next).await,
            },
        );
    let twin = || web::scope("/v2").service(resource("/a").post(private));
    let around_app = App::new()
        .service((webmcp(), twin(), resource("/v1/a").get(listed)))
        .wrap(for_tools);
    let result = finish(around_app)
        .start()
        .await
        .unwrap()
        .call_tool("listed", json!({}), &Caller::new())
        .await;
    assert_eq!(success(result), "cached");

    let places: [fn(&mut web::ServiceConfig) -> &mut web::ServiceConfig; 3] = [
        |config| {
            config.service(
                web::scope("/v1")
                    .service(resource("/a").get(listed))
                    .wrap(from_fn(cache)),
            )
        },
        |config| {
            config.service(
                web::scope("/v1")
                    .service(resource("").get(listed))
                    .wrap(from_fn(cache)),
            )
        },
        |config| config.service(resource("/a").get(listed).wrap(from_fn(cache))),
    ];
    for place in places {
        let app = App::new()
            .service((webmcp(), twin()))
            .configure(|config| _ = place(config));
        assert_eq!(
            success(
                finish(app)
                    .start()
                    .await
                    .unwrap()
                    .call_tool("listed", json!({}), &Caller::new())
                    .await
            ),
            "cached"
        );
    }
}

#[actix_web::test]
async fn a_default_service_may_not() {
    type Routes = fn(&mut web::ServiceConfig) -> &mut web::ServiceConfig;
    fn closed() -> actix_web::Scope {
        web::scope("/v1")
            .guard(guard::Header("x-key", "1"))
            .service(resource("/a").get(listed))
    }

    let places: [(Routes, &str); 6] = [
        (|config| config.service(closed()), "nothing was run"),
        (
            |config| config.service(web::scope("/api").service(closed())),
            "did not run",
        ),
        (
            |config| config.service((closed(), web::scope("/v1"))),
            "did not run",
        ),
        (
            |config| config.service((closed(), web::resource("/{any:.*}").to(HttpResponse::Ok))),
            "did not run",
        ),
        (
            |config| config.service((web::scope(""), resource("/a").get(listed))),
            "did not run",
        ),
        (
            |config| {
                let keyed = webmcp_actix::web::get()
                    .guard(guard::Header("x-key", "1"))
                    .to(listed);
                config.service(
                    resource("/a")
                        .route(keyed)
                        .default_service(web::to(HttpResponse::Ok)),
                )
            },
            "nothing was run",
        ),
    ];
    for (place, cause) in places {
        let app = App::new()
            .service(webmcp())
            .configure(|config| _ = place(config))
            .default_service(web::to(HttpResponse::Ok));
        assert_fails(
            &finish(app)
                .start()
                .await
                .unwrap()
                .call_tool("listed", json!({}), &Caller::new())
                .await,
            cause,
        );
    }
}

#[actix_web::test]
async fn handlers_are_found_however_they_are_written() {
    #[webmcp_tool(route = "PUT /v1/a")]
    #[route("/a", method = "GET", method = "PUT")]
    async fn methods() -> &'static str {
        "methods"
    }
    #[webmcp_tool(route = "GET /v1/c")]
    #[routes]
    #[get("/b")]
    #[get("c", name = "named")]
    async fn paths() -> &'static str {
        "paths"
    }
    /// Documented twice.
    #[webmcp_tool]
    #[utoipa::path(post, path = "/d")]
    #[tracing::instrument(skip_all)]
    #[post("/d", wrap = "DefaultHeaders::new()")]
    async fn documented(body: Option<Json<u8>>, _state: Option<Data<Json<u8>>>) -> String {
        format!("{:?}", body.map(Json::into_inner))
    }
    mod elsewhere {
        #[webmcp_actix::webmcp_tool(name = "other_show")]
        pub(super) async fn show() -> &'static str {
            "elsewhere"
        }
    }

    assert_eq!(<__path_documented as utoipa::Path>::path(), "/d");
    let by_hand = resource("")
        .get(elsewhere::show)
        .wrap(DefaultHeaders::new());
    let scope = web::scope("v1").configure(|config| {
        config.service((methods, paths, documented, show, by_hand));
    });
    let app = finish(App::new().service(webmcp()).service(scope))
        .start()
        .await
        .unwrap();
    for (name, expected) in [
        ("methods", "methods"),
        ("paths", "paths"),
        ("documented", "None"),
        ("other_show", "elsewhere"),
    ] {
        assert_eq!(
            success(app.call_tool(name, json!({}), &Caller::new()).await),
            expected
        );
    }
    assert_eq!(
        success(
            app.call_tool("documented", json!({ "body": 1 }), &Caller::new())
                .await
        ),
        "Some(1)"
    );
    assert_eq!(
        entry(app.catalogue(), "documented")["description"],
        "Documented twice."
    );
    assert_eq!(
        entry(app.catalogue(), "show")["request"]["path"],
        "/v1/re/{slug}"
    );
}

#[actix_web::test]
async fn native_routes_become_tools_by_hand_or_from_openapi() {
    let document = json!({ "openapi": "3.1.0", "paths": { "/pets/{petId}": { "get": { "operationId": "pet" } } } });
    let webmcp = webmcp()
        .openapi(OpenApi::new(&document).operation("pet"))
        .tool(Tool::request("sum", "POST /sum").reads::<reads::Json<Vec<u8>>>());
    let app = App::new()
        .app_data(Hits::default())
        .service(webmcp)
        .route("/pets/all", web::get().to(private))
        .route(
            "/pets/{id}",
            web::get().to(async |id: Path<String>| id.into_inner()),
        )
        .route(
            "/sum",
            web::post().to(async |numbers: Json<Vec<u8>>| Json(numbers.iter().sum::<u8>())),
        );
    let app = finish(app).start().await.unwrap();
    assert_eq!(
        inputs(app.catalogue(), "pet"),
        json!({ "petId": { "type": "string" } })
    );
    assert_eq!(
        success(
            app.call_tool("pet", json!({ "petId": "a/b" }), &Caller::new())
                .await
        ),
        "a/b"
    );
    assert_fails(
        &app.call_tool("pet", json!({ "petId": "all" }), &Caller::new())
            .await,
        "nothing was run",
    );
    assert_eq!(
        success(
            app.call_tool("sum", json!({ "body": [1, 2] }), &Caller::new())
                .await
        ),
        "3"
    );
}

#[actix_web::test]
async fn the_finished_app_works_with_actixs_own_test_tools() {
    let app = App::new()
        .service(webmcp())
        .route("/ok/", web::get().to(HttpResponse::Ok))
        .wrap(NormalizePath::new(TrailingSlash::Always));
    let app = test::init_service(finish(app)).await;
    for path in ["/ok", "/agent", "/agent/manifest.json"] {
        assert_eq!(
            test::call_service(&app, test::TestRequest::with_uri(path).to_request())
                .await
                .status(),
            200,
            "{path}"
        );
    }
}

#[actix_web::test]
async fn a_query_route_takes_a_body_and_only_reads() {
    #[webmcp_tool]
    #[actix_web::query("/sums")]
    async fn sum(terms: Json<Vec<u32>>) -> String {
        terms.iter().sum::<u32>().to_string()
    }

    let app = finish(App::new().service((webmcp(), sum)))
        .start()
        .await
        .unwrap();
    assert_eq!(
        success(
            app.call_tool("sum", json!({ "body": [1, 2] }), &Caller::new())
                .await
        ),
        "3"
    );
    assert_eq!(
        entry(app.catalogue(), "sum")["annotations"]["readOnlyHint"],
        true
    );
}

#[actix_web::test]
async fn what_is_wrong_with_the_app_is_refused_at_start() {
    #[webmcp_tool]
    #[post("/hidden")]
    async fn hidden(_: web::Either<Json<u8>, web::Form<u8>>) -> &'static str {
        ""
    }

    let start = async |app| finish(app).start().await;
    let shadowed: &[&[&str]] = &[&["an earlier scope or route takes", "first"]];
    assert_refused(
        start(
            App::new()
                .service(web::scope("").service(show))
                .service(webmcp()),
        )
        .await,
        shadowed,
    );
    assert_refused(
        start(
            App::new()
                .route("/{all:.*}", web::get().to(private))
                .service(webmcp()),
        )
        .await,
        shadowed,
    );
    assert_refused(
        start(
            App::new()
                .service(web::scope("/a").service(show))
                .service(web::scope("/a").service(webmcp())),
        )
        .await,
        shadowed,
    );
    assert_refused(
        start(
            App::new()
                .service(webmcp())
                .route("/mcp", web::get().to(private)),
        )
        .await,
        &[&["own route at `/mcp`"]],
    );
    assert_refused(start(App::new().service(show)).await, &[&["not mounted"]]);
    assert_refused(
        start(
            App::new()
                .service(webmcp())
                .service(web::scope("/b").service(webmcp())),
        )
        .await,
        &[&["more than once"]],
    );
    assert_refused(
        start(App::new().service(web::scope("/{org:[a-z]+}").service(webmcp()))).await,
        &[&["under `/{org:[a-z]+}`"]],
    );
    assert_refused(
        start(App::new().service((webmcp(), hidden))).await,
        &[&["tool `hidden`", "Either", "looks as if it reads input"]],
    );
}

#[actix_web::test]
async fn an_earlier_route_that_covers_a_tool_must_show_its_method() {
    /// Save a draft.
    #[webmcp_tool]
    #[post("/api/drafts")]
    async fn save() -> &'static str {
        "saved"
    }

    let app = || App::new().app_data(Hits::default()).service(webmcp());
    let unknown = app()
        .route("/api/{kind}", web::post().to(private))
        .service(save);
    assert_refused(
        finish(unknown).start().await,
        &[&["save", "`/api/{kind}`", "register the tool's route first"]],
    );

    let known = app()
        .service(resource("/api/{kind}").guard(guard::Get()).get(private))
        .service(save);
    let known = finish(known).start().await.unwrap();
    assert_eq!(
        success(known.call_tool("save", json!({}), &Caller::new()).await),
        "saved"
    );
    let later = app()
        .service(save)
        .route("/api/{kind}", web::post().to(private));
    finish(later).start().await.unwrap();
}

#[actix_web::test]
async fn the_gate_reaches_no_route_that_overlaps_the_tenant() {
    let hits = Hits::default();
    let app = App::new()
        .app_data(hits.clone())
        .route("/files/{name}", web::route().to(private));
    let app = finish(app.service(WebMcp::new().mcp("/{org}/mcp")))
        .start()
        .await
        .unwrap();
    for org in ["files", "acme"] {
        let caller = Caller::new().path_parameter("org", org);
        assert_eq!(
            app.mcp_request("tools/list", json!({}), &caller)
                .await
                .is_ok(),
            org != "files"
        );
    }
    assert_eq!(hits.load(Ordering::SeqCst), 0);
}

#[actix_web::test]
async fn a_required_user_who_is_missing_is_a_401() {
    let app = App::new().service(webmcp().require::<web::ReqData<String>>());
    let result = finish(app)
        .start()
        .await
        .unwrap()
        .call_tool("any", json!({}), &Caller::new())
        .await;
    assert_eq!(result.status(), Some(401));
}
