//! Finds the tools that Claude's or ChatGPT's directory would refuse.

use serde_json::Value;

use crate::error::Problem;
use crate::http::uri::UriTemplate;
use crate::tool::{Surface, Tool};

const MAX_NAME_CHARS: usize = 64;

pub(super) fn problems(tool: &Tool) -> impl Iterator<Item = Problem> {
    let (is_tool, meta) = (tool.is_on(Surface::Mcp), &tool.0.roles.meta);
    let is_view = tool.0.roles.uri.as_ref().is_some_and(UriTemplate::is_ui);
    let has_default_description = tool
        .plan()
        .is_some_and(|plan| tool.description() == format!("{} {}", plan.method, plan.template));
    let checks = [
        (
            is_tool && tool.name().len() > MAX_NAME_CHARS,
            "Claude takes names of at most 64 characters; shorten it with `name`",
        ),
        (
            is_tool && tool.title() == tool.name(),
            "Claude wants a title; add a doc comment or `title`",
        ),
        (
            is_tool && has_default_description,
            "both directories want a description; add a doc comment or `description`",
        ),
        (
            is_tool && chooses_method(tool),
            "Claude refuses a tool whose argument chooses between safe and unsafe HTTP methods; make one tool that reads, and one that writes",
        ),
        (
            is_view && !meta.contains_key("openai/widgetDomain"),
            "ChatGPT wants a domain for a view; add `view_domain` to `WebMcp`",
        ),
        (
            meta.get("ui").is_some_and(|ui| ui.get("domain").is_some()),
            "Claude refuses a `ui.domain` that is not its own; remove it, and use `view_domain`",
        ),
    ];
    checks
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, message)| Problem::of_tool(tool.name(), message))
}

fn chooses_method(tool: &Tool) -> bool {
    let Some(plan) = tool.plan() else {
        return false;
    };
    plan.arguments
        .iter()
        .filter_map(|argument| argument.shape)
        .any(|field| {
            let values = &plan.shapes.get(field.shape).values;
            let has = |method: &str| {
                values
                    .iter()
                    .filter_map(Value::as_str)
                    .any(|value| value.eq_ignore_ascii_case(method))
            };
            has("GET") && ["POST", "PUT", "PATCH"].into_iter().any(has)
        })
}
