//! Creates a tool builder from the summary of an operation.

use super::operation::OperationSummary;
use crate::declare::ToolBuilder;
use crate::declare::title::first_sentence;
use crate::tool::{Tool, is_tool_name, tool_name_of};

/// Returns a builder with the operation's name, route and description, but no inputs yet.
pub(super) fn start(heading: &OperationSummary, base_path: Option<&str>) -> ToolBuilder {
    let id = heading
        .id
        .as_deref()
        .filter(|id| is_tool_name(id) || id.contains(|c: char| c.is_ascii_alphabetic()));
    let name = id.map_or_else(
        || {
            tool_name_of(&format!(
                "{} {}",
                heading.method.to_lowercase(),
                heading.path
            ))
        },
        tool_name_of,
    );
    let mut tool = Tool::request(name, heading.full_route(base_path)).tags(&heading.tags);
    tool.origin.is_from_document = true;

    let (summary, description) = (heading.summary.as_deref(), heading.description.as_deref());
    tool.listing.title = summary.and_then(first_sentence);
    tool.listing.description = match (summary, description) {
        (Some(summary), Some(more)) if !more.starts_with(summary) => {
            Some(format!("{summary}\n\n{more}"))
        }
        _ => description.or(summary).map(str::to_owned),
    };
    if heading.is_deprecated {
        tool.listing.description = Some(format!(
            "Deprecated. {}",
            tool.listing.description.unwrap_or_else(|| heading.route())
        ));
    }
    tool
}
