//! Adds an input whose type has utoipa's `ToSchema`, `IntoParams` or both.

use serde_json::{Map, Value, json};

use super::corrections::{OptionalGroups, companions};
use super::fragment::Fragment;
use super::style::joined_list;
use crate::declare::inputs::{Inputs, Pairs, Part, Source};
use crate::declare::serde_check::Probe;
use crate::error::short_type;
use crate::schema::keywords::remove_properties;
use crate::schema::{Direction, Schema};
use crate::tool::Style;

/// All that a type's traits say about it.
#[derive(Default)]
pub(crate) struct TypedInput {
    pub(crate) type_name: &'static str,
    /// From `ToSchema`.
    pub(crate) fragment: Option<Fragment>,
    /// The OpenAPI parameters from `IntoParams`.
    pub(crate) parameters: Option<Vec<Value>>,
    /// From `Deserialize`.
    pub(crate) probe: Option<Probe>,
}

impl TypedInput {
    /// Returns the input's schema, and records in `inputs` where it differs from what serde reads.
    pub(crate) fn schema(&self, source: Source, inputs: &mut Inputs) -> Result<Schema, String> {
        let is_pairs = matches!(source, Source::Query(_) | Source::Form(_));
        let groups = if is_pairs {
            OptionalGroups::Flat
        } else {
            OptionalGroups::AllOrNone
        };
        let schema = match self.fragment.clone() {
            None => self.schema_of_parameters(groups, &mut inputs.warnings)?,
            Some(mut fragment) => {
                if source == Source::Multipart {
                    fragment.mark_files();
                }
                let mut schema = fragment.schema(Direction::Input, groups, &mut inputs.warnings)?;
                // A struct whose fields are all left out is no free-form object.
                if self.probe.and_then(Probe::field_names).is_some()
                    && schema.root["additionalProperties"] == true
                {
                    schema.root["additionalProperties"] = false.into();
                }
                if is_pairs && self.parameters.is_some() {
                    // `ToSchema` knows nothing of `#[param(ignore)]`.
                    let documented = self.schema_of_parameters(groups, &mut Vec::new())?;
                    remove_properties(&mut schema.root, &|name| {
                        documented.root["properties"].get(name).is_none()
                    });
                    // Nor does it know of `#[param(rename = ..)]`.
                    let count =
                        |schema: &Schema| schema.root["properties"].as_object().map(Map::len);
                    if count(&schema).unwrap_or(0) < count(&documented).unwrap_or(0) {
                        schema = documented;
                    }
                }
                schema
            }
        };
        if is_pairs && self.probe.and_then(Probe::field_names).is_none() {
            let grouped = match self.fragment.clone() {
                Some(fragment) => {
                    fragment.schema(Direction::Input, OptionalGroups::AllOrNone, &mut Vec::new())?
                }
                None => self.schema_of_parameters(OptionalGroups::AllOrNone, &mut Vec::new())?,
            };
            inputs.companions.append(&mut companions(&grouped));
        }
        if let Some(probe) = self.probe.filter(|_| is_pairs || source == Source::Json) {
            let differences = probe.compare(&schema);
            inputs
                .errors
                .extend(differences.errors(&short_type(self.type_name)));
            // A parameter is left out only on purpose, with `#[param(ignore)]`.
            if !is_pairs || self.parameters.is_none() {
                inputs.unlisted_fields.extend(differences.optional);
            }
        }
        Ok(schema)
    }

    fn schema_of_parameters(
        &self,
        groups: OptionalGroups,
        warnings: &mut Vec<String>,
    ) -> Result<Schema, String> {
        // `IntoParams` cannot list the schemas that it refers to, but `ToSchema` does.
        let types = self
            .fragment
            .clone()
            .unwrap_or_else(|| Fragment::new(json!({}), json!([])));
        let is_flattened = |parameter: &Value| {
            self.probe
                .is_some_and(|probe| probe.flattens(name_of(parameter)))
        };
        types
            .of_parameters(self.parameters.iter().flatten(), is_flattened)?
            .schema(Direction::Input, groups, warnings)
    }

    /// Records which lists of a query or a form are sent as one text.
    pub(crate) fn add_styles(&self, part: &mut Part) {
        let (Source::Query(pairs) | Source::Form(pairs)) = part.source else {
            return;
        };
        for parameter in self.parameters.iter().flatten() {
            let name = name_of(parameter);
            let Some(joined) = joined_list(parameter, &part.schema.root["properties"][name]) else {
                continue;
            };
            // If the field is a plain `Vec`, the documented style is a mistake, and the extractor's own is right.
            let style = match (
                self.probe.is_some_and(|probe| probe.reads_sequence(name)),
                pairs,
            ) {
                (true, Pairs::Lists) => Style::List(""),
                (true, Pairs::Nested) => Style::Nested,
                _ => joined,
            };
            part.styles.insert(name.to_owned(), style);
        }
    }
}

fn name_of(parameter: &Value) -> &str {
    parameter["name"].as_str().unwrap_or_default()
}
