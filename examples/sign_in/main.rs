//! A notes app with a cookie session, which agents sign in to with OAuth.
//!
//! ```sh
//! claude mcp add --transport http notes http://127.0.0.1:3000/mcp
//! claude mcp login notes
//! ```
//!
//! | Variable | Meaning |
//! |---|---|
//! | `DATABASE` | the SQLite file for the grants; by default one in `target` |
//! | `PINNED_CLIENTS` | files with client metadata documents, separated as in `PATH`, for a machine with no internet |

mod attachment;
#[path = "../listen.rs"]
mod listen;
mod login;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::{env, fs, io};

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{Html, Redirect};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tower_sessions::cookie::SameSite;
use tower_sessions::{MemoryStore, SessionManagerLayer};
use webmcp_axum::routing::{get, post};
use webmcp_axum::sign_in::{Account, SignIn, SqliteStore, UserCredentials};
use webmcp_axum::{Credentials, Router, WebMcp, webmcp_tool};

use self::login::User;

/// Each user's notes, by the user's name.
type Notes = Arc<Mutex<HashMap<String, Vec<Note>>>>;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Note {
    text: String,
}

/// List the user's notes.
#[webmcp_tool]
async fn list_notes(user: User, State(notes): State<Notes>) -> Json<Vec<Note>> {
    Json(
        notes
            .lock()
            .unwrap()
            .get(&user.name)
            .cloned()
            .unwrap_or_default(),
    )
}

/// Add a note.
#[webmcp_tool(destructive = false)]
async fn add_note(user: User, State(notes): State<Notes>, Json(note): Json<Note>) -> Json<Note> {
    notes
        .lock()
        .unwrap()
        .entry(user.name)
        .or_default()
        .push(note.clone());
    Json(note)
}

/// Delete all of the user's notes.
#[webmcp_tool(confirm = "Delete all of your notes?")]
async fn clear_notes(user: User, State(notes): State<Notes>) -> String {
    let deleted = notes.lock().unwrap().remove(&user.name).unwrap_or_default();
    format!("Deleted {} notes.", deleted.len())
}

async fn show_home(user: Result<User, StatusCode>) -> Result<Html<&'static str>, Redirect> {
    user.map(|_| Html(include_str!("home.html")))
        .map_err(|_| Redirect::to("/login"))
}

#[tokio::main]
async fn main() -> io::Result<()> {
    let store = SqliteStore::open(match env::var_os("DATABASE") {
        Some(path) => path.into(),
        None => env::current_exe()?.with_file_name("sign_in.sqlite"),
    })
    .await?;
    let listener = TcpListener::from_std(listen::listen("/")?)?;

    let mut sign_in = SignIn::new(format!("http://{}", listener.local_addr()?), store)
        .login_page("/login")
        .user(async |user: User| Account::new(user.name))
        .act_as(async |grant| UserCredentials::new().extension(User { name: grant.user }));
    for path in env::var_os("PINNED_CLIENTS")
        .iter()
        .flat_map(env::split_paths)
    {
        sign_in = sign_in.pin_client(fs::read_to_string(path)?);
    }
    let webmcp = WebMcp::new()
        .mcp("/mcp")
        .page("/agent")
        // The console calls the tools with the session cookie.
        .credentials(Credentials::SameOrigin)
        .server_info("Notes", "1.0.0")
        .require::<User>()
        .sign_in(sign_in);

    // With `Lax`, the session is also known when an agent sends the user here from another site,
    // but another site cannot post with it.
    // `Secure` is off only because this example is served over plain HTTP.
    let sessions = SessionManagerLayer::new(MemoryStore::default())
        .with_same_site(SameSite::Lax)
        .with_secure(false);
    let app = Router::new()
        .route("/", get(show_home))
        .route(
            "/style.css",
            get(([("content-type", "text/css")], include_str!("style.css"))),
        )
        .route("/logout", post(login::log_out))
        .route("/login", get(login::show_form).post(login::log_in))
        .route(
            "/api/notes",
            get(list_notes).post(add_note).delete(clear_notes),
        )
        .merge(attachment::routes())
        .webmcp(webmcp)
        .layer(sessions)
        .with_state(Notes::default());
    axum::serve(listener, webmcp_axum::finish(app)?).await
}
