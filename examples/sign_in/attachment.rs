//! One file for each user. A signed-in agent uploads and downloads it by link, although these handlers know nothing of links.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_DISPOSITION;
use axum::response::IntoResponse;
use webmcp_axum::routing::get;
use webmcp_axum::{Router, webmcp_tool};

use crate::login::User;

type Attachments = Arc<Mutex<HashMap<String, Bytes>>>;

pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let methods = get(get_attachment)
        .put(set_attachment)
        .layer(DefaultBodyLimit::max(20 << 20));
    Router::new()
        .route("/api/attachment", methods)
        .with_state(Attachments::default())
}

/// Replace the user's attachment with a file of up to 20 MiB.
#[webmcp_tool]
async fn set_attachment(user: User, State(files): State<Attachments>, file: Bytes) -> String {
    let size = file.len();
    files.lock().unwrap().insert(user.name, file);
    format!("Stored {size} bytes.")
}

/// Download the user's attachment.
#[webmcp_tool(embed_file)]
async fn get_attachment(
    user: User,
    State(files): State<Attachments>,
) -> Result<impl IntoResponse, StatusCode> {
    let file = files
        .lock()
        .unwrap()
        .get(&user.name)
        .cloned()
        .ok_or(StatusCode::NOT_FOUND)?;
    Ok((
        [(CONTENT_DISPOSITION, "attachment; filename=\"attachment\"")],
        file,
    ))
}
