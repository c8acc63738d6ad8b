//! A small issue tracker, whose five tools are written once for webmcp and once for rmcp, each as
//! its own manual shows. The benchmark compares the sizes of their tool lists and results.

use std::io;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query};
use rmcp::handler::server::wrapper::{self, Parameters};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ServerHandler, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use webmcp_axum::routing::get;
use webmcp_axum::{Router, WebMcp, webmcp_tool};

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Open,
    InProgress,
    Closed,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Draft {
    /// A summary in one line.
    title: String,
    /// The details, in Markdown.
    text: Option<String>,
    status: Status,
    labels: Vec<String>,
    /// The login of the person who works on the issue.
    assignee: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Issue {
    id: u64,
    #[serde(flatten)]
    draft: Draft,
}

#[derive(Serialize, JsonSchema)]
struct Page {
    issues: Vec<Issue>,
    next_page: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Filter {
    status: Option<Status>,
    /// Only issues with this label.
    label: Option<String>,
    /// The first page is 0.
    page: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct IssueId {
    id: u64,
}

fn issue(id: u64) -> Issue {
    let draft = Draft {
        title: format!("The export of report {id} times out"),
        text: Some("The request ends after 30 seconds if the report has many rows.".to_owned()),
        status: Status::Open,
        labels: vec!["bug".to_owned()],
        assignee: None,
    };
    Issue { id, draft }
}

fn page(filter: &Filter) -> Page {
    let mut issues: Vec<_> = (1..=20).map(issue).collect();
    for Issue { draft, .. } in &mut issues {
        draft.status = filter.status.unwrap_or(draft.status);
        draft.labels.extend(filter.label.clone());
    }
    let next_page = filter.page.unwrap_or_default().saturating_add(1);
    Page { issues, next_page }
}

/// List issues, 20 to a page.
#[webmcp_tool]
async fn list_issues(Query(filter): Query<Filter>) -> Json<Page> {
    Json(page(&filter))
}

/// Show one issue.
#[webmcp_tool]
async fn show_issue(Path(id): Path<u64>) -> Json<Issue> {
    Json(issue(id))
}

/// Create an issue.
#[webmcp_tool]
async fn create_issue(Json(draft): Json<Draft>) -> Json<Issue> {
    Json(Issue { id: 21, draft })
}

/// Replace all fields of an issue.
#[webmcp_tool]
async fn replace_issue(Path(id): Path<u64>, Json(draft): Json<Draft>) -> Json<Issue> {
    Json(Issue { id, draft })
}

/// Delete an issue.
#[webmcp_tool]
async fn delete_issue(Path(id): Path<u64>) -> String {
    format!("Deleted issue {id}.")
}

#[derive(Clone)]
struct Tracker;

#[tool_router]
impl Tracker {
    /// List issues, 20 to a page.
    #[tool]
    async fn list_issues(Parameters(filter): Parameters<Filter>) -> wrapper::Json<Page> {
        wrapper::Json(page(&filter))
    }

    /// Show one issue.
    #[tool]
    async fn show_issue(Parameters(IssueId { id }): Parameters<IssueId>) -> wrapper::Json<Issue> {
        wrapper::Json(issue(id))
    }

    /// Create an issue.
    #[tool]
    async fn create_issue(Parameters(draft): Parameters<Draft>) -> wrapper::Json<Issue> {
        wrapper::Json(Issue { id: 21, draft })
    }

    /// Replace all fields of an issue.
    #[tool]
    async fn replace_issue(Parameters(issue): Parameters<Issue>) -> wrapper::Json<Issue> {
        wrapper::Json(issue)
    }

    /// Delete an issue.
    #[tool]
    async fn delete_issue(Parameters(IssueId { id }): Parameters<IssueId>) -> String {
        format!("Deleted issue {id}.")
    }
}

#[tool_handler]
impl ServerHandler for Tracker {}

/// Serves webmcp's endpoint at `/webmcp`, and rmcp's at `/rmcp`.
#[tokio::main(flavor = "current_thread")]
async fn main() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let sessions = Arc::new(NeverSessionManager::default());
    let rmcp = StreamableHttpService::new(|| Ok(Tracker), sessions, config);
    let app = Router::new()
        .route("/issues", get(list_issues).post(create_issue))
        .route(
            "/issues/{id}",
            get(show_issue).put(replace_issue).delete(delete_issue),
        )
        .route_service("/rmcp", rmcp)
        .webmcp(WebMcp::new().mcp("/webmcp"));
    axum::serve(listener, webmcp_axum::finish(app)?).await
}
