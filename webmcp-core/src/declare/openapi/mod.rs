//! Tools from an OpenAPI document.
//!
//! `source` parses the document, `node` looks up values in it, and `selection` chooses which
//! operations become tools. `parameters` and `body` add each tool's inputs, using the schemas that
//! `schemas` reads.

mod annotations;
#[cfg(feature = "utoipa")]
mod attribute;
mod body;
#[cfg(feature = "utoipa")]
mod corrections;
#[cfg(feature = "utoipa")]
mod fragment;
mod identifiers;
mod node;
mod operation;
mod parameters;
mod schemas;
mod selection;
mod source;
mod style;
mod tool;
#[cfg(feature = "utoipa")]
mod typed_input;
mod variants;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

#[cfg(feature = "utoipa")]
pub use self::fragment::Fragment;
pub(crate) use self::parameters::CallerCredentials;
pub(crate) use self::selection::{DocumentIndex, SelectedOperation, Selection, SelectionReport};
use self::source::{DocumentSource, Format};
#[cfg(feature = "utoipa")]
pub(crate) use self::typed_input::TypedInput;
use crate::declare::ToolBuilder;
use crate::http::path::tidy_path;

type Adjust = Arc<dyn Fn(ToolBuilder) -> ToolBuilder + Send + Sync>;

/// An OpenAPI 3.0, 3.1 or 3.2 document that describes this app, and a selection of its operations
/// to expose as tools.
///
/// No operation becomes a tool until you select it. All errors, including errors in the document,
/// are reported at start-up.
///
/// ```
/// use webmcp_axum::{OpenApi, Router, WebMcp};
///
/// let document = r#"{
///     "openapi": "3.1.0",
///     "paths": { "/pets": { "get": { "operationId": "listPets", "summary": "List the pets." } } }
/// }"#;
/// let selected = OpenApi::from_json(document).operation_with("listPets", |tool| tool.name("pets"));
///
/// let routes = axum::Router::new().route("/pets", axum::routing::get("[]"));
/// let app = webmcp_axum::finish(Router::from(routes).webmcp(WebMcp::new().mcp("/mcp").openapi(selected)))?;
/// assert_eq!(app.catalogue().tools().next().unwrap().name(), "pets");
/// # Ok::<_, webmcp_axum::SetupError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct OpenApi {
    source: Arc<DocumentSource>,
    operations: Vec<(String, Adjust)>,
    /// The adjustments for all selected operations under a path.
    subtrees: Vec<(String, Adjust)>,
    tags: Vec<String>,
    all: bool,
    skip: bool,
    allows_unknown_keys: bool,
    base_path: Option<String>,
}

impl OpenApi {
    /// Creates an `OpenApi` from a utoipa or aide document, or from any other value that serializes
    /// to an OpenAPI document.
    pub fn new(document: &impl Serialize) -> Self {
        Self::of(
            serde_json::to_vec(document).map_err(|error| error.to_string()),
            Format::Json,
        )
    }

    /// Creates an `OpenApi` from JSON text.
    pub fn from_json(text: impl AsRef<[u8]>) -> Self {
        Self::of(Ok(text.as_ref().to_vec()), Format::Json)
    }

    /// Creates an `OpenApi` from YAML text. Merge keys are supported, and aliases may expand to at
    /// most a million nodes.
    #[cfg(feature = "yaml")]
    pub fn from_yaml(text: impl AsRef<[u8]>) -> Self {
        Self::of(Ok(text.as_ref().to_vec()), Format::Yaml)
    }

    fn of(text: Result<Vec<u8>, String>, format: Format) -> Self {
        Self {
            source: Arc::new(DocumentSource::new(text, format)),
            operations: Vec::new(),
            subtrees: Vec::new(),
            tags: Vec::new(),
            all: false,
            skip: false,
            allows_unknown_keys: false,
            base_path: None,
        }
    }

    /// Selects the operation with this `operationId`. If an operation has no id, pass its route
    /// instead, such as `"GET /items"`.
    pub fn operation(self, id: impl Into<String>) -> Self {
        self.operation_with(id, |tool| tool)
    }

    /// Selects an operation, and calls `adjust` to change its tool's name, description, hints or
    /// header mappings.
    pub fn operation_with(
        mut self,
        id: impl Into<String>,
        adjust: impl Fn(ToolBuilder) -> ToolBuilder + Send + Sync + 'static,
    ) -> Self {
        self.operations.push((id.into(), Arc::new(adjust)));
        self
    }

    /// Calls `adjust` for each selected operation whose path in the document is `prefix` or below it. This
    /// selects nothing, and [`operation_with`](Self::operation_with) is applied afterwards.
    ///
    /// ```
    /// # let document = webmcp_axum::OpenApi::from_json("{}");
    /// let selected = document.expose_all().adjust_under("/read", |tool| tool.read_only(true));
    /// ```
    pub fn adjust_under(
        mut self,
        prefix: impl AsRef<str>,
        adjust: impl Fn(ToolBuilder) -> ToolBuilder + Send + Sync + 'static,
    ) -> Self {
        self.subtrees
            .push((tidy_path(prefix.as_ref()), Arc::new(adjust)));
        self
    }

    /// Selects every operation with this tag.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Selects every operation, including any that are added to the document in the future.
    pub fn expose_all(mut self) -> Self {
        self.all = true;
        self
    }

    /// Skips operations that cannot be exposed correctly, instead of failing at start-up. An
    /// operation that was selected by its id is never skipped.
    /// [`Catalogue::skipped`](crate::Catalogue::skipped) lists the skipped operations.
    pub fn skip_unsupported(mut self) -> Self {
        self.skip = true;
        self
    }

    /// Allows objects inside arguments to have keys that the document does not list. Use this if
    /// the document is incomplete.
    ///
    /// An agent can then set any nested field that the handler reads, unless the tool
    /// [hides](ToolBuilder::hide) it.
    pub fn allow_unknown_keys(mut self) -> Self {
        self.allows_unknown_keys = true;
        self
    }

    /// Sets the prefix under which the app serves the document's paths. The default is the path of
    /// the document's first server.
    pub fn base_path(mut self, prefix: impl AsRef<str>) -> Self {
        self.base_path = Some(tidy_path(prefix.as_ref()));
        self
    }
}

impl fmt::Debug for OpenApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ids: Vec<_> = self.operations.iter().map(|(id, _)| id).collect();
        f.debug_struct("OpenApi")
            .field("operations", &ids)
            .field("tags", &self.tags)
            .field("all", &self.all)
            .finish_non_exhaustive()
    }
}
