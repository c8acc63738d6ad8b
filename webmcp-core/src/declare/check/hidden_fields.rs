//! Checks the paths of `never_fields`, `only_fields` and `always_fields` against a tool's output
//! type.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::declare::builder::ResultOptions;
use crate::json::path::PathCursor;
use crate::schema::keywords::{has_open_part, properties_within};
use crate::schema::paths::{has_path, has_path_within, narrow};
use crate::tool::{fold_name, is_credential};

/// Returns an error for each misspelled path in `never_fields`, because a typo would leave the
/// real field visible. A credential that is neither hidden nor listed is an error too, because it would
/// be removed, and a secret that the route gives only once would be lost.
pub(super) fn errors(results: &ResultOptions) -> Vec<String> {
    let unknown = unknown_hidden_paths(results).into_iter();
    let mut errors: Vec<_> = unknown
        .filter(|unknown| unknown.is_certain)
        .map(|unknown| unknown.message)
        .collect();
    if !errors.is_empty() {
        return errors;
    }
    for name in undecided_credentials(results) {
        errors.push(format!(
            "its output has the field `{name}`, which looks like a credential; hide it with `never_fields = [\"{name}\"]`, \
             or list it in `always_fields` or `only_fields` if the model needs it"
        ));
    }
    errors
}

pub(super) fn warnings(results: &ResultOptions) -> Vec<String> {
    let unknown = unknown_hidden_paths(results).into_iter();
    let mut warnings: Vec<_> = unknown
        .filter(|unknown| !unknown.is_certain)
        .map(|unknown| unknown.message)
        .collect();
    let Some(schema) = results.output_with_fields() else {
        return warnings;
    };
    for path in results.rules.always.iter().chain(&results.rules.only) {
        if !has_path(&schema, path) {
            warnings.push(format!(
                "its output has no field `{path}`; check the spelling"
            ));
        }
    }
    warnings
}

fn unknown_hidden_paths(results: &ResultOptions) -> Vec<UnknownPath> {
    if results.rules.never.is_empty() {
        return Vec::new();
    }
    let Some(schema) = results.output_with_fields() else {
        return Vec::new();
    };
    let mut unknown = Vec::new();
    for path in results
        .rules
        .never
        .iter()
        .filter(|path| !has_path_within(&schema, path))
    {
        let name = path.name();
        let mut names = properties_within(&schema)
            .into_iter()
            .map(|(other, _)| other);
        let similar = names.find(|other| *other != name && is_similar(name, other));
        let hint = similar
            .map(|other| format!(" (it has `{other}`)"))
            .unwrap_or_default();
        unknown.push(UnknownPath {
            // A map or a `Value` could hold a field of any name.
            is_certain: similar.is_some() || !has_open_part(&schema),
            message: format!(
                "`never_fields` names `{path}`, but its output has no such field{hint}; correct the path, or write \
                 `output = serde_json::Value` if the response holds more than its type says"
            ),
        });
    }
    unknown
}

/// Returns the names of the output's credentials that the tool neither hides nor lists.
fn undecided_credentials(results: &ResultOptions) -> BTreeSet<String> {
    let (rules, Some(mut schema)) = (&results.rules, results.output_with_fields()) else {
        return BTreeSet::new();
    };
    if rules.hides_fields() {
        narrow(
            &mut schema,
            &PathCursor::from_top(rules.shown_paths()),
            &PathCursor::at_any_depth(&rules.never),
        );
    }
    let mentioned = || rules.never.iter().chain(&rules.only).chain(&rules.always);
    let may_be_text = |field: &Value| {
        !matches!(
            field["type"].as_str(),
            Some("array" | "boolean" | "integer" | "number" | "object")
        )
    };
    let fields = properties_within(&schema).into_iter();
    let undecided = fields.filter(|(name, field)| {
        is_credential(name) && may_be_text(field) && mentioned().all(|path| path.name() != *name)
    });
    undecided.map(|(name, _)| name.to_owned()).collect()
}

struct UnknownPath {
    message: String,
    is_certain: bool,
}

fn is_similar(name: &str, other: &str) -> bool {
    let allowed_edits = if name.len() < 8 { 1 } else { 2 };
    strsim::osa_distance(&fold_name(name), &fold_name(other)) <= allowed_edits
}
