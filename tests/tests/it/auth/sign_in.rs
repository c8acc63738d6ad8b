//! The start-up checks and the stored format of sign-in. `tests/js` has its protocol.

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::StatusCode;
use sqlx::SqlitePool;
use sqlx::sqlite::SqlitePoolOptions;
use tower::ServiceExt;
use webmcp_axum::routing::get;
use webmcp_axum::sign_in::{
    Account, Grants, MemoryStore, Record, Selection, SignIn, SqliteStore, Store, StoreError,
    UserCredentials, test_store,
};
use webmcp_axum::{Finished, ProtectedResource, Router, SetupError, Tool, WebMcp};

use crate::support::assert_refused;

const APP: &str = "https://app.example";

fn complete(public_url: &str, store: impl Store) -> SignIn {
    SignIn::new(public_url, store)
        .login_page("/login")
        .user(async || Account::new("ann"))
        .act_as(async |_| UserCredentials::new())
}

fn guarded(sign_in: SignIn) -> WebMcp {
    WebMcp::new().mcp("/mcp").behind_auth().sign_in(sign_in)
}

fn start(webmcp: WebMcp) -> Result<Finished, SetupError> {
    webmcp_axum::finish(Router::new().webmcp(webmcp))
}

async fn send(app: &Finished, request: Request) -> (StatusCode, String) {
    let response = app.clone().into_service().oneshot(request).await.unwrap();
    let status = response.status();
    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
    (status, String::from_utf8(body.into()).unwrap())
}

fn page(path: &str) -> Request {
    Request::get(path).body(Body::empty()).unwrap()
}

#[test]
fn an_incomplete_or_unsafe_setup_does_not_start() {
    let at = |url| complete(url, MemoryStore::new());
    let bare = || SignIn::new(APP, MemoryStore::new());
    let admin_tool = Tool::text("guide", "")
        .description("A guide.")
        .scope("admin");
    for (webmcp, cause) in [
        (guarded(bare()), "`.login_page("),
        (guarded(bare().login_page("/login")), "`.user(..)`"),
        (
            guarded(bare().login_page("/login").user(async || Account::new(1))),
            "`.act_as(..)`",
        ),
        (guarded(at("app.example")), "public URL"),
        (guarded(at("http://app.example")), "must use https"),
        (guarded(at("https://app.example/mcp")), "remove `/mcp`"),
        (guarded(at(APP).pin_client("{}")), "`pin_client`"),
        (
            guarded(at(APP)).tool(admin_tool),
            "`.describe_scope(\"admin\"",
        ),
        (
            guarded(at(APP)).protected_resource(ProtectedResource::new(APP, APP)),
            "remove one",
        ),
        (
            WebMcp::new().mcp("/mcp").sign_in(at(APP)),
            "does not keep strangers out",
        ),
        (
            WebMcp::new()
                .mcp("/mcp")
                .public_tool_list()
                .sign_in(at(APP)),
            "does not keep strangers out",
        ),
        (WebMcp::new().page("/agent").sign_in(at(APP)), "`.mcp("),
    ] {
        assert_refused(start(webmcp), &[&[cause]]);
    }
    let issuer = Router::new().route("/.well-known/oauth-authorization-server", get(""));
    assert_refused(
        webmcp_axum::finish(issuer.webmcp(guarded(at(APP)))),
        &[&["its own route"]],
    );
}

#[tokio::test]
async fn only_an_account_with_an_id_is_a_user() {
    let sign_in = || complete(APP, MemoryStore::new());
    for sign_in in [
        sign_in().user(async || "ann"),
        sign_in().user(async || Account::new("")),
    ] {
        let (status, _) = send(&start(guarded(sign_in)).unwrap(), page("/mcp/oauth/agents")).await;
        assert_eq!(status, 500);
    }
}

/// A store whose `replace` does not compare.
struct Careless(MemoryStore);

impl Store for Careless {
    async fn get(&self, key: &str) -> Result<Option<Record>, StoreError> {
        self.0.get(key).await
    }

    async fn list(&self, selection: Selection<'_>) -> Result<Vec<Record>, StoreError> {
        self.0.list(selection).await
    }

    async fn insert(&self, record: &Record) -> Result<bool, StoreError> {
        self.0.insert(record).await
    }

    async fn replace(&self, record: &Record, _: &str) -> Result<bool, StoreError> {
        Ok(self.0.remove(&record.key).await? && self.0.insert(record).await?)
    }

    async fn remove(&self, key: &str) -> Result<bool, StoreError> {
        self.0.remove(key).await
    }

    async fn remove_expired(&self, now: i64) -> Result<(), StoreError> {
        self.0.remove_expired(now).await
    }
}

#[tokio::test]
#[should_panic = "`replace` must compare the old value"]
async fn the_suite_finds_a_faulty_store() {
    test_store(&MemoryStore::new()).await.unwrap();
    test_store(&Careless(MemoryStore::new())).await.unwrap();
}

/// Opens a database as the first release of sign-in left it. Never change that file.
async fn version_1() -> SqlitePool {
    let pool = SqlitePoolOptions::new()
        .max_connections(1)
        .connect("sqlite::memory:")
        .await
        .unwrap();
    sqlx::raw_sql(include_str!("sign_in_version_1.sql"))
        .execute(&pool)
        .await
        .unwrap();
    pool
}

