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
            let message = tool
                .plan()
                .and_then(|plan| error(plan, name, &tenant_places, settings));
            errors.extend(message.map(|message| {
                Problem::of_tool(tool.name(), format!("under `{mount}`, {message}"))
            }));
        }
    }
    errors
}

fn error(
    plan: &Plan,
    name: &str,
    tenant_places: &HashSet<String>,
    settings: &Settings,
) -> Option<String> {
    let mut unmarked = plan
        .arguments
        .iter()
        .filter(|argument| !argument.hidden && argument.tenant.is_none());
    let is_bound_by_name = |argument: &Argument| !is_general_name(name) && argument.is_called(name);
    if plan.has_no_tenant {
        return unmarked.any(is_bound_by_name).then(|| {
            format!("its input `{name}` gets the tenant; remove `no_tenant`, or give the input another name in the handler")
        });
    }
    let is_missing = plan.missing_tenant.iter().any(|missing| missing == name);
    let is_in_tenants_place = |argument: &Argument| {
        argument.place == Place::Path
            && plan
                .template
                .shape_up_to(&argument.wire)
                .is_some_and(|place| tenant_places.contains(&place))
    };
    let is_suspect = |argument: &&Argument| {
        let is_renamed = argument.name != argument.wire;
        !is_bound_by_name(argument)
            && (resembles(&argument.name, name) || (!is_renamed && is_in_tenants_place(argument)))
    };
    if let Some(Argument { wire, .. }) = unmarked.find(is_suspect) {
        return Some(format!(
            "its input `{wire}` may be the tenant, so agents could choose any tenant; add `tenant = {{ {name}: \"{wire}\" }}`. If it \
             is something else, `rename` it, or add `no_tenant`"
        ));
    }
    if !is_missing {
        return None;
    }
    let mut fields = plan
        .nested_shapes()
        .flat_map(|shape| &shape.objects)
        .flat_map(|object| object.fields.keys());
    if let Some(field) = fields.find(|field| resembles(field, name)) {
        return Some(format!(
            "its field `{field}` may be the tenant, but not every call would have the tenant in it; give the handler an input \
             `{name}` that is in every request. If the tool is safe as it is, add `no_tenant`"
        ));
    }
    (!settings.is_tenant_in_credentials).then(|| {
        format!(
            "no input of it is known to take the tenant, so its calls would not be limited to that tenant. Name the input with \
             `tenant = {{ {name}: \"input\" }}`, or add `no_tenant` if the tool is the same for all tenants. If callers' \
             credentials hold only in their tenant, give `WebMcp` `.tenant_in_credentials()`"
        )
    })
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

/// Returns true if an input is named like `org_id` or `orgSlug`, where the tenant is `org`, or the
/// other way round.
fn resembles(input: &str, tenant: &str) -> bool {
    let (own, tenant) = (fold_name(input), fold_name(tenant));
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
