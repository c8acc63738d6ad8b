//! The public error types, and helpers for writing error messages.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// All the errors that prevent an app's tools from being served, reported together.
///
/// `Debug` prints the same text as `Display`, so the error is readable when `main` returns it.
///
/// ```
/// use webmcp_axum::{Router, WebMcp};
///
/// let error = webmcp_axum::finish(Router::new().webmcp(WebMcp::new())).unwrap_err();
/// assert!(error.to_string().contains("`WebMcp` serves nothing"));
/// ```
#[derive(Clone)]
pub struct SetupError {
    errors: Vec<Problem>,
}

impl SetupError {
    pub(crate) fn new(errors: Vec<Problem>) -> Self {
        Self { errors }
    }

    #[doc(hidden)]
    pub fn of_app(message: &str) -> Self {
        Self::new(vec![Problem::of_app(message)])
    }

    /// Creates an error from pairs of a tool name and a message.
    #[doc(hidden)]
    pub fn of_tools(errors: Vec<(&str, String)>) -> Self {
        Self::new(
            errors
                .into_iter()
                .map(|(tool, message)| Problem::of_tool(tool, message))
                .collect(),
        )
    }

    /// Returns the individual errors. There is always at least one.
    pub fn problems(&self) -> &[Problem] {
        &self.errors
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("webmcp cannot serve these tools:")?;
        self.errors
            .iter()
            .try_for_each(|error| write!(f, "\n  - {error}"))
    }
}

impl fmt::Debug for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SetupError {}

impl From<SetupError> for std::io::Error {
    fn from(error: SetupError) -> Self {
        Self::new(std::io::ErrorKind::InvalidInput, error)
    }
}

/// An error or a warning about an app's tools, with its cause and its fix.
///
/// ```
/// use webmcp_axum::{Router, Tool, WebMcp};
///
/// let webmcp = WebMcp::new().mcp("/mcp").tool(Tool::request("lost", "GET /nowhere"));
/// let error = webmcp_axum::finish(Router::new().webmcp(webmcp)).unwrap_err();
/// let error = &error.problems()[0];
/// assert_eq!(error.tool(), Some("lost"));
/// assert!(error.message().starts_with("the app has no route `GET /nowhere`"));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Problem {
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    message: String,
}

impl Problem {
    pub(crate) fn of_app(message: impl Into<String>) -> Self {
        Self {
            tool: None,
            message: message.into(),
        }
    }

    pub(crate) fn of_tool(tool: &str, message: impl Into<String>) -> Self {
        Self {
            tool: Some(tool.to_owned()),
            message: message.into(),
        }
    }

    /// Logs this warning once per process, even though Actix builds an app for every worker.
    ///
    /// If no `tracing` subscriber would receive the warning, it is printed to standard error,
    /// because a missing tool must not go unnoticed.
    pub(crate) fn warn_once(&self) {
        static LOGGED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        if !LOGGED
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(self.to_string())
        {
            return;
        }
        if tracing::event_enabled!(target: "webmcp", tracing::Level::WARN) {
            tracing::warn!(target: "webmcp", "{self}");
        } else {
            eprintln!("webmcp: warning: {self}");
        }
    }

    /// Returns the name of the affected tool, or `None` if the problem concerns the whole app.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref()
    }

    /// Returns a message that says what is wrong and how to fix it.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(tool) = &self.tool {
            write!(f, "tool `{tool}`: ")?;
        }
        f.write_str(&self.message)
    }
}

/// The error returned by [`bind`](crate::ToolSet::bind) and
/// [`bind_path`](crate::ToolSet::bind_path).
///
/// ```
/// use axum::http::StatusCode;
/// use webmcp_axum::{BindError, ToolSet};
///
/// fn bind(tools: &mut ToolSet, org: &str) -> Result<(), StatusCode> {
///     tools.bind_path("org", org).map_err(|error| match error {
///         BindError::InvalidValue { .. } => StatusCode::BAD_REQUEST,
///         _ => StatusCode::INTERNAL_SERVER_ERROR,
///     })
/// }
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum BindError {
    /// No tool in the set has the parameter. This is a mistake in the provider.
    #[non_exhaustive]
    UnknownParameter {
        /// The name that the provider tried to bind.
        parameter: String,
    },
    /// The value is not valid in a path or a header. Such a value usually comes from the caller.
    #[non_exhaustive]
    InvalidValue {
        /// The parameter that the value was meant for.
        parameter: String,
        /// What is wrong with the value.
        cause: String,
    },
}

impl fmt::Display for BindError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownParameter { parameter } => {
                write!(
                    f,
                    "no tool in the set has a parameter `{parameter}` to bind"
                )
            }
            Self::InvalidValue { parameter, cause } => write!(f, "`{parameter}` {cause}"),
        }
    }
}

impl std::error::Error for BindError {}

/// Joins names for a message: `` `a`, `b` ``.
pub(crate) fn quoted<T: fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.is_empty() {
        "none".to_owned()
    } else {
        names.join(", ")
    }
}

/// Returns a type's name without module paths, which change when a dependency moves its code.
pub(crate) fn short_type(name: &str) -> String {
    let pieces = name
        .split_inclusive(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | ':' | '{' | '}')));
    pieces
        .map(|piece| piece.rsplit_once("::").map_or(piece, |(_, last)| last))
        .collect()
}

/// Truncates text to about `bytes` bytes, and appends `[cut]` if anything was removed.
pub(crate) fn start_of(text: &str, bytes: usize) -> String {
    match text.char_indices().find(|(at, _)| *at >= bytes) {
        Some((end, _)) => format!("{} [cut]", &text[..end]),
        None => text.to_owned(),
    }
}

/// Replaces the characters that would let an agent's text start a new line or reverse the direction
/// of the text around it.
pub(crate) fn on_one_line(text: &str) -> String {
    let is_special = |mark: char| {
        mark.is_control() || matches!(mark, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(is_special, " ")
}

/// Shortens a caller's input so that an error message can quote it.
pub(crate) fn excerpt(text: &str) -> String {
    start_of(text, 64)
}

/// Logs an error that the app's operator must see. Like a warning, it goes to standard error if no
/// `tracing` subscriber would receive it.
pub(crate) fn log_error(message: &str) {
    if tracing::event_enabled!(target: "webmcp", tracing::Level::ERROR) {
        tracing::error!(target: "webmcp", "{message}");
    } else {
        eprintln!("webmcp: error: {message}");
    }
}
