//! Checks that a tool's options are well-formed, and that they fit its kind and its arguments.

use super::{hidden_fields, hidden_inputs, lints};
use crate::declare::builder::{DeclaredKind, ResultOptions, ToolBuilder};
use crate::http::header::is_showable;
use crate::http::media::is_media_type;
use crate::tool::{Encoding, Plan, ResultRules, Surface, check_scope, is_credential, is_tool_name};

/// The smallest allowed budget. Anything less leaves no room for a result next to the truncation
/// note.
const MIN_BUDGET: usize = 256;

/// Returns the errors in the options that every kind of tool has.
pub(in crate::declare) fn listing_errors(tool: &ToolBuilder) -> Vec<String> {
    let mut errors = Vec::new();
    if !is_tool_name(&tool.name) {
        errors
            .push("a name has 1 to 128 of `A-Z a-z 0-9 _ . -`; set another with `name`".to_owned());
    }
    if let Some(scope) = &tool.listing.scope {
        errors.extend(check_scope(scope).err());
    }
    errors
}

/// Returns the errors of a request tool that show before its arguments are laid out.
pub(in crate::declare) fn request_errors(tool: &ToolBuilder, method: &str) -> Vec<String> {
    let mut errors = tool.inputs.errors.clone();
    errors.extend(lints::undeclared_inputs(tool));
    errors.extend(lints::unmapped_headers(tool, true));
    let rule_errors = rule_errors(&tool.results);
    if rule_errors.is_empty() {
        errors.extend(hidden_fields::errors(&tool.results));
    }
    errors.extend(rule_errors);
    if matches!(method, "CONNECT" | "TRACE") {
        errors.push(format!("browsers cannot send {method}; use another method"));
    }
    for name in &tool.results.shown_headers {
        if !is_showable(name) {
            errors.push(format!("`show_headers` has `{name}`, which is a cookie or no header name; remove or correct it"));
        }
    }
    errors
}

/// Returns an error for each option that does not fit a tool's arguments or its body. `hidden_body`
/// is the name that the body would have as an argument, if `hide` has removed it.
pub(in crate::declare) fn plan_errors(plan: &Plan, already_absent: &[&str]) -> Vec<String> {
    let mut errors = Vec::new();
    let question = plan.confirmation.as_deref().unwrap_or_default();
    for (name, _) in question
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split_once('}'))
    {
        if plan.arguments.iter().all(|argument| argument.name != name) {
            errors.push(format!("`confirm` has `{{{name}}}`, which is no argument; put the name of an argument between the braces"));
        }
    }
    match (&plan.media_type, plan.body) {
        (Some(media_type), _) if !is_media_type(media_type) => {
            errors.push(format!(
                "`content_type = \"{media_type}\"` is not a media type; use for example \"application/json\""
            ));
        }
        (Some(_), None | Some(Encoding::Form | Encoding::Multipart)) => {
            errors.push(
                "`content_type` is for a JSON, text or file body, and it reads none; remove it"
                    .to_owned(),
            );
        }
        _ => {}
    }
    for path in &plan.keys.hidden {
        if !already_absent.contains(&path.as_str()) {
            errors.extend(hidden_inputs::check(path, plan));
        }
    }
    errors
}

/// Returns the errors of a static or a client tool.
pub(in crate::declare) fn local_errors(tool: &ToolBuilder) -> Vec<String> {
    let ToolBuilder {
        inputs,
        arguments,
        calls,
        results,
        ..
    } = tool;
    let mut errors = inputs.errors.clone();
    let mut add = |message: &str| errors.push(message.to_owned());
    if let DeclaredKind::Client { action } = &tool.kind {
        if tool.listing.only == Some(Surface::Mcp) {
            add(
                "a client tool runs in the page, so it cannot be served over MCP; remove `surface`",
            );
        }
        if action.is_empty() {
            add("its action is empty; name a handler that the page passes to `registerWebMCP`");
        }
        if tool.roles.chosen.is_prompt || tool.roles.is_resource {
            add("a client tool runs in the page, so it cannot be a resource or a prompt");
        }
    }
    if !(inputs.parts.is_empty()
        && inputs.headers.is_empty()
        && arguments.renames.is_empty()
        && arguments.hidden.is_empty()
        && results.output.is_none())
    {
        add(
            "it makes no request, so `reads`, `header`, `rename`, `hide` and `output` do not apply; use `input`",
        );
    }
    if !results.shown_headers.is_empty() {
        add("it makes no request, so there are no headers to show; remove `show_headers`");
    }
    if results.rules.may_omit_parts() || results.rules.needs_shaping() {
        add("it makes no request, so there is no response to shape; remove those options");
    }
    if calls.confirmation.is_some() {
        add("it makes no request, so there is none to confirm; remove `confirm`");
    }
    if calls.task.is_some() {
        add("it makes no request, so it starts no job; remove `task`");
    }
    errors
}

fn rule_errors(results: &ResultOptions) -> Vec<String> {
    let ResultRules {
        selector,
        always,
        only,
        never,
        budget,
        expected,
        html_success,
        embeds_file,
        ..
    } = &results.rules;
    let paths = always.iter().chain(only).chain(never);
    let mut errors: Vec<_> = paths
        .filter(|path| !path.is_well_formed())
        .map(|path| {
            format!("`{path}` is not a path; join names with dots, as in `items.id`, with nothing for an array")
        })
        .collect();
    if selector.is_none() && always.iter().any(|path| !is_credential(path.name())) {
        errors.push(
            "`always_fields` adds to what an agent selects; add the option `fields`, or use `only_fields`"
                .to_owned(),
        );
    }
    if budget.is_some_and(|budget| budget < MIN_BUDGET) {
        errors.push(format!(
            "its budget is under {MIN_BUDGET} bytes; give it in bytes, as in `16 * 1024`"
        ));
    }
    if let Some(expected) = expected
        .as_deref()
        .filter(|expected| !is_media_type(expected))
    {
        errors.push(format!(
            "invalid media type {expected:?} in `expect`; use for example \"application/json\""
        ));
    }
    if results.rules.hides_fields() && (*html_success || *embeds_file) {
        errors.push(
            "it hides fields, so it shows only JSON; remove `html_as_text` and `embed_file`"
                .to_owned(),
        );
    }
    errors
}
