//! Checks the paths of `never_fields`, `only_fields` and `always_fields` against a tool's output
//! type.

use serde_json::Value;

use crate::declare::builder::ToolBuilder;
use crate::json::path::FieldPath;
use crate::schema::Schema;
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

impl ToolBuilder {
    /// Returns an error for each misspelled path in `never_fields`, because a typo would leave the
    /// real field visible.
    pub(in crate::declare) fn hidden_field_errors(&self) -> Vec<String> {
        let unknown = self.unknown_hidden_paths().into_iter();
        unknown
            .filter(|unknown| unknown.is_certain)
            .map(|unknown| unknown.message)
            .collect()
    }

    pub(in crate::declare) fn hidden_field_warnings(&self) -> Vec<String> {
        let unknown = self.unknown_hidden_paths().into_iter();
        let mut warnings: Vec<_> = unknown
            .filter(|unknown| !unknown.is_certain)
            .map(|unknown| unknown.message)
            .collect();
        let Some(schema) = self.output_with_fields() else {
            return warnings;
        };
        for path in self.shaping.always.iter().chain(&self.shaping.only) {
            if !has_path(&schema, path) {
                warnings.push(format!(
                    "its output has no field `{path}`; check the spelling"
                ));
            }
        }
        for name in self.visible_credentials(&schema) {
            warnings.push(format!(
                "its output has the field `{name}`, which looks like a credential and is shown to the model; hide it \
                 with `never_fields = [\"{name}\"]`, or list it in `only_fields` if the model needs it"
            ));
        }
        warnings
    }

    /// Returns the normalized names of the fields that the tool is known to hide.
    pub(in crate::declare) fn hidden_names(&self) -> Vec<String> {
        let last_names = self.shaping.never.iter().map(FieldPath::name);
        let mut names: Vec<_> = last_names.map(fold_name).collect();
        if !self.shaping.only.is_empty()
            && let Some(schema) = self.output_with_fields()
        {
            let listed = self.shaping.shown_paths();
            let listed: Vec<_> = listed.flat_map(FieldPath::steps).collect();
            let unlisted = properties_within(&schema)
                .into_iter()
                .filter(|(name, _)| !listed.contains(name));
            names.extend(unlisted.map(|(name, _)| fold_name(name)));
        }
        names.retain(|name| !name.is_empty());
        names
    }

    /// Returns the schema of the output type, if the type is known and has at least one named
    /// field.
    fn output_with_fields(&self) -> Option<Value> {
        let schema = self.output.clone().map(Schema::into_value)?;
        (!properties_within(&schema).is_empty()).then_some(schema)
    }

    fn unknown_hidden_paths(&self) -> Vec<UnknownPath> {
        if self.shaping.never.is_empty() {
            return Vec::new();
        }
        let Some(schema) = self.output_with_fields() else {
            return Vec::new();
        };
        let mut unknown = Vec::new();
        for path in self
            .shaping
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

    fn visible_credentials<'a>(&self, schema: &'a Value) -> Vec<&'a str> {
        if !self.shaping.only.is_empty() || self.shaping.rewriter.is_some() {
            return Vec::new();
        }
        let is_hidden = |name| {
            self.shaping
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
}

struct UnknownPath {
    message: String,
    is_certain: bool,
}

fn is_similar(name: &str, other: &str) -> bool {
    let allowed_edits = if name.len() < 8 { 1 } else { 2 };
    strsim::osa_distance(&fold_name(name), &fold_name(other)) <= allowed_edits
}
