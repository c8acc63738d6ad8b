//! The app's own login.

use axum::Form;
use axum::extract::{FromRequestParts, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{Html, Redirect};
use serde::{Deserialize, Serialize};
use tower_sessions::Session;
use webmcp_axum::sign_in::checked_next;

const BROKEN: StatusCode = StatusCode::INTERNAL_SERVER_ERROR;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct User {
    pub(crate) name: String,
}

/// `User` implements `Deserialize`, so webmcp must be told that agents do not supply it.
impl webmcp_axum::ToolInput for User {
    type Reads = ();
}

impl<S: Send + Sync> FromRequestParts<S> for User {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, StatusCode> {
        // An agent's request has the extension that `act_as` has set. No client can forge one.
        if let Some(user) = parts.extensions.get::<Self>() {
            return Ok(user.clone());
        }
        let session = Session::from_request_parts(parts, state)
            .await
            .map_err(|_| BROKEN)?;
        let user = session.get("user").await.map_err(|_| BROKEN)?;
        user.ok_or(StatusCode::UNAUTHORIZED)
    }
}

#[derive(Deserialize)]
pub(crate) struct ReturnTo {
    next: Option<String>,
}

/// The form has no `action`, so the browser posts it to this same address, with its query.
pub(crate) async fn show_form() -> Html<&'static str> {
    Html(include_str!("login.html"))
}

pub(crate) async fn log_in(
    session: Session,
    Query(ReturnTo { next }): Query<ReturnTo>,
    Form(user): Form<User>,
) -> Result<Redirect, StatusCode> {
    if user.name.trim().is_empty() {
        return Err(StatusCode::UNPROCESSABLE_ENTITY);
    }
    session.cycle_id().await.map_err(|_| BROKEN)?;
    session.insert("user", user).await.map_err(|_| BROKEN)?;
    // Without this check, a link to the login page could send the user on to any site.
    let next = next.as_deref().and_then(|next| checked_next("/mcp", next));
    Ok(Redirect::to(next.unwrap_or("/")))
}

/// Ends the browser's session. The user's agents stay connected until they are revoked.
pub(crate) async fn log_out(session: Session) -> Result<Redirect, StatusCode> {
    session.flush().await.map_err(|_| BROKEN)?;
    Ok(Redirect::to("/login"))
}
