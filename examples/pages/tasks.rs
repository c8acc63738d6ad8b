//! The pages and their forms. Only the attributes are for agents.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use axum::Form;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::{DOCTYPE, Markup, html};
use schemars::JsonSchema;
use serde::Deserialize;
use webmcp_axum::webmcp_tool;

use crate::login::User;

/// Each user's tasks, by the user's name and the task's id.
pub(crate) type Tasks = Arc<Mutex<HashMap<String, BTreeMap<u32, Task>>>>;

static NEXT_ID: AtomicU32 = AtomicU32::new(1);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Task {
    title: String,
    #[serde(default)]
    notes: String,
    #[serde(default)]
    done: bool,
}

fn page(title: &str, content: &Markup) -> Html<String> {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="stylesheet" href="/style.css";
            }
            body {
                nav {
                    a href="/" { "All tasks" }
                    a href="/mcp/oauth/agents" { "Agents" }
                    form method="post" action="/logout" { button { "Log out" } }
                }
                h1 { (title) }
                (content)
            }
        }
    };
    Html(document.into_string())
}

/// List the user's tasks.
#[webmcp_tool(html_as_text)]
pub(crate) async fn list_tasks(user: User, State(tasks): State<Tasks>) -> Html<String> {
    let mut tasks = tasks.lock().unwrap();
    let content = html! {
        table {
            @for (id, task) in tasks.entry(user.name).or_default().iter() {
                tr {
                    td { a href={ "/tasks/" (id) } { (task.title) } }
                    td { @if task.done { "Done" } @else { "Open" } }
                }
            }
        }
        form.row method="post" {
            input name="title" aria-label="New task" placeholder="New task" required;
            button { "Add" }
        }
    };
    page("Tasks", &content)
}

/// Add a task.
#[webmcp_tool(redirect_is_success, destructive = false)]
pub(crate) async fn add_task(
    user: User,
    State(tasks): State<Tasks>,
    Form(task): Form<Task>,
) -> Redirect {
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    tasks
        .lock()
        .unwrap()
        .entry(user.name)
        .or_default()
        .insert(id, task);
    Redirect::to("/")
}

fn edit_form(id: u32, task: &Task, error: Option<&str>) -> Html<String> {
    let content = html! {
        @if let Some(error) = error { p.error { (error) } }
        form method="post" {
            label { "Title" input name="title" value=(task.title); }
            label { "Notes" textarea name="notes" rows="3" { (task.notes) } }
            label.row { input type="checkbox" name="done" value="true" checked[task.done]; "Done" }
            div.row {
                button { "Save" }
                button formaction={ "/tasks/" (id) "/delete" } onclick="return confirm('Delete this task?')" { "Delete" }
            }
        }
    };
    page("Edit a task", &content)
}

/// Show a task, in its edit form.
#[webmcp_tool(html_as_text)]
pub(crate) async fn show_task(
    user: User,
    State(tasks): State<Tasks>,
    Path(id): Path<u32>,
) -> Result<Html<String>, StatusCode> {
    let mut tasks = tasks.lock().unwrap();
    let task = tasks
        .entry(user.name)
        .or_default()
        .get(&id)
        .ok_or(StatusCode::NOT_FOUND)?;
    Ok(edit_form(id, task, None))
}

/// Replace all of a task's fields.
#[webmcp_tool(redirect_is_success, destructive = false)]
pub(crate) async fn update_task(
    user: User,
    State(tasks): State<Tasks>,
    Path(id): Path<u32>,
    Form(task): Form<Task>,
) -> Response {
    if task.title.trim().is_empty() {
        return edit_form(id, &task, Some("A task needs a title.")).into_response();
    }
    let mut tasks = tasks.lock().unwrap();
    let Some(stored) = tasks.entry(user.name).or_default().get_mut(&id) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    *stored = task;
    Redirect::to("/").into_response()
}

/// Delete a task.
#[webmcp_tool(redirect_is_success)]
pub(crate) async fn delete_task(
    user: User,
    State(tasks): State<Tasks>,
    Path(id): Path<u32>,
) -> Redirect {
    tasks
        .lock()
        .unwrap()
        .entry(user.name)
        .or_default()
        .remove(&id);
    Redirect::to("/")
}
