//! A lookup that both passes of a call need is done once, and for that call alone.

use std::sync::{Arc, Mutex};

use serde_json::json;
use webmcp_axum::{Caller, Tool};

use crate::support::{assert_fails, success};

/// The tokens that have been looked up.
#[derive(Clone, Default)]
struct Store(Arc<Mutex<Vec<String>>>);

impl Store {
    async fn find(&self, token: &str) -> Result<String, ()> {
        self.0.lock().unwrap().push(token.to_owned());
        if token == "stale" {
            Err(())
        } else {
            Ok(token.to_uppercase())
        }
    }

    fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(" ")
    }
}

fn caller(token: &str) -> Caller {
    Caller::new().header("x-token", token)
}

#[tokio::test]
async fn on_axum_middleware_and_a_provider_share_what_has_the_same_key() {
    use axum::extract::Request;
    use axum::middleware::{Next, from_fn};
    use axum::{Extension, body::Body};
    use tower::ServiceExt;
    use webmcp_axum::{Lookups, Manifest, Router, Tools, WebMcp, routing::get};

    async fn authenticate(
        store: Extension<Store>,
        lookups: Lookups,
        mut request: Request,
        next: Next,
    ) -> impl axum::response::IntoResponse {
        let token = request.headers()["x-token"].to_str().unwrap().to_owned();
        request.extensions_mut().insert(
            lookups
                .once(&token, store.find(&token))
                .await
                .unwrap_or_default(),
        );
        next.run(request).await
    }

    async fn provider(
        mut tools: Tools,
        user: Extension<String>,
        store: Extension<Store>,
        lookups: Lookups,
    ) -> Manifest {
        if *user == "ADA" {
            assert_eq!(
                lookups.once("ada", store.find("again")).await.unwrap(),
                "ADA"
            );
            assert_eq!(lookups.once("ada", async { Ok::<_, ()>(7) }).await, Ok(7));
        } else if *user == "BOUND" {
            tools.bind("token", "other").unwrap();
        }
        Manifest::new(tools)
    }

    /// Name the caller.
    #[webmcp_axum::webmcp_tool(headers = { token: "X-Token" })]
    async fn whoami(Extension(user): Extension<String>) -> String {
        format!("<{user}>")
    }

    let store = Store::default();
    let app = Router::new()
        .route("/me", get(whoami))
        .webmcp(WebMcp::new().mcp("/mcp").provider(provider));
    let app = webmcp_axum::finish(
        app.layer(from_fn(authenticate))
            .layer(Extension(store.clone())),
    )
    .unwrap();
    for (token, user, looked_up) in [
        ("ada", "<ADA>", "ada"),
        ("ada", "<ADA>", "ada"),
        ("bound", "<OTHER>", "bound other"),
        ("stale", "<>", "stale stale"),
    ] {
        assert_eq!(
            success(app.call_tool("whoami", json!({}), &caller(token)).await),
            user
        );
        assert_eq!(store.take(), looked_up);
    }
    app.into_service()
        .oneshot(
            Request::get("/me")
                .header("x-token", "ada")
                .body(Body::empty())
                .unwrap(),
        )
        .await
        .unwrap();
    assert_eq!(store.take(), "ada");
}

#[actix_web::test]
async fn on_actix_a_route_still_decides_what_the_caller_may_do() {
    use actix_web::body::BoxBody;
    use actix_web::dev::ServiceRequest;
    use actix_web::middleware::{Next, from_fn};
    use actix_web::{App, error, web};
    use webmcp_actix::{Lookups, WebMcp};

    let store = Store::default();
    let authorize = from_fn(
        async |store: web::Data<Store>,
               lookups: Lookups,
               request: ServiceRequest,
               next: Next<BoxBody>| {
            let token = request.headers().get("x-token").unwrap().to_str().unwrap();
            if lookups.once(token, store.find(token)).await.unwrap() != "ROOT"
                && request.path() == "/admin"
            {
                return Err(error::ErrorForbidden("only for root"));
            }
            next.call(request).await
        },
    );
    let webmcp = WebMcp::new()
        .mcp("/mcp")
        .tool(Tool::request("admin", "GET /admin").description("Administer."));
    let app = App::new()
        .app_data(web::Data::new(store.clone()))
        .service(webmcp)
        .route("/admin", web::get().to(async || "in"));
    let app = webmcp_actix::finish(app.wrap(authorize))
        .start()
        .await
        .unwrap();
    store.take();
    assert_eq!(
        success(app.call_tool("admin", json!({}), &caller("root")).await),
        "in"
    );
    assert_fails(
        &app.call_tool("admin", json!({}), &caller("ada")).await,
        "only for root",
    );
    assert_eq!(store.take(), "root ada");
}
