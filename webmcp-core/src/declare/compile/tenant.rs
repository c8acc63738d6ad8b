//! Finds the inputs that take the tenant of the mount's path.

use crate::declare::builder::TenantOptions;
use crate::error::quoted;
use crate::http::template::Template;
use crate::http::tenant::is_general_name;
use crate::tool::{Argument, Place, Plan};

/// Marks each argument that takes a parameter of the mount, and records the parameters that nothing
/// takes. Returns the errors in the tool's options.
pub(super) fn mark_inputs(plan: &mut Plan, options: &TenantOptions) -> Vec<String> {
    let Some(mount) = &options.mount else {
        return Vec::new();
    };
    let names: Vec<_> = mount
        .parameters()
        .iter()
        .map(|parameter| &parameter.name)
        .collect();
    let mut errors = Vec::new();
    for (parameter, input) in &options.inputs {
        if !names.contains(&parameter) {
            errors.push(format!(
                "`tenant` names `{parameter}`, which is no parameter of `{mount}`; choose from {}",
                quoted(&names)
            ));
        } else if !plan
            .arguments
            .iter()
            .any(|argument| argument.is_called(input))
            && !is_nested_field(plan, parameter, input)
        {
            let known = quoted(plan.arguments.iter().map(|argument| &argument.name));
            errors.push(format!("`tenant` names the input `{input}`, which is no argument; the arguments are {known}"));
        }
    }
    for name in names {
        let chosen: Vec<_> = options
            .inputs
            .iter()
            .filter(|(parameter, _)| parameter == name)
            .map(|(_, input)| input)
            .collect();
        for argument in &mut plan.arguments {
            let is_chosen = chosen.iter().any(|input| argument.is_called(input));
            let is_evident = chosen.is_empty()
                && !options.has_none
                && is_evident(argument, &plan.template, mount, name);
            if is_chosen || is_evident {
                argument.tenant = Some(name.clone());
            }
        }
        let is_marked = plan
            .arguments
            .iter()
            .any(|argument| argument.tenant.as_ref() == Some(name));
        if !is_marked && chosen.is_empty() && (is_general_name(name) || !plan.always_takes(name)) {
            plan.missing_tenant.push(name.clone());
        }
    }
    errors
}

/// Returns true if `input` is a field within an argument, which a binding of `parameter` reaches.
fn is_nested_field(plan: &Plan, parameter: &str, input: &str) -> bool {
    let mut objects = plan.nested_shapes().flat_map(|shape| &shape.objects);
    parameter == input
        && !is_general_name(parameter)
        && objects.any(|object| object.fields.contains_key(input))
}

/// Returns true if the route's prefix or the argument's name shows that it takes `parameter`.
fn is_evident(argument: &Argument, route: &Template, mount: &Template, parameter: &str) -> bool {
    let has_mounts_prefix = argument.place == Place::Path
        && route.shape_up_to(&argument.wire) == mount.shape_up_to(parameter);
    let is_renamed_to_it = argument.name == parameter && argument.wire != parameter;
    has_mounts_prefix
        || is_renamed_to_it
        || (argument.is_called(parameter) && !is_general_name(parameter))
}
