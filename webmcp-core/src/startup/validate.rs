//! Validation that applies to an app's tools as a whole.

use std::collections::HashMap;

use super::settings::Settings;
use crate::catalogue::Middleware;
use crate::catalogue::{Catalogue, CatalogueEntry};
use crate::declare::handler::{PLACEMENT, crate_of};
use crate::error::Problem;
use crate::mcp::listed_size;
use crate::schema::shape::{ANY, ScalarKind};
use crate::schema::{MAX_SCHEMA_BYTES, has_property};
use crate::tool::{Encoding, Place, Plan, Style, Tool, is_argument_name};

/// The longest name and description that all common hosts accept. The name limit leaves room for
/// the prefix that hosts add.
const MAX_TOOL_NAME: usize = 45;
const MAX_DESCRIPTION: usize = 1024;
/// At about four bytes for a token, a list of this size fills half of a context of 128,000 tokens.
const MAX_LIST_BYTES: usize = 256 << 10;
/// Properties that every JavaScript object inherits. A validator sees the inherited value in a
/// result that omits such a property, and rejects the result.
const INHERITED: [&str; 3] = ["hasOwnProperty", "toString", "valueOf"];

pub(super) fn review(
    catalogue: &mut Catalogue,
    settings: &Settings,
    framework: &str,
    errors: &mut Vec<Problem>,
) {
    for own in catalogue
        .search
        .iter()
        .filter(|own| catalogue.tools().any(|tool| tool.name() == own.name()))
    {
        errors.push(Problem::of_tool(
            own.name(),
            "`tool_search` needs this name; set another with `name`",
        ));
    }
    let mut seen = HashMap::new();
    for listed in &catalogue.tools {
        let tool = &listed.tool;
        if let Some(earlier) = seen.insert(tool.name(), tool) {
            let message = format!(
                "{} and {} have this name; set another on one with `name`, or, if each has an `operation_id` of its own, add \
                 `.name_by_operation_id()` to `WebMcp`",
                origin(earlier),
                origin(tool)
            );
            errors.push(Problem::of_tool(tool.name(), message));
        }
        let headers = tool
            .plan()
            .into_iter()
            .flat_map(|plan| &plan.arguments)
            .filter(|one| one.place == Place::Header);
        for key in headers.filter(|header| {
            settings
                .api_key_headers
                .contains(&header.wire.to_ascii_lowercase())
        }) {
            let message = format!(
                "the header `{}` holds the caller's API key, so agents cannot fill it in; remove the mapping, and \
                 mark an extractor that reads it `#[webmcp(as = ())]`",
                key.wire
            );
            errors.push(Problem::of_tool(tool.name(), message));
        }
        let warnings = if tool.0.roles.is_callable {
            portability(tool)
        } else {
            Vec::new()
        };
        catalogue.warnings.extend(
            warnings
                .into_iter()
                .map(|message| Problem::of_tool(tool.name(), message)),
        );
    }
    for listed in catalogue
        .tools
        .iter_mut()
        .filter(|_| settings.providers > 0)
    {
        listed.beyond_bindings = beyond_bindings(&listed.tool);
    }
    catalogue.warnings.extend(cut_schemas(catalogue));
    catalogue
        .warnings
        .extend(oversized_list(catalogue, settings));
    errors.extend(resource_errors(catalogue));
    errors.extend(
        catalogue
            .tools()
            .filter_map(|tool| task_error(tool, catalogue, settings)),
    );
    if settings.strict {
        errors.extend(
            catalogue
                .unmounted
                .iter()
                .map(|name| unmounted(name, settings, framework)),
        );
    }
    if !settings.is_list_public && !settings.is_guarded() {
        errors.extend(unguarded_list(catalogue));
    }
}

fn oversized_list(catalogue: &Catalogue, settings: &Settings) -> Option<Problem> {
    // The sum stops early, because writing every schema of a huge list takes long.
    let mut size = 0;
    let is_oversized = settings.indexer.is_none()
        && catalogue.tools().any(|tool| {
            size += listed_size(tool);
            size > MAX_LIST_BYTES
        });
    is_oversized.then(|| {
        Problem::of_app(format!(
            "the list of {} tools is over {} KiB, which is more than a model can use; turn on `tool_search` (the \
             feature `search`), or expose fewer tools",
            catalogue.tools.len(),
            MAX_LIST_BYTES >> 10
        ))
    })
}

fn origin(tool: &Tool) -> String {
    tool.route().map_or_else(
        || format!("a {} tool", tool.0.kind.name()),
        |(method, path)| match tool.0.handler {
            Some(handler) => format!("`{handler}` on `{method} {path}`"),
            None => format!("`{method} {path}`"),
        },
    )
}

