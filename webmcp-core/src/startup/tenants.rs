//! Checks at start-up that the parameters in the mount's path limit every call to its tenant.

use std::collections::HashMap;

use super::settings::Settings;
use crate::catalogue::Catalogue;
use crate::error::Problem;
use crate::http::tenant::parameter_names;
use crate::tool::{Argument, Place, Plan, Tool};

/// Checks each parameter of `mount`, which is the path of the endpoint or of the page.
pub(super) fn review(
    catalogue: &mut Catalogue,
    settings: &Settings,
    mount: &str,
    errors: &mut Vec<Problem>,
) {
    for name in parameter_names(mount) {
        errors.extend(misnamed_parameters(catalogue, name));
        if !is_unused(catalogue, name) {
            continue;
        }
        let problem = Problem::of_app(format!(
            "no tool has an argument `{name}`, so calls through `{mount}` are not limited to their tenant; \
             give the parameter the name that your routes use, or bind the tenant in a `provider`"
        ));
        // A provider can pass the tenant on in another way, such as a header.
        if settings.providers > 0 {
            catalogue.warnings.push(problem);
        } else {
            errors.push(problem);
        }
    }
}

/// Returns true if the app has request tools, and none of them has an argument with this name.
fn is_unused(catalogue: &Catalogue, name: &str) -> bool {
    let plans = || catalogue.tools().filter_map(Tool::plan);
    let mut arguments = plans().flat_map(|plan| &plan.arguments);
    plans().next().is_some() && !arguments.any(|argument| argument.is_called(name))
}

/// Returns an error for each route that calls the tenant by another name, because agents could
/// fill in any tenant there. For example, `/orgs/{org}/notes` shows that `org_id` in
/// `/orgs/{org_id}/alerts` is the tenant too.
fn misnamed_parameters(catalogue: &Catalogue, name: &str) -> Vec<Problem> {
    let mut tenant_places = HashMap::new();
    for plan in catalogue.tools().filter_map(Tool::plan) {
        for (place, argument) in path_arguments(plan) {
            if argument.is_called(name) {
                tenant_places.entry(place).or_insert(&plan.template);
            }
        }
    }

    let mut errors = Vec::new();
    for tool in catalogue.tools() {
        for (place, argument) in tool.plan().into_iter().flat_map(path_arguments) {
            let own = &argument.wire;
            let is_renamed = argument.name != *own;
            if let Some(other) = tenant_places.get(&place)
                && !argument.is_called(name)
                && !is_renamed
            {
                errors.push(Problem::of_tool(tool.name(), format!(
                    "its route has `{own}` where `{other}` has the tenant `{name}`, so agents could choose any tenant; \
                     add `rename = {{ {name}: \"{own}\" }}`, or rename it to something else if it is not the tenant"
                )));
            }
        }
    }
    errors
}

/// Returns each path argument with its place, which is the route's shape up to that parameter.
fn path_arguments(plan: &Plan) -> impl Iterator<Item = (String, &Argument)> {
    plan.arguments
        .iter()
        .filter(|argument| argument.place == Place::Path)
        .filter_map(|argument| Some((plan.template.shape_up_to(&argument.wire)?, argument)))
}
