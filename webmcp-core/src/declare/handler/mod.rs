//! Support code for the expansion of `#[webmcp_tool]`: the handler's descriptor, and the types that
//! classify its signature.

#[doc(hidden)]
pub mod classify;
#[doc(hidden)]
pub mod headers;
#[doc(hidden)]
pub mod output;
mod registry;

#[cfg(not(feature = "inventory"))]
pub use self::registry::REGISTRATIONS;
pub use self::registry::{Declares, Descriptor, Registration};
use crate::declare::ToolBuilder;
use crate::tool::Tool;

/// Creates a tool builder from a handler's name and the lines of its doc comment.
pub fn start(name: &str, doc: &[&str], route: Option<&str>, method: Option<&str>) -> ToolBuilder {
    let description = doc_text(doc);
    ToolBuilder {
        title: description.lines().next().map(str::to_owned),
        description: Some(description),
        route: route.map(str::to_owned),
        method: method.map(str::to_ascii_uppercase),
        ..ToolBuilder::named(name.to_owned())
    }
}

fn doc_text(lines: &[&str]) -> String {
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
    pub use super::output::{OpaqueOutput as _, TypedOutput as _};
}
