use serde_json::{Map, Value};

use crate::http::uri::UriTemplate;

/// What a routed thing, or a fixed text, is to an MCP client. Whatever its roles, it is a [`Tool`](super::Tool) to
/// the rest of this crate, so that the gate, providers and confinement cover it.
#[derive(Debug, Clone, Hash)]
pub(crate) struct Roles {
    /// Whether it is a tool to agents too.
    pub(crate) is_callable: bool,
    pub(crate) uri: Option<UriTemplate>,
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
            is_prompt: false,
            completers: Vec::new(),
            icons: Vec::new(),
            meta: Map::new(),
        }
    }
}

impl Roles {
    /// The URI of the resource that shows its results (MCP Apps).
    pub(crate) fn view(&self) -> Option<&str> {
        self.meta.get("ui")?["resourceUri"].as_str()
    }

    /// Returns false if only a view may call the tool, because its `ui.visibility` lacks `model` (MCP Apps).
    pub(crate) fn is_for_model(&self) -> bool {
        match self.meta.get("ui").map(|ui| &ui["visibility"]) {
            None | Some(Value::Null) => true,
            Some(Value::Array(callers)) => callers.iter().any(|caller| caller == "model"),
            Some(caller) => caller == "model",
        }
    }
}

impl Completer {
    /// The name of the tool that stands for the route.
    pub(crate) fn name(&self, owner: &str) -> String {
        format!("{owner}.{}.values", super::portable_name(&self.argument))
    }
}

/// Whether hosts would load an icon from here.
pub(crate) fn is_icon(source: &str) -> bool {
    source.starts_with("https://") || source.starts_with("data:image/")
}
