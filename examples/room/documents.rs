//! The documents and their routes.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use webmcp_axum::{Header, NamedHeader, webmcp_tool};

use crate::auth::User;

type Edited = Result<Json<Document>, StatusCode>;

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Document {
    content: String,
    /// Identifies the content. A write must name the version that it was made from.
    version: u64,
    comments: Vec<String>,
}

/// Derives a version from the content. A counter would start again after a restart, and could then
/// give two texts the same version.
fn version_of(content: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    // JavaScript would round a larger number.
    hasher.finish() >> 16
}

#[derive(Clone)]
pub(crate) struct Documents(Arc<Mutex<HashMap<String, Document>>>);

impl Documents {
    pub(crate) fn with_demo() -> Self {
        let texts = [
            ("demo", "Plans for the launch."),
            ("other", "Another room's text."),
        ];
        let documents = texts.map(|(slug, text)| {
            (
                slug.to_owned(),
                Document {
                    content: text.to_owned(),
                    version: version_of(text),
                    comments: Vec::new(),
                },
            )
        });
        Self(Arc::new(Mutex::new(documents.into())))
    }

    pub(crate) fn get(&self, slug: &str) -> Result<Document, StatusCode> {
        self.0
            .lock()
            .unwrap()
            .get(slug)
            .cloned()
            .ok_or(StatusCode::NOT_FOUND)
    }

    /// Every write comes through here, whichever tools the caller was shown.
    fn edit(
        &self,
        user: &User,
        slug: &str,
        change: impl FnOnce(&mut Document) -> Result<(), StatusCode>,
    ) -> Edited {
        if !user.can_edit {
            return Err(StatusCode::FORBIDDEN);
        }
        let mut documents = self.0.lock().unwrap();
        let document = documents.get_mut(slug).ok_or(StatusCode::NOT_FOUND)?;
        change(document)?;
        Ok(Json(document.clone()))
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
    agent: Option<Header<AgentName>>,
    Json(Text { text }): Json<Text>,
) -> Edited {
    let signature = agent.map_or_else(String::new, |Header(AgentName(agent))| {
        format!("{agent} for ")
    });
    documents.edit(&user, &slug, |document| {
        document
            .comments
            .push(format!("{signature}{}: {text}", user.name));
        Ok(())
    })
}

#[derive(Deserialize)]
pub(crate) struct Revision {
    text: String,
    /// The version that the text was made from.
    version: u64,
}

/// No tool: agents edit through the page, so that the user sees it happen.
pub(crate) async fn save_content(
    user: User,
    State(documents): State<Documents>,
    Path(slug): Path<String>,
    Json(Revision { text, version }): Json<Revision>,
) -> Edited {
    documents.edit(&user, &slug, |document| {
        // A save that is repeated, because its response was lost, is no conflict.
        if version != document.version && text != document.content {
            return Err(StatusCode::CONFLICT);
        }
        document.version = version_of(&text);
        document.content = text;
        Ok(())
    })
}
