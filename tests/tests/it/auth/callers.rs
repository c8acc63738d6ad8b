//! A `Caller` is admitted as a client over HTTP is.

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use serde_json::{Value, json};
use tower::ServiceExt;
use webmcp_axum::routing::get;
use webmcp_axum::sign_in::{Account, MemoryStore, SignIn, UserCredentials};
use webmcp_axum::{Caller, Finished, Manifest, Router, Tool, Tools, WebMcp};

use crate::support::{assert_fails, finish, success};

/// The example of RFC 7636.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

fn app() -> Finished {
    let sign_in = SignIn::new("https://app.example", MemoryStore::new())
        .login_page("/login")
        .user(async || Account::new("ann"))
        .act_as(async |grant| {
            (grant.user != "banned").then(|| UserCredentials::new().header("X-User", grant.user))
        });
    let provider = async |tools: Tools, headers: HeaderMap| {
        headers
            .contains_key("x-user")
            .then(|| Manifest::new(tools))
            .ok_or(StatusCode::UNAUTHORIZED)
    };
    let webmcp = WebMcp::new()
        .mcp("/mcp")
        .provider(provider)
        .sign_in(sign_in)
        .tool(Tool::request("whoami", "GET /me").description("Name the user."))
        .tool(Tool::request("rename", "POST /me").description("Rename the user."));
    let user = async |headers: HeaderMap| headers["x-user"].to_str().unwrap().to_owned();
    webmcp_axum::finish(
        Router::new()
            .route("/me", get(user).post(user))
            .webmcp(webmcp),
    )
    .unwrap()
}

async fn text_of(response: Response) -> String {
    String::from_utf8(
        to_bytes(response.into_body(), usize::MAX)
            .await
            .unwrap()
            .into(),
    )
    .unwrap()
}

fn between<'a>(text: &'a str, start: &str, end: char) -> &'a str {
    text.split_once(start).unwrap().1.split(end).next().unwrap()
}

/// Goes through the OAuth flow, and returns a token with the scope `read`.
async fn readers_token(app: &Finished) -> String {
    let send = async |method, target: &str, body: String| {
        let media_type = if body.starts_with('{') {
            "application/json"
        } else {
            "application/x-www-form-urlencoded"
        };
        let request = Request::builder()
            .method(method)
            .uri(format!("/mcp/oauth/{target}"))
            .header("content-type", media_type);
        app.clone()
            .into_service()
            .oneshot(request.body(Body::from(body)).unwrap())
            .await
            .unwrap()
    };
    let metadata = json!({ "redirect_uris": ["https://agent.example/back"] });
    let registered = text_of(send("POST", "register", metadata.to_string()).await).await;
    let client_id = between(&registered, r#""client_id":""#, '"');
    let consent = format!(
        "authorize?response_type=code&client_id={client_id}&code_challenge={CHALLENGE}&code_challenge_method=S256"
    );
    let page = text_of(send("GET", &consent, String::new()).await).await;
    let form_token = between(&page, r#"name="form_token" value=""#, '"');
    let allowed = send(
        "POST",
        &consent,
        format!("form_token={form_token}&decision=allow&scope=read"),
    )
    .await;
    let code = between(
        allowed.headers()["location"].to_str().unwrap(),
        "code=",
        '&',
    );
    let exchange = format!(
        "grant_type=authorization_code&client_id={client_id}&code={code}&code_verifier={VERIFIER}"
    );
    let tokens = text_of(send("POST", "token", exchange).await).await;
    between(&tokens, r#""access_token":""#, '"').to_owned()
}

#[tokio::test]
async fn a_reader_acts_as_their_user_and_cannot_write() {
    let app = app();
    let token = readers_token(&app).await;
    for reader in [
        Caller::new().header("Authorization", format!("Bearer {token}")),
        Caller::new()
            .signed_in("ann", ["read"])
            .header("X-User", "eve"),
    ] {
        assert_eq!(
            success(app.call_tool("whoami", json!({}), &reader).await),
            "ann"
        );
        let refused = app.call_tool("rename", json!({}), &reader).await;
        assert_fails(&refused, "needs the scope `write`");
        assert_eq!(refused.status(), Some(403));
        let listed = app
            .mcp_request("tools/list", json!({}), &reader)
            .await
            .unwrap();
        let names: Vec<&Value> = listed["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| &tool["name"])
            .collect();
        assert_eq!(names, ["whoami"]);
    }
    let writer = Caller::new().signed_in(7, ["write"]);
    assert_eq!(
        success(app.call_tool("rename", json!({}), &writer).await),
        "7"
    );
}

#[tokio::test]
async fn a_caller_who_could_not_have_signed_in_is_refused() {
    let call = async |app: &Finished, caller| app.call_tool("whoami", json!({}), &caller).await;
    let app = app();
    for caller in [
        Caller::new(),
        Caller::new().header("Authorization", "Bearer webmcp_at_a.b"),
        Caller::new().signed_in("banned", ["read"]),
    ] {
        assert_eq!(call(&app, caller).await.status(), Some(401));
    }
    assert_fails(
        &call(&app, Caller::new().signed_in("ann", ["raed"])).await,
        "`raed`",
    );
    let without_sign_in = finish(Router::new());
    assert_fails(
        &call(&without_sign_in, Caller::new().signed_in("ann", ["read"])).await,
        "needs an app that has `sign_in`",
    );
}

#[tokio::test]
async fn with_sign_in_a_stranger_is_refused_even_if_the_app_would_let_them_in() {
    #[derive(Clone)]
    struct User;

    let sign_in = || {
        SignIn::new("https://app.example", MemoryStore::new())
            .login_page("/login")
            .user(async || Account::new("ann"))
            .act_as(async |_| UserCredentials::new().extension(User))
    };
    let endpoint = || {
        WebMcp::new()
            .mcp("/mcp")
            .sign_in(sign_in())
            .tool(Tool::text("guide", "Read.").description("A guide."))
    };
    for webmcp in [
        endpoint().behind_auth(),
        endpoint().provider(async |tools: Tools| Manifest::new(tools)),
        endpoint().require::<axum::Extension<User>>(),
    ] {
        let app = webmcp_axum::finish(Router::new().webmcp(webmcp)).unwrap();
        for stranger in [
            Caller::new(),
            Caller::new().header("Authorization", "Bearer made-up"),
        ] {
            assert_eq!(
                app.call_tool("guide", json!({}), &stranger).await.status(),
                Some(401)
            );
        }
        let reader = Caller::new().signed_in("ann", ["read"]);
        assert_eq!(
            success(app.call_tool("guide", json!({}), &reader).await),
            "Read."
        );
    }
}
