//! Checks the paths of `never_fields`, `only_fields` and `always_fields` against a tool's output
//! type.

use serde_json::Value;

use crate::declare::builder::ResultOptions;
use crate::schema::keywords::{has_open_part, properties_within};
use crate::schema::paths::{has_path, has_path_within};
use crate::tool::fold_name;

/// Field names that clearly hold a credential, as normalized by [`fold_name`].
const CREDENTIALS: &[&str] = &[
    "accesstoken",
    "apikey",
    "apisecret",
    "apitoken",
    "authtoken",
    "bearertoken",
    "clientsecret",
    "hashedpassword",
    "idtoken",
    "jwt",
    "passwd",
    "password",
    "passwordhash",
    "privatekey",
    "pwd",
    "newpwd",
    "newpassword",
    "refreshtoken",
    "secret",
    "secretkey",
    "sessiontoken",
    "token",
];

/// Returns an error for each misspelled path in `never_fields`, because a typo would leave the
/// real field visible.
pub(super) fn errors(results: &ResultOptions) -> Vec<String> {
    let unknown = unknown_hidden_paths(results).into_iter();
    unknown
        .filter(|unknown| unknown.is_certain)
        .map(|unknown| unknown.message)
        .collect()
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
    for name in visible_credentials(results, &schema) {
        warnings.push(format!(
            "its output has the field `{name}`, which looks like a credential and is shown to the model; hide it \
             with `never_fields = [\"{name}\"]`, or list it in `only_fields` if the model needs it"
        ));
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

fn visible_credentials<'a>(results: &ResultOptions, schema: &'a Value) -> Vec<&'a str> {
    if !results.rules.only.is_empty() || results.rules.rewriter.is_some() {
        return Vec::new();
    }
    let is_hidden = |name| {
        results
            .rules
            .never
            .iter()
            .any(|path| path.steps().any(|step| step == name))
    };
    let mut names = Vec::new();
    for (name, field) in properties_within(schema) {
        let may_be_text = !matches!(
            field["type"].as_str(),
            Some("boolean" | "integer" | "number" | "object")
        );
        if may_be_text
            && CREDENTIALS.contains(&&*fold_name(name))
            && !is_hidden(name)
            && !names.contains(&name)
        {
            names.push(name);
        }
    }
    names
}

struct UnknownPath {
    message: String,
    is_certain: bool,
}

fn is_similar(name: &str, other: &str) -> bool {
    let allowed_edits = if name.len() < 8 { 1 } else { 2 };
    strsim::osa_distance(&fold_name(name), &fold_name(other)) <= allowed_edits
}
