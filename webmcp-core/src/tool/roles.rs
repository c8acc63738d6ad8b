//! The roles that a tool can have over MCP: callable tool, resource and prompt.

use serde_json::{Map, Value};

use crate::http::uri::UriTemplate;

/// How a route or a fixed text is offered to MCP clients. Whatever its roles, the rest of this
/// crate treats it as a [`Tool`](super::Tool), so that the gate, providers and confinement apply to
/// it.
#[derive(Debug, Clone, Hash)]
pub(crate) struct Roles {
    /// Whether agents can call it as a tool.
    pub(crate) is_callable: bool,
    pub(crate) uri: Option<UriTemplate>,
    /// The hash of a view's content, which hosts get as part of its URI.
    pub(crate) version: Option<String>,
    pub(crate) is_prompt: bool,
    pub(crate) completers: Vec<Completer>,
    pub(crate) icons: Vec<String>,
    pub(crate) meta: Map<String, Value>,
}

/// A route that suggests values for an argument.
#[derive(Debug, Clone, Hash)]
pub(crate) struct Completer {
    pub(crate) argument: String,
    pub(crate) route: String,
}

impl Default for Roles {
    fn default() -> Self {
        Self {
            is_callable: true,
            uri: None,
            version: None,
            is_prompt: false,
            completers: Vec::new(),
            icons: Vec::new(),
            meta: Map::new(),
        }
    }
}

impl Roles {
    /// Returns the URI of the resource that displays the tool's results (MCP Apps).
    pub(crate) fn view(&self) -> Option<&str> {
        self.meta.get("ui")?["resourceUri"]
            .as_str()
            .map(without_version)
    }

    pub(crate) fn set_view(&mut self, uri: String) {
        if let Value::Object(ui) = self.meta.entry("ui").or_insert_with(|| Map::new().into()) {
            ui.insert("resourceUri".to_owned(), uri.into());
        }
    }

    /// Returns false if only a view may call the tool, because its `ui.visibility` lacks `model`
    /// (MCP Apps).
    pub(crate) fn is_for_model(&self) -> bool {
        match self.meta.get("ui").map(|ui| &ui["visibility"]) {
            None | Some(Value::Null) => true,
            Some(Value::Array(callers)) => callers.iter().any(|caller| caller == "model"),
            Some(caller) => caller == "model",
        }
    }
}

pub(crate) fn with_version(uri: &str, version: &str) -> String {
    format!("{uri}?webmcp-version={version}")
}

/// Returns the URI of a view as the app has declared it. A host may hold on to any earlier version.
pub(crate) fn without_version(uri: &str) -> &str {
    uri.split_once("?webmcp-version=")
        .map_or(uri, |(declared, _)| declared)
}

impl Completer {
    /// Returns the name of the internal tool that calls the completer's route.
    pub(crate) fn name(&self, owner: &str) -> String {
        format!("{owner}.{}.values", super::portable_name(&self.argument))
    }
}

/// Returns true if hosts would load an icon from this URL.
pub(crate) fn is_icon(source: &str) -> bool {
    source.starts_with("https://") || source.starts_with("data:image/")
}
