//! Checks the paths of the option `hide` against a tool's arguments.

use crate::error::quoted;
use crate::json::select::after;
use crate::schema::shape::{ANY, ScalarKind, Shape};
use crate::tool::Plan;

/// The kinds of field that a `hide` path matches.
#[derive(Default)]
struct PathTargets {
    /// Whether the path matches an optional field, or a key of an object that accepts any key.
    has_optional: bool,
    has_required: bool,
}

/// Returns an error if `path` matches a required field or matches nothing.
///
/// The path may start at an argument or at any field nested within an argument.
pub(super) fn check(path: &str, plan: &Plan) -> Option<String> {
    if plan.arguments.iter().any(|argument| argument.name == path) {
        return None;
    }
    let mut matches = PathTargets::default();
    for argument in plan.arguments.iter().filter(|argument| argument.may_nest()) {
        if let Some(rest) = after(path, &argument.name) {
            follow(
                plan,
                plan.shapes
                    .get(argument.shape.map_or(ANY, |field| field.shape)),
                rest,
                &mut matches,
            );
        }
    }
    for shape in plan.nested_shapes() {
        follow_fields(plan, shape, path, &mut matches);
    }
    if matches.has_required {
        return Some(format!(
            "`hide` names `{path}`, which the handler needs; let a provider `bind` it instead"
        ));
    }
    if matches.has_optional {
        return None;
    }
    let arguments = quoted(plan.arguments.iter().map(|argument| &argument.name));
    Some(format!(
        "`hide` names `{path}`, which is no argument and no field of one; the arguments are {arguments}"
    ))
}

/// Follows the rest of a path into a value of the given shape, descending through any arrays.
fn follow(plan: &Plan, shape: &Shape, path: &str, matches: &mut PathTargets) {
    let (mut pending, mut seen) = (vec![shape], Vec::new());
    while let Some(shape) = pending.pop() {
        matches.has_optional |= shape.kinds.contains(&ScalarKind::Any)
            || shape.objects.iter().any(|object| object.is_open);
        follow_fields(plan, shape, path, matches);
        for id in shape
            .arrays
            .iter()
            .flat_map(|array| array.prefix.iter().chain([&array.rest]))
        {
            if !seen.contains(id) {
                seen.push(*id);
                pending.push(plan.shapes.get(*id));
            }
        }
    }
}

fn follow_fields(plan: &Plan, shape: &Shape, path: &str, matches: &mut PathTargets) {
    for (name, field) in shape.objects.iter().flat_map(|object| &object.fields) {
        match after(path, name) {
            Some("") if field.required => matches.has_required = true,
            Some("") => matches.has_optional = true,
            Some(rest) => follow(plan, plan.shapes.get(field.shape), rest, matches),
            None => {}
        }
    }
}
