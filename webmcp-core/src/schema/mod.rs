//! Converts schemas from schemars or an OpenAPI document into schemas that real hosts accept.
//!
//! `bundle` inlines references, and `normalize` rewrites equivalent schemas into one form. The rest
//! of the core works with that form. A schema that is served also goes through `portable`, which
//! drops some constraints, and through `truncate` if it is too large. `shape` compiles the types
//! that arguments are coerced to.

pub(crate) mod bundle;
#[cfg(feature = "ask")]
pub(crate) mod form;
pub(crate) mod keywords;
#[cfg(feature = "openapi")]
pub(crate) mod library;
pub(crate) mod paths;
pub(crate) mod shape;

mod field_order;
mod hoist;
mod inspect;
mod merge;
mod normalize;
mod pattern;
mod portable;
mod served;
mod shared;
mod truncate;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

pub(crate) use self::field_order::field_order;
pub(crate) use self::hoist::hoist;
#[cfg(feature = "openapi")]
pub(crate) use self::inspect::is_nullable;
pub(crate) use self::inspect::{Field, fields, is_list, is_scalar, without_null};
pub(crate) use self::keywords::{has_property, strip_header_mirrors};
pub(crate) use self::portable::{described_constraints, make_portable};
pub(crate) use self::served::{MAX_SCHEMA_BYTES, ServedSchema};
pub(crate) use self::shared::SharedSchemas;

/// Whether a schema describes what a handler reads or what it writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Input,
    Output,
}

/// A normalized schema, and the definitions that it still refers to as `#/$defs/Name`.
#[derive(Debug, Clone, Default, Hash)]
pub struct Schema {
    pub(crate) root: Value,
    pub(crate) defs: Map<String, Value>,
}

impl Schema {
    /// Wraps a schema that is normalized and has no references.
    pub(crate) fn plain(root: Value) -> Self {
        Self {
            root,
            defs: Map::new(),
        }
    }
    pub(crate) fn of<T: JsonSchema>(direction: Direction) -> Result<Self, String> {
        Self::derived(SchemaGenerator::subschema_for::<T>, direction)
    }

    /// The non-generic part of [`of`](Self::of), which an app compiles once rather than for each
    /// type.
    fn derived(
        describe: fn(&mut SchemaGenerator) -> schemars::Schema,
        direction: Direction,
    ) -> Result<Self, String> {
        let settings = match direction {
            Direction::Input => SchemaSettings::draft2020_12().for_deserialize(),
            Direction::Output => SchemaSettings::draft2020_12().for_serialize(),
        };
        let mut generator = settings.into_generator();
        let root = describe(&mut generator).to_value();
        let mut definitions = generator.take_definitions(false);
        for definition in definitions
            .values_mut()
            .filter(|definition| direction == Direction::Input && is_empty_struct(definition))
        {
            definition["additionalProperties"] = false.into();
        }
        let mut document = json!({});
        document["$defs"] = Value::Object(definitions);
        Self::within(&document, &root, direction)
    }

    /// Normalizes `schema`, whose references point into `document`.
    pub(crate) fn within(
        document: &Value,
        schema: &Value,
        direction: Direction,
    ) -> Result<Self, String> {
        let mut schema = bundle::bundle(document, schema)?;
        for part in std::iter::once(&mut schema.root).chain(schema.defs.values_mut()) {
            normalize::normalize(part, direction);
        }
        Ok(schema)
    }

    /// Returns the schema in the form that is served to clients.
    pub(crate) fn into_portable(self) -> Value {
        let mut schema = self.into_value();
        hoist(&mut schema, &|_| false);
        make_portable(&mut schema);
        schema
    }

    /// Returns the schema as one document, with the definitions that are still in use.
    pub(crate) fn into_value(self) -> Value {
        let Self { mut root, mut defs } = self;
        let mut used = Map::new();
        let mut wanted = if defs.is_empty() {
            Vec::new()
        } else {
            bundle::def_names(&root)
        };
        while let Some(name) = wanted.pop() {
            if let Some(def) = defs.remove(&name) {
                wanted.extend(bundle::def_names(&def));
                used.insert(name, def);
            }
        }
        if !used.is_empty() {
            root["$defs"] = Value::Object(used);
        }
        root
    }
}

/// Returns true for the schema that schemars derives for a struct whose fields are all skipped.
/// serde may still read the skipped fields.
fn is_empty_struct(schema: &Value) -> bool {
    let mut names = schema.as_object().into_iter().flat_map(Map::keys);
    schema["type"] == "object"
        && names.all(|keyword| keyword == "type" || keywords::is_annotation(keyword))
}

/// Returns an error if a client could not resolve one of the schema's references. This check is for
/// schemas that are served unchanged.
pub(crate) fn check_references(schema: &Value) -> Result<(), String> {
    let is_anchor = |reference: &str| reference.starts_with('#') && !reference.starts_with("#/");
    keywords::references(schema, true)
        .into_iter()
        .filter(|reference| !is_anchor(reference))
        .try_for_each(|reference| resolve(schema, reference).map(drop))
}

/// Follows one `$ref` within `document`.
pub(crate) fn resolve<'a>(document: &'a Value, reference: &str) -> Result<&'a Value, String> {
    let pointer = reference.strip_prefix('#').ok_or_else(|| {
        format!("the reference `{reference}` is external; copy its target into the document")
    })?;
    document
        .pointer(&percent_encoding::percent_decode_str(pointer).decode_utf8_lossy())
        .ok_or_else(|| format!("the reference `{reference}` points at nothing; define its target"))
}