fn portability(tool: &Tool) -> Vec<String> {
    let mut warnings = Vec::new();
    if tool.name().len() > MAX_TOOL_NAME || tool.name().contains('.') {
        warnings.push(format!(
            "some hosts refuse a name with a dot or over {MAX_TOOL_NAME} characters; set another with `name`"
        ));
    }
    if tool.description().chars().count() > MAX_DESCRIPTION {
        warnings.push(format!(
            "some hosts refuse a description over {MAX_DESCRIPTION} characters; set a shorter `description`"
        ));
    }
    let in_output = |name: &&str| {
        tool.0
            .output_schema
            .as_ref()
            .is_some_and(|schema| has_property(&schema.json, name))
    };
    for name in INHERITED.into_iter().filter(in_output) {
        warnings.push(format!(
            "its output schema has a property `{name}`, which every JavaScript object has too, so some hosts fail its \
             calls; give it another name with serde, or turn `output_schema` off"
        ));
    }
    let size = tool.0.input_schema.size();
    if size > MAX_SCHEMA_BYTES {
        warnings.push(format!(
            "its input schema has {size} bytes, which is too large for a model to read; give it a smaller \
             `input_schema`, or leave the tool out"
        ));
    }
    let names = tool
        .plan()
        .into_iter()
        .flat_map(|plan| &plan.arguments)
        .map(|argument| &argument.name);
    for name in names.filter(|name| !is_argument_name(name)) {
        warnings.push(format!(
            "some hosts refuse the argument name `{name}`; add the option `rename = {{ other_name: \"{name}\" }}`"
        ));
    }
    warnings
}

fn resource_errors(catalogue: &Catalogue) -> Vec<Problem> {
    let (mut uris, mut errors) = (HashMap::new(), Vec::new());
    for (tool, template) in catalogue
        .tools()
        .filter_map(|tool| Some((tool, tool.0.roles.uri.as_ref()?)))
    {
        let uri = template.format(|_| true);
        if let Some(earlier) = uris.insert(uri.clone(), tool.name()) {
            errors.push(Problem::of_tool(
                tool.name(),
                format!("`{earlier}` has the URI `{uri}` too; set another with `uri`"),
            ));
        }
    }
    let views = catalogue
        .tools()
        .filter_map(|tool| Some((tool, tool.0.roles.view()?)));
    errors.extend(views.filter(|(_, view)| !(view.starts_with("ui://") && uris.contains_key(*view))).map(
        |(tool, view)| {
            Problem::of_tool(
                tool.name(),
                format!("its view `{view}` is no `ui://` resource of this app; declare one with that `uri`"),
            )
        },
    ));
    errors
}

fn task_error(tool: &Tool, catalogue: &Catalogue, settings: &Settings) -> Option<Problem> {
    let task = tool.plan()?.task.as_ref()?;
    let route = task.status_route();
    let callable = || catalogue.tools().filter(|tool| tool.0.roles.is_callable);
    let status = task.status_tool(callable());
    let message = match status.and_then(Tool::plan) {
        None => format!("its `task` has the status route `{route}`, which is no tool; add `#[webmcp_tool]` to that handler, and give the route's full path"),
        Some(plan) if needs_more_than_path(plan) => {
            format!("its `task` has the status route `{route}`, which needs more than its path; a poll can send nothing else")
        }
        Some(plan) if task.state_fields().any(|path| plan.result_rules.hides(path)) => {
            format!("its `task` reads a field that the tool of `{route}` hides, so the task would never end; correct that tool's `only_fields` or `never_fields`")
        }
        Some(_) if settings.asking.key.get().is_none() && !settings.has_sign_in => {
            "its `task` needs a `state_secret`, without which a task would not survive a restart; add one to `WebMcp`".to_owned()
        }
        Some(status) => {
            let route = task.cancel_route()?;
            let fits = |plan: &Plan| !needs_more_than_path(plan) && plan.template.parameters().len() == status.template.parameters().len();
            if task.cancel_tool(callable()).and_then(Tool::plan).is_some_and(fits) {
                return None;
            }
            format!("its `task` has the cancel route `{route}`, which must be a tool that needs only the status route's parameters, and asks the user nothing")
        }
    };
    Some(Problem::of_tool(tool.name(), message))
}

fn needs_more_than_path(plan: &Plan) -> bool {
    plan.asks()
        || plan
            .arguments
            .iter()
            .any(|argument| argument.required && argument.place != Place::Path)
}

