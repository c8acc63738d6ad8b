//! What another attribute on the handler, such as `#[utoipa::path]`, says about it.

use crate::declare::ToolBuilder;
#[cfg(feature = "utoipa")]
use crate::declare::openapi::Fragment;
use crate::declare::title::first_sentence;

/// The words that every message about a missing attribute ends with.
pub(crate) const PLACEMENT: &str =
    "`#[webmcp_tool]` must stand above `#[utoipa::path]` or `#[api_v2_operation]` to see it";

#[doc(hidden)]
#[derive(Debug, Clone, Default, Hash)]
pub struct Neighbour {
    /// Whether the handler has such an attribute below ours.
    pub(crate) is_seen: bool,
    pub summary: Option<String>,
    pub description: Option<String>,
    pub operation_id: Option<String>,
    /// The methods and the path may be out of date. They only tell apart operations that have the
    /// same id.
    pub methods: &'static [&'static str],
    pub path: Option<String>,
    /// The prefix that utoipa puts before `path`.
    pub context_path: Option<String>,
    /// The OpenAPI operation, if it lists any inputs.
    #[cfg(feature = "utoipa")]
    pub operation: Option<Fragment>,
}

/// Gives a tool what its handler's other attribute says. As in the app's API docs, that attribute's
/// summary replaces the first paragraph of the doc comment, and its description replaces the rest.
pub fn add_neighbour(mut tool: ToolBuilder, neighbour: Neighbour) -> ToolBuilder {
    let doc = tool.listing.description.take().unwrap_or_default();
    let (first, rest) = doc.split_once("\n\n").unwrap_or((&doc, ""));
    let [summary, description] =
        [(&neighbour.summary, first), (&neighbour.description, rest)].map(|(given, own)| {
            given
                .as_deref()
                .map(str::trim)
                .filter(|text| !text.is_empty())
                .unwrap_or(own)
        });
    let text = if description.starts_with(summary) {
        description.to_owned()
    } else {
        format!("{summary}\n\n{description}").trim_end().to_owned()
    };
    tool.listing.title = first_sentence(summary);
    tool.listing.description = Some(text);
    tool.origin.neighbour = Neighbour {
        is_seen: true,
        ..neighbour
    };
    tool
}
