//! The documents and their routes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use webmcp_axum::{Header, NamedHeader, webmcp_tool};

use crate::auth::User;

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Document {
    content: String,
    comments: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Documents(Arc<Mutex<HashMap<String, Document>>>);

impl Documents {
    pub(crate) fn with_demo() -> Self {
        let texts = [("demo", "Plans for the launch."), ("other", "Another room's text.")];
        let documents =
            texts.map(|(slug, text)| (slug.to_owned(), Document { content: text.to_owned(), comments: Vec::new() }));
        Self(Arc::new(Mutex::new(documents.into())))
    }

    pub(crate) fn get(&self, slug: &str) -> Result<Document, StatusCode> {
        self.0.lock().unwrap().get(slug).cloned().ok_or(StatusCode::NOT_FOUND)
    }

    /// Every write comes through here, whichever tools the caller was shown.
    fn edit(&self, user: &User, slug: &str, change: impl FnOnce(&mut Document)) -> Result<Json<Document>, StatusCode> {
        if !user.can_edit {
            return Err(StatusCode::FORBIDDEN);
        }
        change(self.0.lock().unwrap().get_mut(slug).ok_or(StatusCode::NOT_FOUND)?);
        self.get(slug).map(Json)
    }
}

/// The name that the agent signs with.
#[derive(NamedHeader)]
#[header("X-Agent-Name")]
pub(crate) struct AgentName(String);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Text {
    text: String,
}

/// Read the open document and its comments.
#[webmcp_tool]
pub(crate) async fn read_document(
    _: User,
    State(documents): State<Documents>,
    Path(slug): Path<String>,
) -> Result<Json<Document>, StatusCode> {
    documents.get(&slug).map(Json)
}

/// Comment on the open document.
#[webmcp_tool(headers = { agent_name: AgentName })]
pub(crate) async fn add_comment(
    user: User,
    State(documents): State<Documents>,
    Path(slug): Path<String>,
    Header(AgentName(agent)): Header<AgentName>,
    Json(Text { text }): Json<Text>,
) -> Result<Json<Document>, StatusCode> {
    documents.edit(&user, &slug, |document| document.comments.push(format!("{agent} for {}: {text}", user.name)))
}

/// No tool: agents edit through the page, so that the user sees it happen.
pub(crate) async fn save_content(
    user: User,
    State(documents): State<Documents>,
    Path(slug): Path<String>,
    Json(Text { text }): Json<Text>,
) -> Result<Json<Document>, StatusCode> {
    documents.edit(&user, &slug, |document| document.content = text)
}
