use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// Everything that stops an app's tools from being served, found in one go.
///
/// `Debug` prints the same text as `Display`, so returning this from `main` reads well.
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

    /// Takes the name of each tool with what is wrong with it.
    #[doc(hidden)]
    pub fn of_tools(errors: Vec<(&str, String)>) -> Self {
        Self::new(
            errors
                .into_iter()
                .map(|(tool, message)| Problem::of_tool(tool, message))
                .collect(),
        )
    }

    /// The errors, of which there is at least one.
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

/// One error or doubt about an app's tools: its cause and its fix.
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

    /// Logs this once, although Actix starts an app for every worker. With no subscriber, or one that
    /// filters it out, it goes to standard error, because a missing tool must not pass in silence.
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

    /// The name of the tool concerned, unless this is about the app as a whole.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref()
    }

    /// What is wrong and what to do about it.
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

/// Why [`bind`](crate::ToolSet::bind) or [`bind_path`](crate::ToolSet::bind_path) bound nothing.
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
        /// The name that was asked for.
        parameter: String,
    },
    /// The value cannot stand in a path or a header. It usually comes from the caller.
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

/// A type's name without module paths, which change when a dependency moves its code.
pub(crate) fn short_type(name: &str) -> String {
    let pieces = name
        .split_inclusive(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | ':' | '{' | '}')));
    pieces
        .map(|piece| piece.rsplit_once("::").map_or(piece, |(_, last)| last))
        .collect()
}

/// About the first `bytes` of a text, and a mark if it goes on.
pub(crate) fn start_of(text: &str, bytes: usize) -> String {
    match text.char_indices().find(|(at, _)| *at >= bytes) {
        Some((end, _)) => format!("{} [cut]", &text[..end]),
        None => text.to_owned(),
    }
}

/// As much as a message quotes of anything that a caller sent.
pub(crate) fn excerpt(text: &str) -> String {
    start_of(text, 64)
}
