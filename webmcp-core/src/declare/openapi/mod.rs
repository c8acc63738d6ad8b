//! Tools from an OpenAPI document.
//!
//! `source` parses it, `node` finds things in it, and `reading` selects among its operations. `parameters`
//! and `body` give their tools inputs, whose schemas come from `schemas`.

mod annotations;
mod body;
mod node;
mod operation;
mod parameters;
mod schemas;
mod selection;
mod source;
mod style;
mod tool;
mod variants;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

pub(crate) use self::parameters::CallerCredentials;
pub(crate) use self::selection::{DocumentIndex, SelectedOperation, Selection, SelectionReport};
use self::source::{DocumentSource, Format};
use crate::declare::ToolBuilder;
use crate::http::path::tidy_path;

type Adjust = Arc<dyn Fn(ToolBuilder) -> ToolBuilder + Send + Sync>;

/// An OpenAPI 3.0, 3.1 or 3.2 document of this app, and the operations in it that become tools.
///
/// None does until it is selected. Any error, in the document too, is reported at start-up.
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
    tags: Vec<String>,
    all: bool,
    skip: bool,
    allows_unknown_keys: bool,
    base_path: Option<String>,
}

impl OpenApi {
    /// Takes a document from utoipa, aide, or anything else that serialises as one.
    pub fn new(document: &impl Serialize) -> Self {
        Self::of(
            serde_json::to_vec(document).map_err(|error| error.to_string()),
            Format::Json,
        )
    }

    /// Takes a document as JSON text.
    pub fn from_json(text: impl AsRef<[u8]>) -> Self {
        Self::of(Ok(text.as_ref().to_vec()), Format::Json)
    }

    /// Takes a document as YAML text. Merge keys are read, and aliases may add up to a million nodes.
    #[cfg(feature = "yaml")]
    pub fn from_yaml(text: impl AsRef<[u8]>) -> Self {
        Self::of(Ok(text.as_ref().to_vec()), Format::Yaml)
    }

    fn of(text: Result<Vec<u8>, String>, format: Format) -> Self {
        Self {
            source: Arc::new(DocumentSource::new(text, format)),
            operations: Vec::new(),
            tags: Vec::new(),
            all: false,
            skip: false,
            allows_unknown_keys: false,
            base_path: None,
        }
    }

    /// Selects the operation with this id. One without an id goes by its route, as in `"GET /items"`.
    pub fn operation(self, id: impl Into<String>) -> Self {
        self.operation_with(id, |tool| tool)
    }

    /// Selects an operation, and changes its tool's name, description, hints or header mappings.
    pub fn operation_with(
        mut self,
        id: impl Into<String>,
        adjust: impl Fn(ToolBuilder) -> ToolBuilder + Send + Sync + 'static,
    ) -> Self {
        self.operations.push((id.into(), Arc::new(adjust)));
        self
    }

    /// Selects every operation with this tag.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Selects every operation, including those that are added later.
    pub fn expose_all(mut self) -> Self {
        self.all = true;
        self
    }

    /// Skips an operation that cannot be exposed faithfully, unless it was selected by its id.
    /// [`Catalogue::skipped`](crate::Catalogue::skipped) lists them.
    pub fn skip_unsupported(mut self) -> Self {
        self.skip = true;
        self
    }

    /// Lets objects within arguments have keys that the document does not list. This is for an incomplete document.
    ///
    /// An agent can then set any nested field that the handler reads, unless the tool [hides](ToolBuilder::hide) it.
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
