//! Tools behind the app's own bearer tokens. Try `reader-token` and `writer-token`.
//!
//! One layer covers the routes, the manifest and the MCP endpoint. A client without a token is told
//! where to get one; a token that may not write is told which scope it lacks.

mod listen;

use std::sync::{Arc, Mutex};

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::net::TcpListener;
use webmcp_axum::routing::get;
use webmcp_axum::{ProtectedResource, Router, WebMcp, webmcp_tool};

type Notes = Arc<Mutex<Vec<String>>>;

#[derive(Clone)]
struct Caller {
    name: &'static str,
    may_write: bool,
}

/// A real app checks a signature or asks the issuer here, and checks that the token's audience is
/// this server.
fn verify(token: &str) -> Option<Caller> {
    match token {
        "reader-token" => Some(Caller {
            name: "reader",
            may_write: false,
        }),
        "writer-token" => Some(Caller {
            name: "writer",
            may_write: true,
        }),
        _ => None,
    }
}

async fn authenticate(mut request: Request, next: Next) -> Response {
    let token = request
        .headers()
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    let Some(caller) = token.and_then(verify) else {
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")]).into_response();
    };
    request.extensions_mut().insert(caller);
    next.run(request).await
}

#[derive(Deserialize, JsonSchema)]
struct NewNote {
    text: String,
}

/// List the notes.
#[webmcp_tool]
async fn list_notes(State(notes): State<Notes>) -> Json<Vec<String>> {
    Json(notes.lock().unwrap().clone())
}

/// Add a note.
#[webmcp_tool]
async fn add_note(
    State(notes): State<Notes>,
    Extension(caller): Extension<Caller>,
    Json(note): Json<NewNote>,
) -> Response {
    if !caller.may_write {
        let challenge = r#"Bearer error="insufficient_scope", scope="notes:write""#;
        return (StatusCode::FORBIDDEN, [(WWW_AUTHENTICATE, challenge)]).into_response();
    }
    notes
        .lock()
        .unwrap()
        .push(format!("{}: {}", caller.name, note.text));
    StatusCode::CREATED.into_response()
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let listener = TcpListener::from_std(listen::listen("/agent")?)?;
    let resource = ProtectedResource::new(
        format!("http://{}/mcp", listener.local_addr()?),
        "https://login.example",
    )
    .scopes(["notes:read", "notes:write"]);
    let app = Router::new()
        .route("/notes", get(list_notes).post(add_note))
        .webmcp(
            WebMcp::new()
                .page("/agent")
                .mcp("/mcp")
                .protected_resource(resource),
        )
        .layer(from_fn(authenticate))
        .with_state(Notes::default());
    axum::serve(listener, webmcp_axum::finish(app)?).await
}