/// Returns a value that the dump's first lines name.
fn stored(name: &str) -> &'static str {
    let mut lines = include_str!("sign_in_version_1.sql").lines();
    lines
        .find_map(|line| line.strip_prefix(&format!("-- {name}: ")))
        .unwrap()
}

#[tokio::test]
async fn the_grants_and_client_ids_of_version_1_still_work() {
    let store = SqliteStore::new(version_1().await).await.unwrap();
    let grants = Grants::new(store.clone()).list("ann").await.unwrap();
    assert_eq!(
        (&*grants[0].client, &grants[0].scopes[..]),
        ("Test agent", &["read".to_owned()][..])
    );

    let app = start(guarded(complete(APP, store))).unwrap();
    let ping = Request::post("/mcp")
        .header(
            "authorization",
            format!("Bearer {}", stored("access_token")),
        )
        .header("content-type", "application/json")
        .body(Body::from(r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#));
    assert_eq!(send(&app, ping.unwrap()).await.0, 200);

    let (client_id, token) = (stored("client_id"), stored("refresh_token"));
    let refresh = Request::post("/mcp/oauth/token")
        .header("content-type", "application/x-www-form-urlencoded")
        .body(Body::from(format!(
            "grant_type=refresh_token&client_id={client_id}&refresh_token={token}"
        )));
    assert_eq!(send(&app, refresh.unwrap()).await.0, 200);

    let challenge = "x".repeat(43);
    let consent = format!(
        "/mcp/oauth/authorize?client_id={client_id}&response_type=code&code_challenge_method=S256&code_challenge={challenge}"
    );
    assert!(send(&app, page(&consent)).await.1.contains("Test agent"));
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let pool = version_1().await;
    let change = async |sql| sqlx::query(sql).execute(&pool).await.unwrap();
    change(r#"UPDATE webmcp_records SET value = replace(value, '"version":1', '"version":99')"#)
        .await;
    let grants = Grants::new(SqliteStore::new(pool.clone()).await.unwrap());
    assert!(
        grants
            .list("ann")
            .await
            .unwrap_err()
            .to_string()
            .contains("format version 99")
    );

    change("INSERT INTO webmcp_migrations VALUES (99)").await;
    assert!(
        SqliteStore::new(pool.clone())
            .await
            .unwrap_err()
            .to_string()
            .contains("have version 99")
    );
}

#[tokio::test]
async fn a_sqlite_store_must_be_a_file() {
    for name in [":memory:", "", "sqlite::memory:", "file:a?mode=memory"] {
        let error = SqliteStore::open(name).await.unwrap_err().to_string();
        assert!(error.contains("use `MemoryStore`"), "{error}");
    }
}

#[tokio::test]
async fn grants_keeps_to_one_app_of_a_shared_database() {
    let pool = version_1().await;
    let copy = "INSERT INTO webmcp_records SELECT key || '2', user_id, replace(value, 'app.example', 'other.example'), \
                expires_at FROM webmcp_records WHERE user_id = 'ann'";
    sqlx::query(copy).execute(&pool).await.unwrap();
    let open = async || SqliteStore::new(pool.clone()).await.unwrap();
    let (of_app, of_no_app) = (open().await, Grants::new(open().await));
    let _app = start(guarded(complete(APP, of_app.clone()))).unwrap();

    let error = of_no_app.revoke_all("ann").await.unwrap_err().to_string();
    assert!(error.contains("`Grants::for_endpoint`"), "{error}");
    Grants::new(of_app).revoke_all("ann").await.unwrap();
    for (endpoint, count) in [
        ("https://app.example/mcp", 0),
        ("https://other.example/mcp/", 1),
    ] {
        let grants = of_no_app.clone().for_endpoint(endpoint);
        assert_eq!(grants.list("ann").await.unwrap().len(), count);
    }
}

#[actix_web::test]
async fn the_workers_of_an_actix_server_must_share_a_memory_store() {
    use webmcp_actix::sign_in::{Account, SignIn, UserCredentials};

    let shared = MemoryStore::new();
    for store in [Some(shared), None] {
        let is_shared = store.is_some();
        let server = actix_web::HttpServer::new(move || {
            let sign_in = SignIn::new(APP, store.clone().unwrap_or_default())
                .login_page("/login")
                .user(async || Account::new("ann"))
                .act_as(async |_| UserCredentials::new());
            let webmcp = webmcp_actix::WebMcp::new()
                .mcp("/mcp")
                .behind_auth()
                .sign_in(sign_in);
            webmcp_actix::finish(actix_web::App::new().service(webmcp))
        });
        let server = server
            .workers(2)
            .disable_signals()
            .bind("127.0.0.1:0")
            .unwrap()
            .run();
        // The server starts its workers before it reads this command.
        let stopping = server.handle().stop(false);
        assert_eq!(server.await.is_ok(), is_shared);
        drop(stopping);
    }
}

/// rustls panics if two of its crypto providers are turned on, so webmcp must turn on neither.
#[test]
fn sign_in_does_not_depend_on_rustls() {
    let output = std::process::Command::new(env!("CARGO"))
        .args([
            "tree",
            "--locked",
            "--edges=normal",
            "--package=webmcp-core",
            "--all-features",
        ])
        .output()
        .unwrap();
    let tree = String::from_utf8(output.stdout).unwrap();
    assert!(
        tree.contains("sqlx-postgres") && !tree.contains("rustls"),
        "{tree}"
    );
}
