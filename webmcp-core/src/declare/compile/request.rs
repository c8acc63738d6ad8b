//! Compiles a tool that sends a request to a route.

use serde_json::Value;

use super::definition::{Compiled, define};
use super::layout::Layout;
use super::output::{hidden_names, output_schema, selector, shown_schema};
use super::{custom_schema, tenant};
use crate::declare::builder::ToolBuilder;
use crate::declare::file::add_upload;
use crate::declare::handler::Descriptor;
use crate::declare::write_names::{is_named_like_a_write, returns_nothing};
use crate::declare::{Framework, check};
use crate::error::Problem;
use crate::http::method::is_safe;
use crate::http::template::Template;
use crate::json::path::PathCursor;
use crate::json::{Json, to_raw};
use crate::schema::ServedSchema;
use crate::schema::paths::remove_optional;
use crate::schema::shape::Shapes;
use crate::tool::{Argument, Hints, KeyRules, Plan, Style, TaskPlan, Tool, ToolKind};

pub(crate) fn compile_request(
    mut tool: ToolBuilder,
    method: &str,
    template: Template,
    framework: &Framework,
) -> Result<Tool, Vec<Problem>> {
    let mut errors = check::request_errors(&tool, method);
    let mut layout = Layout::new(&tool, method, &template, framework);
    let (input_schema, shapes) = input_schema(&mut tool, &mut layout, &mut errors);
    errors.append(&mut layout.errors);

    let (calls, mut result_rules) = (std::mem::take(&mut tool.calls), tool.results.rules.clone());
    result_rules.hidden_names = hidden_names(&tool.results);
    // Redirects and responses to HEAD have no body that could match an output schema.
    let has_body = !calls.redirect_is_success && method != "HEAD";
    let output = tool
        .results
        .output
        .take()
        .filter(|_| has_body)
        .and_then(|schema| shown_schema(schema, &result_rules));
    result_rules.returns_json = output.is_some();
    result_rules.selectable_fields = result_rules.selector.as_ref().and_then(|_| output.clone());
    // A task's result comes from another route, with another type.
    let is_output_promised = result_rules.has_output_schema == Some(true) && calls.task.is_none();

    let declared_order = layout.declared_order(&tool.inputs);
    let arguments = layout.arguments.into_iter().map(|(argument, _)| Argument {
        shape: shapes.field(&argument.name),
        json_key: Json::of(&argument.wire).to_string(),
        ..argument
    });
    let mut plan = Plan {
        has_no_tenant: tool.tenant.has_none,
        missing_tenant: Vec::new(),
        method: method.to_owned(),
        template,
        arguments: arguments.collect(),
        declared_order,
        shapes,
        keys: KeyRules {
            hidden: std::mem::take(&mut tool.arguments.hidden),
            ignored_arguments: layout.read_only,
            companions: std::mem::take(&mut tool.inputs.companions),
            allows_unknown: tool.arguments.allows_unknown_keys,
            allows_mixed_variants: tool.origin.is_from_document,
        },
        body: layout.body,
        media_type: tool.inputs.media_type.take(),
        redirect_is_success: calls.redirect_is_success,
        sets_no_cookies: calls.sets_no_cookies,
        confirmation: calls.confirmation,
        takes_answers: tool.inputs.takes_answers,
        task: calls
            .task
            .and_then(|task| TaskPlan::new(task).map_err(|error| errors.push(error)).ok()),
        shown_headers: std::mem::take(&mut tool.results.shown_headers),
        result_rules,
        result_schema: output.as_ref().map(to_raw),
    };
    errors.extend(tenant::mark_inputs(&mut plan, &tool.tenant));
    let mut already_absent = tool.inputs.unlisted_fields.clone();
    already_absent.extend(layout.hidden_body.as_deref());
    errors.extend(check::plan_errors(&plan, &already_absent));
    let default_hints = default_hints(&tool, &plan);
    if !tool
        .listing
        .hints
        .read_only
        .unwrap_or(default_hints.read_only)
    {
        errors.extend(check::unnamed_query_of_write(&tool));
    } else if let Some(view) = tool
        .roles
        .page_view
        .take()
        .filter(|_| tool.roles.chosen.is_callable)
    {
        tool.roles.chosen.set_view(view);
    }
    let compiled = Compiled {
        default_hints,
        default_description: format!("{method} {}", plan.template),
        kind: ToolKind::Request(Box::new(plan)),
        input_schema,
        output_schema: output.filter(|_| is_output_promised).map(output_schema),
    };
    define(tool, compiled, errors)
}

/// Returns the schema that the app has given or else the derived one, with its shapes.
fn input_schema(
    tool: &mut ToolBuilder,
    layout: &mut Layout,
    errors: &mut Vec<String>,
) -> (ServedSchema, Shapes) {
    let Some((mut schema, mut properties)) = custom_schema::take(tool, errors) else {
        let has_files = layout
            .arguments
            .iter()
            .any(|(argument, _)| argument.style == Style::File);
        return derive_schema(tool, layout.take_schema().into_value(), has_files);
    };
    if let Some(selector) = selector(&tool.results)
        && properties.iter().all(|other| other.name != selector.name)
    {
        schema["properties"][&selector.name] = selector.schema.clone();
        properties.push(selector);
    }
    layout.conform(properties);
    (ServedSchema::as_given(&schema), Shapes::new(&schema, None))
}

/// Returns the schema that agents see, and the shapes that arguments are validated against.
///
/// The shapes cover the full schema. The served schema omits hidden inputs and is truncated to
/// the size limit.
fn derive_schema(tool: &ToolBuilder, mut schema: Value, has_files: bool) -> (ServedSchema, Shapes) {
    let shared = tool.inputs.shared.as_deref();
    let with_uploads = has_files.then(|| {
        let mut schema = schema.clone();
        add_upload(&mut schema);
        schema
    });
    let shapes = Shapes::new(
        with_uploads.as_ref().unwrap_or(&schema),
        shared.map(|shared| &shared.shapes),
    );
    if !tool.arguments.hidden.is_empty() {
        remove_optional(
            &mut schema,
            &PathCursor::at_any_depth(&tool.arguments.hidden),
        );
    }
    (
        ServedSchema::derive(schema, shared.map(|shared| &shared.served)),
        shapes,
    )
}

/// Returns the default hints for the route. Hosts run a read-only tool without asking the user, and the
/// scope `read` allows it, so a GET route that seems to be a write gets the hints of a POST.
fn default_hints(tool: &ToolBuilder, plan: &Plan) -> Hints {
    let handler = tool.origin.descriptor.map(Descriptor::function_name);
    let names = [&*tool.name, handler.unwrap_or_default()];
    // A response to HEAD or OPTIONS never has content.
    let has_no_content =
        plan.method == "GET" && tool.origin.return_type.is_some_and(returns_nothing);
    let seems_to_write = is_named_like_a_write(&names, plan.template.source())
        || plan.confirmation.is_some()
        || has_no_content;
    Hints::of_method(if is_safe(&plan.method) && seems_to_write {
        "POST"
    } else {
        &plan.method
    })
}
