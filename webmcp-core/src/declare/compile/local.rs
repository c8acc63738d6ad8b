//! Compiles the tools that have no route: static tools and client tools.

use super::custom_schema;
use super::definition::{Compiled, define};
use super::layout::Layout;
use crate::declare::builder::{DeclaredKind, ToolBuilder};
use crate::declare::check;
use crate::error::{Problem, SetupError};
use crate::schema::ServedSchema;
use crate::tool::{Hints, Search, Surface, Tool, ToolKind, ToolSet};

impl ToolSet {
    /// Adds a static or a client tool.
    ///
    /// Every call validates the tool and derives its schema. If a tool is the same for every
    /// caller, it is cheaper to declare it with `WebMcp::tool` and remove it from the set for
    /// callers who should not have it.
    pub fn add(&mut self, tool: ToolBuilder) -> Result<(), SetupError> {
        let tool = compile_local(tool).map_err(SetupError::new)?;
        let is_reserved = self
            .search()
            .into_iter()
            .flat_map(Search::tools)
            .any(|own| own.name() == tool.name());
        if self.get(tool.name()).is_some() || is_reserved {
            let error = Problem::of_tool(
                tool.name(),
                "the set has a tool of this name already; rename one",
            );
            return Err(SetupError::new(vec![error]));
        }
        self.push(tool);
        Ok(())
    }
}

pub(crate) fn compile_local(mut tool: ToolBuilder) -> Result<Tool, Vec<Problem>> {
    let mut errors = check::local_errors(&tool);
    let (schema, properties) = custom_schema::take(&mut tool, &mut errors)
        .unwrap_or_else(|| (Layout::default().take_schema().into_value(), Vec::new()));
    let (kind, default_hints) = match std::mem::take(&mut tool.kind) {
        DeclaredKind::Static { text } => {
            let is_closed = schema["additionalProperties"] == false;
            let takes = is_closed.then(|| properties.into_iter().map(|field| field.name).collect());
            let hints = Hints {
                untrusted_content: false,
                ..Hints::of_method("GET")
            };
            (ToolKind::Static { text, takes }, hints)
        }
        DeclaredKind::Client { action } => {
            tool.listing.only = Some(Surface::Browser);
            (ToolKind::Client { action }, Hints::of_method("POST"))
        }
        DeclaredKind::Request => {
            let message = "a provider can add only static and client tools; declare this one with `WebMcp::tool`";
            return Err(vec![Problem::of_tool(&tool.name, message)]);
        }
    };
    let compiled = Compiled {
        kind,
        default_hints,
        default_description: tool.name.clone(),
        input_schema: ServedSchema::as_given(&schema),
        output_schema: None,
    };
    define(tool, compiled, errors)
}
