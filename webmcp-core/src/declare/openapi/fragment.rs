//! Reads a piece of an OpenAPI document that utoipa has made for one type or one handler.

use serde_json::{Map, Value, json};

use super::corrections::{OptionalGroups, correct, inside_option};
use crate::declare::reads::File;
use crate::schema::{Direction, Schema, fields};

const COMPONENTS: &str = "#/components/schemas/";

/// A schema or an operation, with the named schemas that it may refer to.
#[doc(hidden)]
#[derive(Debug, Clone, Hash)]
pub struct Fragment {
    pub(super) root: Value,
    /// An array of pairs of a name and a schema. A name may occur several times.
    named: Value,
    /// The name by which a recursive type refers to `root`.
    own_name: Option<String>,
}

impl Fragment {
    pub fn new(root: Value, named: Value) -> Self {
        Self {
            root,
            named,
            own_name: None,
        }
    }

    pub fn called(self, name: &str) -> Self {
        Self {
            own_name: Some(name.to_owned()),
            ..self
        }
    }

    /// Returns a part of this fragment.
    pub(super) fn with_root(&self, root: Value) -> Self {
        Self::new(root, self.named.clone())
    }

    /// Follows `schema` if it is a reference. Returns `None` if utoipa has given only the type's name.
    pub(super) fn resolve<'a>(&'a self, schema: &'a Value) -> Option<&'a Value> {
        let Some(name) = referenced_name(schema) else {
            return Some(schema);
        };
        let mut pairs = self.named.as_array()?.iter();
        pairs.find(|pair| pair[0] == name).map(|pair| &pair[1])
    }

    /// Returns this fragment with the [corrections](super::corrections) applied.
    pub(super) fn corrected(&self, groups: OptionalGroups) -> Self {
        let mut copy = self.clone();
        let resolve = |schema: &Value| self.resolve(schema).cloned();
        correct(&mut copy.root, &resolve, groups);
        correct(&mut copy.named, &resolve, groups);
        copy
    }

    /// Returns the object that has a property for each of these OpenAPI parameters. A parameter that
    /// `is_flattened` stands for its own fields.
    pub(super) fn of_parameters<'a>(
        &self,
        parameters: impl Iterator<Item = &'a Value>,
        is_flattened: impl Fn(&Value) -> bool,
    ) -> Result<Self, String> {
        let (mut properties, mut required, mut parts) = (Map::new(), Vec::new(), Vec::new());
        for parameter in parameters {
            let name = parameter["name"].as_str().unwrap_or_default();
            let mut schema = match &parameter["schema"] {
                schema @ Value::Object(_) => schema.clone(),
                _ => json!({ "type": "string" }),
            };
            let inner = inside_option(&schema).unwrap_or(&schema);
            let target = self.resolve(inner);
            let may_have_fields = target
                .is_none_or(|target| target["type"] == "object" || target.get("allOf").is_some());
            if may_have_fields && is_flattened(parameter) {
                if target.is_none() {
                    let held = referenced_name(inner).unwrap_or_default();
                    return Err(format!(
                        "`{name}` stands for the fields of `{held}`, of which utoipa gives only the name; add \
                         `#[param(inline)]` to the field, or write `inline({held})` in `params`"
                    ));
                }
                let is_required = parameter["required"] == true;
                parts.push(if is_required {
                    inner.clone()
                } else {
                    json!({ "oneOf": [{ "type": "null" }, inner] })
                });
                continue;
            }
            for keyword in ["description", "example"] {
                if let Some(value) = parameter.get(keyword) {
                    schema[keyword] = value.clone();
                }
            }
            if parameter["required"] == true {
                required.push(name);
            }
            properties.insert(name.to_owned(), schema);
        }
        parts.push(json!({ "type": "object", "properties": properties, "required": required }));
        Ok(self.with_root(json!({ "allOf": parts })))
    }

    /// Makes each binary field of a multipart body a file.
    pub(super) fn mark_files(&mut self) {
        let is_binary =
            |schema: &Value| schema["format"] == "binary" || schema["contentMediaType"].is_string();
        let Ok(Schema { root: file, .. }) = Schema::of::<File>(Direction::Input) else {
            return;
        };
        let fields = self
            .root
            .get_mut("properties")
            .and_then(Value::as_object_mut);
        for field in fields.into_iter().flat_map(Map::values_mut) {
            if is_binary(field) {
                field.clone_from(&file);
            } else if is_binary(&field["items"]) {
                field["items"].clone_from(&file);
            }
        }
    }

    /// Returns the schema of an output.
    pub(crate) fn output_schema(&self) -> Result<Schema, String> {
        self.schema(
            Direction::Output,
            OptionalGroups::AllOrNone,
            &mut Vec::new(),
        )
    }

    pub(super) fn schema(
        &self,
        direction: Direction,
        groups: OptionalGroups,
        warnings: &mut Vec<String>,
    ) -> Result<Schema, String> {
        let corrected = self.corrected(groups);
        let mut schema =
            Schema::within(&corrected.document(warnings)?, &corrected.root, direction)?;
        // In OpenAPI, an object that says nothing about its keys is free-form.
        let has = |keyword| schema.root.get(keyword).is_some();
        if fields(&schema.root).is_some() && !has("properties") && !has("additionalProperties") {
            schema.root["additionalProperties"] = true.into();
        }
        Ok(schema)
    }

    /// Returns an OpenAPI document with every named schema that `root` leads to.
    pub(super) fn document(&self, warnings: &mut Vec<String>) -> Result<Value, String> {
        let mut schemas = Map::new();
        let mut wanted = Vec::new();
        collect_names(&self.root, &mut wanted);
        while let Some(name) = wanted.pop() {
            if schemas.contains_key(name) {
                continue;
            }
            let pairs = self.named.as_array().into_iter().flatten();
            let mut candidates = pairs.filter(|pair| pair[0] == name).map(|pair| &pair[1]);
            let own = (self.own_name.as_deref() == Some(name)).then_some(&self.root);
            let Some(schema) = candidates.next().or(own) else {
                warnings.push(format!(
                    "utoipa gives only the name of the type `{name}`, so agents are not told its values; add \
                     `#[param(inline)]` to the field, or derive `ToSchema` for the struct that has it"
                ));
                schemas.insert(name.to_owned(), json!({}));
                continue;
            };
            if candidates.any(|other| other != schema) {
                return Err(format!(
                    "two different types have the name `{name}` in utoipa; give one another name with `#[schema(as = ..)]`"
                ));
            }
            collect_names(schema, &mut wanted);
            schemas.insert(name.to_owned(), schema.clone());
        }
        Ok(json!({ "components": { "schemas": schemas } }))
    }
}

/// Appends the name of each schema that `value` refers to.
fn collect_names<'a>(value: &'a Value, names: &mut Vec<&'a str>) {
    match value {
        Value::Object(members) => {
            names.extend(referenced_name(value));
            members
                .values()
                .for_each(|member| collect_names(member, names));
        }
        Value::Array(items) => items.iter().for_each(|item| collect_names(item, names)),
        _ => {}
    }
}

fn referenced_name(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix(COMPONENTS)
}
