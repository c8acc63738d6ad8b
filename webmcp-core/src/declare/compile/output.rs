//! Derives what agents are told about a tool's result: its schema, and the fields that they can select.

use serde_json::{Value, json};

use crate::declare::builder::ResultOptions;
use crate::json::path::{FieldPath, PathCursor};
use crate::json::to_raw;
use crate::schema::keywords::{properties_within, remove_keyword};
use crate::schema::paths::{field_paths, narrow, relax};
use crate::schema::{Field, Schema, hoist, make_portable};
use crate::tool::{OutputSchema, ResultRules, fold_name};

/// The most paths that the description of the `fields` argument lists.
const MAX_LISTED_PATHS: usize = 40;

/// Returns the argument that selects result fields, if the `fields` option is set.
pub(super) fn selector(results: &ResultOptions) -> Option<Field> {
    let name = results.rules.selector.clone()?;
    let paths = selectable_paths(results);
    let description = if paths.is_empty() {
        "The fields to return, as paths that pass through arrays, such as `items.id`. By default, all.".to_owned()
    } else {
        format!(
            "The fields to return, as paths that pass through arrays. By default, all. The result has {}{}.",
            paths[..paths.len().min(MAX_LISTED_PATHS)].join(", "),
            if paths.len() > MAX_LISTED_PATHS {
                " and more"
            } else {
                ""
            }
        )
    };
    Some(Field {
        name,
        schema: json!({ "type": "array", "items": { "type": "string" }, "description": description }),
        required: false,
    })
}

/// Returns the paths of the output type that an agent can see.
fn selectable_paths(results: &ResultOptions) -> Vec<String> {
    let Some(schema) = results
        .output
        .clone()
        .and_then(|output| shown_schema(output, &results.rules))
    else {
        return Vec::new();
    };
    // The schema may still have a hidden field within a type that is used in several places.
    let has_shown_part = |path: &FieldPath| {
        results
            .rules
            .shown_paths()
            .any(|shown| PathCursor::from_top([path]).covers(shown))
    };
    let paths = field_paths(&schema, MAX_LISTED_PATHS).into_iter();
    let shown = paths.filter(|path| {
        !PathCursor::at_any_depth(&results.rules.never).covers(path)
            && (!results.rules.hides(path) || has_shown_part(path))
    });
    shown.map(|path| path.to_string()).collect()
}

/// Returns the normalized names of the fields that the tool is known to hide.
pub(super) fn hidden_names(results: &ResultOptions) -> Vec<String> {
    let last_names = results.rules.never.iter().map(FieldPath::name);
    let mut names: Vec<_> = last_names.map(fold_name).collect();
    if !results.rules.only.is_empty()
        && let Some(schema) = results.output_with_fields()
    {
        let listed = results.rules.shown_paths();
        let listed: Vec<_> = listed.flat_map(FieldPath::steps).collect();
        let unlisted = properties_within(&schema)
            .into_iter()
            .filter(|(name, _)| !listed.contains(name));
        names.extend(unlisted.map(|(name, _)| fold_name(name)));
    }
    names.retain(|name| !name.is_empty());
    names
}

/// Returns the output type's schema without the fields that the tool hides. Returns `None` if the
/// schema accepts any value or the tool has a `rewrite` function.
pub(super) fn shown_schema(schema: Schema, result_rules: &ResultRules) -> Option<Value> {
    if schema.root == json!({}) || result_rules.rewriter.is_some() {
        return None;
    }
    let mut schema: Value = schema.into_value();
    if result_rules.may_omit_parts() {
        relax(&mut schema);
        narrow(
            &mut schema,
            &PathCursor::from_top(result_rules.shown_paths()),
            &PathCursor::at_any_depth(&result_rules.never),
        );
    }
    Some(schema)
}

/// Converts a schema to the form that is published to clients as the output schema.
pub(super) fn output_schema(mut schema: Value) -> OutputSchema {
    let is_object = schema["type"] == "object";
    // Validators check `format` more strictly than parsers do, so they could fail a call that has
    // already run.
    remove_keyword(&mut schema, "format");
    hoist(&mut schema, &|_| false);
    make_portable(&mut schema);
    OutputSchema {
        is_object,
        json: to_raw(&schema),
    }
}
