//! From an operation to its tool.

use super::operation::Operation;
use super::parameters::Supplied;
use super::{body, parameters};
use crate::declare::ToolBuilder;
use crate::tool::Tool;

pub(super) fn declare(
    operation: &Operation<'_>,
    base_path: Option<&str>,
    supplied: Supplied<'_>,
    adjust: impl FnOnce(ToolBuilder) -> ToolBuilder,
) -> ToolBuilder {
    let name = operation.id().map_or_else(|| tool_name(&format!("{} {}", operation.method, operation.path)), tool_name);
    let mut tool = Tool::request(name, operation.full_route(base_path)).tags(operation.tags());

    let [summary, description] = ["summary", "description"]
        .map(|key| operation.own[key].as_str().map(str::trim).filter(|text| !text.is_empty()));
    tool.title = summary.and_then(|summary| summary.lines().next()).map(str::to_owned);
    tool.description = match (summary, description) {
        (Some(summary), Some(more)) if !more.starts_with(summary) => Some(format!("{summary}\n\n{more}")),
        _ => description.or(summary).map(str::to_owned),
    };
    tool.nest_body_on_clash = true;

    let mut tool = adjust(tool);
    parameters::declare(operation, supplied, &mut tool.inputs);
    if let Err(problem) = body::declare(operation, &mut tool.inputs) {
        tool.inputs.problems.push(problem);
    }
    tool
}

/// Stands for a path whose operations cannot be read, and says why.
pub(super) fn unreadable(path: &str, problem: String) -> ToolBuilder {
    let mut tool = Tool::text(tool_name(path), "");
    tool.inputs.problems.push(problem);
    tool
}

/// Ids such as `repos/get` and `List pets` are common, and no host takes them as names.
fn tool_name(id: &str) -> String {
    let words = id.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
