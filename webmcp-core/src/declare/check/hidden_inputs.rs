//! Checks the paths of the option `hide` against a tool's arguments.

use crate::error::quoted;
use crate::json::path::{FieldPath, PathCursor};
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
pub(super) fn check(path: &FieldPath, plan: &Plan) -> Option<String> {
    if plan
        .arguments
        .iter()
        .any(|argument| argument.name == path.as_str())
    {
        return None;
    }
    let start = PathCursor::from_top([path]);
    let mut matches = PathTargets::default();
    for argument in plan.arguments.iter().filter(|argument| argument.may_nest()) {
        let cursor = start.enter(&argument.name);
        if cursor.is_on_a_path() {
            follow(
                plan,
                plan.shapes
                    .get(argument.shape.map_or(ANY, |field| field.shape)),
                &cursor,
                &mut matches,
            );
        }
    }
    for shape in plan.nested_shapes() {
        follow_fields(plan, shape, &start, &mut matches);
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
fn follow(plan: &Plan, shape: &Shape, path: &PathCursor<'_>, matches: &mut PathTargets) {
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

fn follow_fields(plan: &Plan, shape: &Shape, path: &PathCursor<'_>, matches: &mut PathTargets) {
    for (name, field) in shape.objects.iter().flat_map(|object| &object.fields) {
        let inner = path.enter(name);
        if inner.is_at_end() {
            matches.has_required |= field.required;
            matches.has_optional |= !field.required;
        } else if inner.is_on_a_path() {
            follow(plan, plan.shapes.get(field.shape), &inner, matches);
        }
    }
}
