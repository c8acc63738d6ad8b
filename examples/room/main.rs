//! A shared document with a login, whose own page offers tools to the browser's agent.
//!
//! Log in as `editor` or as `reader`. The provider picks each visitor's tools, and each route
//! checks the visitor's rights again: hiding a tool in the browser is not authorization.

mod auth;
mod documents;
#[path = "../listen.rs"]
mod listen;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::middleware::from_fn;
use axum::response::Html;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::net::TcpListener;
use tower_sessions::{MemoryStore, SessionManagerLayer};
use webmcp_axum::routing::{get, post};
use webmcp_axum::{Credentials, Manifest, Router, Tool, Tools, WebMcp};

use self::auth::User;
use self::documents::{Documents, add_comment, read_document, save_content};

const SCRIPT: [(&str, &str); 1] = [("content-type", "text/javascript")];
/// The WebMCP polyfill needs this in Firefox.
const OWN_AGENT_CLUSTER: [(&str, &str); 1] = [("origin-agent-cluster", "?1")];

const GUIDE: &str = "Start with read_document. replace_content swaps the whole text, so keep what should stay, \
    and give it the version that you have read. Sign each comment with your own name.";

#[derive(Deserialize)]
struct Page {
    slug: Option<String>,
    mode: Option<String>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "the page's handler reads it")]
struct Replacement {
    /// The document's new text, in full.
    content: String,
    /// The `version` from `read_document` that the new text was made from.
    version: u64,
}

/// Runs for every manifest request and every MCP request.
async fn page_tools(
    mut tools: Tools,
    user: User,
    State(documents): State<Documents>,
    Query(page): Query<Page>,
) -> Result<Manifest, StatusCode> {
    let slug = page.slug.as_deref().unwrap_or("demo");
    documents.get(slug)?;
    tools
        .bind_path("slug", slug)
        .map_err(|_| StatusCode::BAD_REQUEST)?;
    let can_edit = user.can_edit && page.mode.as_deref() == Some("edit");
    tools.retain(|tool| can_edit || tool.hints().read_only);
    Ok(Manifest::new(tools).context(json!({ "slug": slug, "canEdit": can_edit })))
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let webmcp = WebMcp::new()
        .page("/agent")
        .mcp("/mcp")
        .credentials(Credentials::SameOrigin)
        .tool(
            Tool::text("room_guide", GUIDE)
                .description("Explains how to work in this room. Read it first."),
        )
        .tool(
            Tool::client("replace_content", "replace_content")
                .description("Replace the text in the open editor, and save it.")
                .input::<Replacement>()
                .destructive(true),
        )
        .provider(page_tools);
    let app = Router::new()
        .route(
            "/api/documents/{slug}",
            get(read_document).put(save_content),
        )
        .route("/api/documents/{slug}/comments", post(add_comment))
        .route(
            "/api/session",
            get(auth::current).post(auth::log_in).delete(auth::log_out),
        )
        .route(
            "/room",
            get((OWN_AGENT_CLUSTER, Html(include_str!("room.html")))),
        )
        .route("/room.js", get((SCRIPT, include_str!("room.js"))))
        .route("/api.js", get((SCRIPT, include_str!("api.js"))))
        .route("/editor.js", get((SCRIPT, include_str!("editor.js"))))
        .webmcp(webmcp)
        .layer(from_fn(auth::refuse_forgeries))
        // Only because this example is served over plain HTTP.
        .layer(SessionManagerLayer::new(MemoryStore::default()).with_secure(false))
        .with_state(Documents::with_demo());
    let app = webmcp_axum::finish(app)?;
    axum::serve(
        TcpListener::from_std(listen::listen("/room?slug=demo&mode=edit")?)?,
        app,
    )
    .await
}
