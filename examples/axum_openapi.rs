//! An app that is documented with utoipa gets its tools from that document. No handler changes.

mod listen;

use std::sync::{Arc, Mutex};

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use webmcp_axum::{OpenApi, Router, WebMcp};

type Todos = Arc<Mutex<Vec<Todo>>>;

#[derive(Clone, Serialize, Deserialize, ToSchema)]
struct Todo {
    #[serde(default)]
    #[schema(read_only)]
    id: usize,
    /// What is to be done.
    title: String,
    #[serde(default)]
    done: bool,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// List only those that are done, or only those that are not.
    done: Option<bool>,
}

/// List the todos.
#[utoipa::path(get, path = "/todos", tag = "todos", params(Filter), responses((status = OK, body = [Todo])))]
async fn list_todos(State(todos): State<Todos>, Query(filter): Query<Filter>) -> Json<Vec<Todo>> {
    Json(
        todos
            .lock()
            .unwrap()
            .iter()
            .filter(|todo| filter.done.is_none_or(|done| todo.done == done))
            .cloned()
            .collect(),
    )
}

/// Add a todo.
#[utoipa::path(post, path = "/todos", tag = "todos", request_body = Todo, responses((status = OK, body = Todo)))]
async fn create_todo(State(todos): State<Todos>, Json(mut todo): Json<Todo>) -> Json<Todo> {
    let mut todos = todos.lock().unwrap();
    todo.id = todos.len();
    todos.push(todo.clone());
    Json(todo)
}

/// Mark a todo as done.
#[utoipa::path(post, path = "/todos/{id}/done", tag = "todos", params(("id" = usize, Path)), responses((status = OK, body = Todo)))]
async fn finish_todo(
    State(todos): State<Todos>,
    Path(id): Path<usize>,
) -> Result<Json<Todo>, StatusCode> {
    let mut todos = todos.lock().unwrap();
    let todo = todos.get_mut(id).ok_or(StatusCode::NOT_FOUND)?;
    todo.done = true;
    Ok(Json(todo.clone()))
}

/// Forget everything. Its tag is not selected, so it is no tool.
#[utoipa::path(delete, path = "/todos", tag = "admin", responses((status = OK)))]
async fn reset(State(todos): State<Todos>) {
    todos.lock().unwrap().clear();
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let (routes, document) = OpenApiRouter::new()
        .routes(routes!(list_todos, create_todo, reset))
        .routes(routes!(finish_todo))
        .split_for_parts();
    let tools = OpenApi::new(&document)
        .tag("todos")
        .operation_with("finish_todo", |tool| tool.idempotent(true));
    let app = Router::from(routes)
        .webmcp(WebMcp::new().page("/agent").mcp("/mcp").openapi(tools))
        .with_state(Todos::default());
    let app = webmcp_axum::finish(app)?;
    axum::serve(TcpListener::from_std(listen::listen("/agent")?)?, app).await
}