fn beyond_bindings(tool: &Tool) -> Vec<String> {
    let Some(plan) = tool.plan() else {
        return Vec::new();
    };
    let arguments = plan
        .arguments
        .iter()
        .filter(|argument| !argument.hidden)
        .filter_map(|argument| {
            let shape = plan
                .shapes
                .get(argument.shape.map_or(ANY, |field| field.shape));
            let why = match argument.place {
                _ if argument.style == Style::File => "a file",
                Place::Body if plan.body == Some(Encoding::Text) => "text",
                _ if !argument.may_nest() => return None,
                _ if shape.kinds.contains(&ScalarKind::Any)
                    || shape.objects.iter().any(|object| object.fields.is_empty()) =>
                {
                    "free-form"
                }
                _ => return None,
            };
            Some(format!("{} ({why})", argument.name))
        });
    arguments
        .chain(
            tool.0
                .input_schema
                .is_shared()
                .then(|| "$defs (distant types)".to_owned()),
        )
        .collect()
}

/// Returns a single warning for all truncated input schemas. In a document whose types all refer to
/// each other, there would otherwise be a warning for every tool.
fn cut_schemas(catalogue: &Catalogue) -> Option<Problem> {
    let mut cut = catalogue
        .tools()
        .filter(|tool| tool.0.input_schema.cuts().next().is_some());
    let (first, others) = (cut.next()?, cut.count());
    let others = if others > 0 {
        format!(", as were those of {others} more tools")
    } else {
        String::new()
    };
    let message = format!(
        "its input schema is too large for a model to read, and was cut to {MAX_SCHEMA_BYTES} bytes{others}; the \
         catalogue says where. Calls may still send what is not described; to choose what is, give an `input_schema`"
    );
    Some(Problem::of_tool(first.name(), message))
}

/// Returns an error if a tool is behind middleware that may be the app's auth, but the tool
/// list is not.
fn unguarded_list(catalogue: &Catalogue) -> Option<Problem> {
    let routed: Vec<&CatalogueEntry> = catalogue
        .tools
        .iter()
        .filter(|listed| listed.tool.route().is_some())
        .collect();
    let scoped = routed.iter().find_map(|listed| {
        listed
            .layers
            .iter()
            .find_map(|middleware| match middleware {
                Middleware::Scope(prefix) => Some((listed.tool.name(), prefix)),
                Middleware::Layer(_) => None,
            })
    });
    let cause = if let Some((tool, prefix)) = scoped {
        format!(
            "the tool `{tool}` is in the scope \"{prefix}\", which may have auth middleware, but `WebMcp` is not, so \
             anyone could read the list of tools; register `WebMcp` in that scope"
        )
    } else {
        let may_be_auth = |layer: &&Middleware| layer.to_string() != "DefaultBodyLimit";
        let (tool, layer) = routed.iter().find_map(|listed| {
            Some((listed.tool.name(), listed.layers.iter().rfind(may_be_auth)?))
        })?;
        format!(
            "middleware such as `{layer}` covers the tool `{tool}` but not the list of tools, so anyone could read \
             that list; mount `WebMcp` inside that middleware"
        )
    };
    Some(Problem::of_app(format!(
        "{cause}, or give it `require` or a `provider`. If your auth covers `WebMcp` already, as when it wraps the \
         whole app, declare `.behind_auth()`. If anyone may read the list, declare `.public_tool_list()`"
    )))
}

fn unmounted(name: &str, settings: &Settings, framework: &str) -> Problem {
    if !settings.discovered.is_empty() {
        return Problem::of_app(format!(
            "`{name}` has `#[webmcp_tool]`, but `discover` finds no route for it, so it is no tool; give it the option \
             `route = \"GET /full/path\"`. An OpenAPI document can give the route too, by its `operation_id`; {PLACEMENT}"
        ));
    }
    let krate = crate_of(name);
    let imports = if framework == "actix" {
        "`App` and `web`"
    } else {
        "`Router` and `routing`"
    };
    Problem::of_app(format!(
        "`{name}` has `#[webmcp_tool]` but is on no route that this app records, so it is no tool of this app; import {imports} \
         from `webmcp_{framework}` where it is routed. If another crate routes it, or a wrapper hides it, give it \
         the option `route = \"GET /full/path\"`, and give `WebMcp` `.discover(\"{krate}\")`, with one such call for each \
         crate that has handlers"
    ))
}

pub(super) fn log(catalogue: &Catalogue, settings: &Settings, framework: &str) {
    catalogue
        .unmounted
        .iter()
        .for_each(|name| unmounted(name, settings, framework).warn_once());
    catalogue.warnings.iter().for_each(Problem::warn_once);
}
