//! Tools from an OpenAPI document.

mod body;
mod document;
mod operation;
mod parameters;
mod tool;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use self::operation::Operation;
pub(crate) use self::parameters::Supplied;
use crate::declare::ToolBuilder;
use crate::error::Problem;
use crate::http::path::tidy_path;

type Adjust = Arc<dyn Fn(ToolBuilder) -> ToolBuilder + Send + Sync>;

/// An OpenAPI 3.0 or 3.1 document of this app, and the operations in it that become tools.
///
/// None does until it is selected. Any fault, in the document too, is reported at start-up.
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
    document: Arc<Result<Value, serde_json::Error>>,
    operations: Vec<(String, Adjust)>,
    tags: Vec<String>,
    all: bool,
    skip: bool,
    base_path: Option<String>,
}

impl OpenApi {
    /// Takes a document from utoipa, aide, a YAML parser, or anything else that serialises as one.
    pub fn new(document: &impl Serialize) -> Self {
        Self::of(serde_json::to_value(document))
    }

    /// Takes a document as JSON text.
    pub fn from_json(text: impl AsRef<[u8]>) -> Self {
        let text = text.as_ref();
        // Some editors start a file with a byte order mark.
        Self::of(serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)))
    }

    fn of(document: Result<Value, serde_json::Error>) -> Self {
        Self {
            document: Arc::new(document),
            operations: Vec::new(),
            tags: Vec::new(),
            all: false,
            skip: false,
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

    /// Sets the prefix under which the app serves the document's paths. The default is the path of
    /// the document's first server.
    pub fn base_path(mut self, prefix: impl AsRef<str>) -> Self {
        self.base_path = Some(tidy_path(prefix.as_ref()));
        self
    }

    /// Declares the selected operations, each with whether it may be skipped.
    pub(crate) fn declare(&self, supplied: Supplied<'_>, problems: &mut Vec<Problem>) -> Vec<(ToolBuilder, bool)> {
        let mut complain = |message: String| problems.push(Problem::of_app(message));
        let Ok(document) = self.document().map_err(&mut complain) else { return Vec::new() };
        let (mut tools, mut matched_ids, mut matched_tags) = (Vec::new(), HashSet::new(), HashSet::new());
        let mut broken = Vec::new();
        for operation in Operation::all(document, &mut broken) {
            let names = [operation.id().unwrap_or_default().to_owned(), operation.route()];
            let named: Vec<_> = self.operations.iter().filter(|(id, _)| !id.is_empty() && names.contains(id)).collect();
            let tagged: Vec<_> = self.tags.iter().filter(|tag| operation.tags().any(|own| own == *tag)).collect();
            if self.all || !named.is_empty() || !tagged.is_empty() {
                let adjust = |tool| named.iter().fold(tool, |tool, (_, adjust)| adjust(tool));
                tools.push((
                    tool::declare(&operation, self.base_path.as_deref(), supplied, adjust),
                    self.skip && named.is_empty(),
                ));
            }
            matched_ids.extend(named.into_iter().map(|(id, _)| id));
            matched_tags.extend(tagged);
        }
        // What a path that cannot be read holds is unknown, so it matters unless only ids were selected.
        if self.all || !self.tags.is_empty() {
            tools.extend(broken.into_iter().map(|(path, problem)| (tool::unreadable(path, problem), self.skip)));
        }
        for (id, _) in self.operations.iter().filter(|(id, _)| !matched_ids.contains(id)) {
            complain(format!("the OpenAPI document has no operation `{id}`; correct the id"));
        }
        for tag in self.tags.iter().filter(|tag| !matched_tags.contains(tag)) {
            complain(format!("no operation in the OpenAPI document has the tag `{tag}`; correct the tag"));
        }
        tools
    }

    /// The id and the route of every operation, selected or not.
    pub(crate) fn routes(&self) -> Vec<(&str, String)> {
        let operations = self.document().into_iter().flat_map(|document| Operation::all(document, &mut Vec::new()));
        operations
            .filter_map(|operation| Some((operation.id()?, operation.full_route(self.base_path.as_deref()))))
            .collect()
    }

    fn document(&self) -> Result<&Value, String> {
        let document = (*self.document).as_ref().map_err(|error| {
            format!("the OpenAPI document is not JSON in UTF-8: {error}; parse any other format and use `OpenApi::new`")
        })?;
        match document["openapi"].as_str() {
            Some(version) if version.starts_with("3.0") || version.starts_with("3.1") => Ok(document),
            _ if document.is_string() => {
                Err("the OpenAPI document is a string; use `OpenApi::from_json` for text".to_owned())
            }
            _ => Err("the document's `openapi` field does not say 3.0 or 3.1; convert it to one of those".to_owned()),
        }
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
