//! A server-rendered app with no JSON API. A model reads its pages as text, and a host that has views shows the pages themselves.
//!
//! Log in at `/login`, and open `/agent` to see the views in the console.

#[path = "../listen.rs"]
mod listen;
#[path = "../sign_in/login.rs"]
mod login;
mod tasks;

use std::io;

use tokio::net::TcpListener;
use tower_sessions::SessionManagerLayer;
use tower_sessions::cookie::SameSite;
use webmcp_axum::routing::{get, post};
use webmcp_axum::sign_in::{Account, MemoryStore, SignIn, UserCredentials};
use webmcp_axum::{Credentials, Router, WebMcp};

use self::login::User;

const CSS: &str = include_str!("style.css");

#[tokio::main]
async fn main() -> io::Result<()> {
    let listener = TcpListener::from_std(listen::listen("/login")?)?;
    let sign_in = SignIn::new(
        format!("http://{}", listener.local_addr()?),
        MemoryStore::new(),
    )
    .login_page("/login")
    .user(async |user: User| Account::new(user.name))
    .act_as(async |grant| UserCredentials::new().extension(User { name: grant.user }));
    let webmcp = WebMcp::new()
        .mcp("/mcp")
        .page("/agent")
        .credentials(Credentials::SameOrigin)
        .server_info("Tasks", "1.0.0")
        .require::<User>()
        .sign_in(sign_in)
        .page_views(CSS);

    // With `Lax`, another site cannot post with the session. `Secure` is off only because this example is served over plain HTTP.
    let sessions = SessionManagerLayer::new(tower_sessions::MemoryStore::default())
        .with_same_site(SameSite::Lax)
        .with_secure(false);
    let app = Router::new()
        .route("/style.css", get(([("content-type", "text/css")], CSS)))
        .route("/login", get(login::show_form).post(login::log_in))
        .route("/logout", post(login::log_out))
        .route("/", get(tasks::list_tasks).post(tasks::add_task))
        .route(
            "/tasks/{id}",
            get(tasks::show_task).post(tasks::update_task),
        )
        .route("/tasks/{id}/delete", post(tasks::delete_task))
        .webmcp(webmcp)
        .layer(sessions)
        .with_state(tasks::Tasks::default());
    axum::serve(listener, webmcp_axum::finish(app)?).await
}
