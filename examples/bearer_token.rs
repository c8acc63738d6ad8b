//! Tools behind JWTs from an outside issuer. It prints a reader's and a writer's token at start.
//!
//! One layer checks the token for the routes, the manifest and the MCP endpoint. A client without a
//! token is told where to get one, and a token that may not write is told which scope it lacks.

mod listen;

use std::error::Error;
use std::sync::{Arc, Mutex};

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use jsonwebtoken::{DecodingKey, EncodingKey, Header, Validation};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use webmcp_axum::routing::get;
use webmcp_axum::{Manifest, ProtectedResource, Router, Tools, WebMcp, webmcp_tool};

const ISSUER: &str = "https://login.example";
/// This example signs its own tokens. A real app has only the issuer's public key.
const SECRET: &[u8] = b"a secret for this example, and for nothing else";

type Notes = Arc<Mutex<Vec<String>>>;

#[derive(Clone, Serialize, Deserialize)]
struct Claims {
    iss: String,
    aud: String,
    exp: u64,
    sub: String,
    /// The scopes, separated by spaces.
    scope: String,
}

struct Verifier {
    key: DecodingKey,
    validation: Validation,
}

async fn authenticate(
    State(verifier): State<Arc<Verifier>>,
    mut request: Request,
    next: Next,
) -> Response {
    let header = request.headers().get(AUTHORIZATION);
    let token = header.and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    let Verifier { key, validation } = &*verifier;
    let Ok(token) = jsonwebtoken::decode::<Claims>(token.unwrap_or_default(), key, validation)
    else {
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")]).into_response();
    };
    request.extensions_mut().insert(token.claims);
    next.run(request).await
}

/// Tells webmcp who the caller is. It then lists and runs only the tools that the scopes cover.
async fn tools_for(mut tools: Tools, Extension(claims): Extension<Claims>) -> Manifest {
    tools.set_principal(&claims.sub);
    tools.set_scopes(claims.scope.split(' '));
    Manifest::new(tools)
}

/// This token also opens the REST routes, where webmcp is not involved, so they check it too.
fn require_scope(claims: &Claims, scope: &str) -> Result<(), StatusCode> {
    let is_granted = claims.scope.split(' ').any(|granted| granted == scope);
    is_granted.then_some(()).ok_or(StatusCode::FORBIDDEN)
}

#[derive(Deserialize, JsonSchema)]
struct NewNote {
    text: String,
}

/// List the notes.
#[webmcp_tool]
async fn list_notes(
    State(notes): State<Notes>,
    Extension(claims): Extension<Claims>,
) -> Result<Json<Vec<String>>, StatusCode> {
    require_scope(&claims, "notes:read")?;
    Ok(Json(notes.lock().unwrap().clone()))
}

/// Add a note.
#[webmcp_tool]
async fn add_note(
    State(notes): State<Notes>,
    Extension(claims): Extension<Claims>,
    Json(note): Json<NewNote>,
) -> Result<StatusCode, StatusCode> {
    require_scope(&claims, "notes:write")?;
    notes
        .lock()
        .unwrap()
        .push(format!("{}: {}", claims.sub, note.text));
    Ok(StatusCode::CREATED)
}

/// Stands in for the issuer.
fn issue_token(user: &str, scope: &str, audience: &str) -> jsonwebtoken::errors::Result<String> {
    let claims = Claims {
        iss: ISSUER.to_owned(),
        aud: audience.to_owned(),
        exp: jsonwebtoken::get_current_timestamp() + 24 * 60 * 60,
        sub: user.to_owned(),
        scope: scope.to_owned(),
    };
    jsonwebtoken::encode(
        &Header::default(),
        &claims,
        &EncodingKey::from_secret(SECRET)?,
    )
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::from_std(listen::listen("/agent")?)?;
    let endpoint = format!("http://{}/mcp", listener.local_addr()?);
    println!(
        "Reader's token:  {}",
        issue_token("reader", "notes:read", &endpoint)?
    );
    println!(
        "Writer's token:  {}",
        issue_token("writer", "notes:read notes:write", &endpoint)?
    );

    let mut validation = Validation::default();
    validation.set_issuer(&[ISSUER]);
    // A token that the issuer made for another service must not work here.
    validation.set_audience(&[&endpoint, &format!("{endpoint}/")]);

    let verifier = Verifier {
        key: DecodingKey::from_secret(SECRET)?,
        validation,
    };

    let resource =
        ProtectedResource::new(endpoint, ISSUER).tool_scopes("notes:read", "notes:write");
    let webmcp = WebMcp::new()
        .page("/agent")
        .mcp("/mcp")
        .protected_resource(resource)
        .provider(tools_for);
    let app = Router::new()
        .route("/notes", get(list_notes).post(add_note))
        .webmcp(webmcp)
        .layer(from_fn_with_state(Arc::new(verifier), authenticate))
        .with_state(Notes::default());
    Ok(axum::serve(listener, webmcp_axum::finish(app)?).await?)
}
