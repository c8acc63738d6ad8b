//! Merges an object and its variants into one struct, because tool arguments are flat.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::schemas::TAG_MARK;
use crate::error::quoted;
use crate::schema::Schema;
use crate::schema::bundle::DEFS;
use crate::schema::keywords::describe;

/// Returns true if `schema` is a base type whose discriminator chooses among its subtypes.
pub(super) fn is_family(schema: &Value) -> bool {
    schema.get(TAG_MARK).is_some()
}

/// Returns an object schema with the fields of `schema` and of all its variants, or `None` if some
/// fields cannot be determined.
pub(super) fn as_one_struct(schema: &Schema) -> Option<Value> {
    let fields = collect(&schema.root, schema, schema.root[TAG_MARK].as_str())?;
    let required: Vec<_> = fields
        .iter()
        .filter(|(_, field)| field.required)
        .map(|(name, _)| name.clone())
        .collect();
    let properties: serde_json::Map<_, _> = fields
        .iter()
        .map(|(name, field)| (name.clone(), field.schema()))
        .collect();
    (!properties.is_empty()).then(|| {
        json!({ "type": "object", "properties": properties, "required": required, "examples": schema.root["examples"] })
    })
}

#[derive(Default)]
struct VariantField {
    /// The distinct schemas that the variants give this field.
    schemas: Vec<Value>,
    required: bool,
    notes: Vec<String>,
}

type VariantFields = BTreeMap<String, VariantField>;

fn collect(part: &Value, whole: &Schema, tag: Option<&str>) -> Option<VariantFields> {
    if part.get("type").is_some_and(|kind| kind != "object") {
        return None;
    }
    let list = |keyword| part[keyword].as_array().into_iter().flatten();
    let own = part["properties"].as_object().into_iter().flatten();
    let mut fields: VariantFields = own
        .map(|(name, schema)| {
            (
                name.clone(),
                VariantField {
                    schemas: vec![schema.clone()],
                    ..VariantField::default()
                },
            )
        })
        .collect();
    let target = match part["$ref"].as_str() {
        Some(reference) => Some(whole.defs.get(reference.strip_prefix(DEFS)?)?),
        None => None,
    };
    let parts = target
        .into_iter()
        .chain(list("allOf"))
        .map(|part| collect(part, whole, tag));
    let unions = ["oneOf", "anyOf"].map(|union| {
        Some(either(
            list(union)
                .map(|variant| collect(variant, whole, tag))
                .collect::<Option<_>>()?,
            tag,
        ))
    });
    for more in parts.chain(unions) {
        for (name, field) in more? {
            let own = fields.entry(name.clone()).or_default();
            own.required |= field.required;
            own.notes.extend(field.notes);
            // The variants list the tag's values more precisely than their base type does.
            if own.schemas.is_empty()
                || (tag == Some(&name) && own.schemas[0].get("enum").is_none())
            {
                own.schemas = field.schemas;
            }
        }
    }
    for name in list("required").filter_map(Value::as_str) {
        fields.entry(name.to_owned()).or_default().required = true;
    }
    Some(fields)
}

/// Merges the fields of all variants, and notes on each field which variants have or require it.
fn either(variants: Vec<VariantFields>, tag: Option<&str>) -> VariantFields {
    let labels: Vec<_> = variants
        .iter()
        .map(|fields| {
            tag.and_then(|tag| fields.get(tag))
                .map(VariantField::values)
        })
        .collect();
    let when = |holds: &dyn Fn(&VariantFields) -> bool| {
        let chosen = variants
            .iter()
            .zip(&labels)
            .filter(|(fields, _)| holds(fields));
        let values: Vec<_> = chosen
            .flat_map(|(_, values)| values.iter().flatten())
            .collect();
        tag.filter(|_| !values.is_empty())
            .map(|tag| format!("`{tag}` is {}", quoted(values)))
    };
    let mut all = VariantFields::new();
    for (name, field) in variants.iter().flatten() {
        let merged = all.entry(name.clone()).or_insert_with(|| {
            let has = |fields: &VariantFields| fields.contains_key(name);
            let needs =
                |fields: &VariantFields| fields.get(name).is_some_and(|field| field.required);
            let required = variants.iter().all(needs);
            let only = when(&has)
                .filter(|_| !variants.iter().all(has))
                .map(|case| format!("Only when {case}."));
            let needed = when(&needs)
                .filter(|_| !required)
                .map(|case| format!("Required when {case}."));
            VariantField {
                schemas: Vec::new(),
                required,
                notes: only.into_iter().chain(needed).collect(),
            }
        });
        for schema in &field.schemas {
            if !merged.schemas.contains(schema) {
                merged.schemas.push(schema.clone());
            }
        }
    }
    all
}

impl VariantField {
    fn values(&self) -> Vec<&str> {
        self.schemas
            .iter()
            .filter_map(|schema| schema["enum"].as_array())
            .flatten()
            .filter_map(Value::as_str)
            .collect()
    }

    fn schema(&self) -> Value {
        let are_enums = self
            .schemas
            .iter()
            .all(|schema| schema["type"] == "string" && schema["enum"].is_array());
        let mut schema = match &self.schemas[..] {
            [] => json!({}),
            [only] => only.clone(),
            [first, ..] if are_enums => {
                let mut merged = first.clone();
                merged["enum"] = self.values().into();
                merged
            }
            several => json!({ "anyOf": several }),
        };
        if let Some(keywords) = schema.as_object_mut() {
            describe(keywords, &self.notes);
        }
        schema
    }
}
