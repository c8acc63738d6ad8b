//! Checks at start-up that the parameters in the mount's path limit every call to its tenant.

use std::collections::HashSet;

use super::settings::Settings;
use crate::catalogue::Catalogue;
use crate::error::Problem;
use crate::http::tenant::{is_general_name, parameter_names};
use crate::tool::{Argument, Place, Plan, Tool, fold_name};

/// Checks each parameter of `mount`, which is the path of the endpoint or of the page.
pub(super) fn errors(catalogue: &Catalogue, settings: &Settings, mount: &str) -> Vec<Problem> {
    let mut errors = Vec::new();
    for name in parameter_names(mount) {
        let tenant_places = tenant_places(catalogue, name);
        for tool in catalogue.tools() {
            let Some(plan) = tool
                .plan()
                .filter(|plan| plan.missing_tenant.iter().any(|missing| missing == name))
            else {
                continue;
            };
            let in_tenants_place = path_arguments(plan)
                .find(|(place, _)| tenant_places.contains(place))
                .map(|(_, argument)| argument);
            let suspect = in_tenants_place.or_else(|| {
                plan.arguments
                    .iter()
                    .find(|argument| resembles(argument, name))
            });
            let message = match suspect {
                Some(Argument { wire, .. }) => format!(
                    "its input `{wire}` may be the tenant `{name}` of `{mount}`, so agents could choose any tenant; add \
                     `tenant = {{ {name}: \"{wire}\" }}`, or `no_tenant` if it is not"
                ),
                None if settings.is_tenant_in_credentials => continue,
                None => format!(
                    "no input of it is known to take the tenant `{name}` of `{mount}`, so its calls would not be limited to \
                     that tenant. Name the input with `tenant = {{ {name}: \"input\" }}`, or add `no_tenant` if the tool is \
                     the same for all tenants. If callers' credentials hold only in their tenant, give `WebMcp` \
                     `.tenant_in_credentials()`"
                ),
            };
            errors.push(Problem::of_tool(tool.name(), message));
        }
    }
    errors
}

/// Returns the places at which routes have the tenant. For example, `/orgs/{org}/notes` shows that
/// `team` in `/orgs/{team}/alerts` is probably the tenant too.
fn tenant_places(catalogue: &Catalogue, name: &str) -> HashSet<String> {
    let arguments = catalogue
        .tools()
        .filter_map(Tool::plan)
        .flat_map(path_arguments);
    arguments
        .filter(|(_, argument)| argument.takes_tenant(name))
        .map(|(place, _)| place)
        .collect()
}

/// Returns true if an argument is named like `org_id` or `orgSlug`, where the tenant is `org`, or the
/// other way round.
fn resembles(argument: &Argument, tenant: &str) -> bool {
    let (own, tenant) = (fold_name(&argument.wire), fold_name(tenant));
    let extends = |long: &str, short: &str| {
        long.strip_prefix(short)
            .is_some_and(|rest| rest.is_empty() || is_general_name(rest))
    };
    !is_general_name(&tenant) && (extends(&own, &tenant) || extends(&tenant, &own))
}

/// Returns each path argument with its place, which is the route's shape up to that parameter.
fn path_arguments(plan: &Plan) -> impl Iterator<Item = (String, &Argument)> {
    plan.arguments
        .iter()
        .filter(|argument| argument.place == Place::Path)
        .filter_map(|argument| Some((plan.template.shape_up_to(&argument.wire)?, argument)))
}
