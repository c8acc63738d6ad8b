//! A cookie session, and the CSRF protection that cookies call for.

use axum::Json;
use axum::extract::{FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use tower_sessions::Session;
use tower_sessions::session::Id;
use webmcp_axum::{Pass, ToolInput};

const BROKEN: StatusCode = StatusCode::INTERNAL_SERVER_ERROR;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct User {
    pub(crate) name: String,
    pub(crate) can_edit: bool,
    csrf_token: String,
}

/// `User` implements `Deserialize`, so webmcp must be told that agents do not supply it.
impl ToolInput for User {
    type Reads = ();
}

impl<S: Send + Sync> FromRequestParts<S> for User {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, StatusCode> {
        let session = Session::from_request_parts(parts, state)
            .await
            .map_err(|_| BROKEN)?;
        session
            .get("user")
            .await
            .map_err(|_| BROKEN)?
            .ok_or(StatusCode::UNAUTHORIZED)
    }
}

#[derive(Deserialize)]
pub(crate) struct Login {
    name: String,
}

/// A real app checks a password here.
pub(crate) async fn log_in(
    session: Session,
    Json(Login { name }): Json<Login>,
) -> Result<Json<User>, StatusCode> {
    // A fresh session id is 128 random bits, which is all that a token needs to be.
    let user = User {
        can_edit: name == "editor",
        name,
        csrf_token: Id::default().to_string(),
    };
    session.cycle_id().await.map_err(|_| BROKEN)?;
    session.insert("user", &user).await.map_err(|_| BROKEN)?;
    Ok(Json(user))
}

pub(crate) async fn log_out(session: Session) -> Result<StatusCode, StatusCode> {
    session
        .flush()
        .await
        .map(|()| StatusCode::NO_CONTENT)
        .map_err(|_| BROKEN)
}

pub(crate) async fn current(user: User) -> Json<User> {
    Json(user)
}

/// A write in a session must carry that session's token, which another site cannot read. The page
/// passes it through `requestHeaders`.
pub(crate) async fn refuse_forgeries(
    user: Result<User, StatusCode>,
    request: Request,
    next: Next,
) -> Result<Response, (StatusCode, &'static str)> {
    // The gate changes nothing. A call's second pass is checked like any other request.
    let only_reads = request.method().is_safe() || request.extensions().get() == Some(&Pass::Gate);
    let token = request.headers().get("x-csrf-token");
    if !only_reads && user.is_ok_and(|user| token.is_none_or(|token| *token != user.csrf_token)) {
        return Err((
            StatusCode::FORBIDDEN,
            "the X-CSRF-Token header is missing or wrong",
        ));
    }
    Ok(next.run(request).await)
}
