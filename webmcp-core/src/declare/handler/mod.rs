//! Support code for the expansion of `#[webmcp_tool]`: the handler's descriptor, and the types that
//! classify its signature.

#[doc(hidden)]
pub mod classify;
#[doc(hidden)]
pub mod headers;
mod neighbour;
#[doc(hidden)]
pub mod output;
mod registry;
#[doc(hidden)]
pub mod schemas;
#[cfg(feature = "utoipa")]
#[doc(hidden)]
pub mod utoipa;

pub(crate) use self::neighbour::PLACEMENT;
pub use self::neighbour::{Neighbour, add_neighbour};
#[cfg(not(feature = "inventory"))]
pub use self::registry::REGISTRATIONS;
pub(crate) use self::registry::crate_of;
pub use self::registry::{Declares, Descriptor, Registration};
use crate::declare::ToolBuilder;
pub use crate::declare::inputs::Inputs;
#[cfg(feature = "utoipa")]
pub use crate::declare::openapi::Fragment;
use crate::declare::title::first_sentence;
use crate::tool::Tool;

/// Creates a tool builder from a handler's name and the lines of its doc comment.
pub fn start(name: &str, doc: &[&str], route: Option<&str>, method: Option<&str>) -> ToolBuilder {
    let description = doc_text(doc);
    let mut tool = ToolBuilder::named(name.to_owned());
    tool.listing.title = first_sentence(&description);
    tool.listing.description = Some(description);
    tool.origin.route = route.map(str::to_owned);
    tool.origin.method = method.map(str::to_ascii_uppercase);
    tool.origin.has_default_name = true;
    tool
}

/// Records that the handler's body reads the query string.
pub fn reads_query_by_hand(mut tool: ToolBuilder) -> ToolBuilder {
    tool.inputs.reads_query_by_hand = true;
    tool
}

/// Records that the handler returns a `T`.
pub fn returns<T>(mut tool: ToolBuilder) -> ToolBuilder {
    tool.origin.return_type = Some(std::any::type_name::<T>());
    tool
}

/// Records that the option `query` names all keys that agents may send.
pub fn close_query(mut tool: ToolBuilder) -> ToolBuilder {
    tool.inputs.is_query_closed = true;
    tool
}

/// Joins the lines of a doc comment.
pub fn doc_text(lines: &[&str]) -> String {
    let doc = lines.join("\n");
    // `/// text` arrives as " text"; any deeper indentation belongs to the Markdown.
    let lines: Vec<_> = doc
        .lines()
        .map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end())
        .collect();
    lines.join("\n").trim().to_owned()
}

/// Returns the name of the annotated handler that `tool` was built from, if any.
pub fn handler_of(tool: &Tool) -> Option<&'static str> {
    tool.0.handler
}

/// The traits that generated code needs in scope.
#[doc(hidden)]
pub mod ranks {
    pub use super::classify::{
        Deserializable as _, IsBody as _, IsNoBody as _, Known as _, NotDeserializable as _,
        Opaque as _, Unknown as _, Wrapper as _,
    };
    pub use super::headers::{
        Dispensable as _, Forbidden as _, FromAgent as _, FromTransport as _, Permitted as _,
    };
    pub use super::output::{OpaqueOutput as _, UndescribedOutput as _};
    #[cfg(feature = "utoipa")]
    pub use super::utoipa::UtoipaOutput as _;
}
