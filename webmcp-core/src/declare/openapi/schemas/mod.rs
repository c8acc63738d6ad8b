//! Reads the schemas of a document into a [`Library`]. Each schema is read only once.

mod discriminator;
mod lenient;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};

use self::discriminator::Lineage;
pub(super) use self::discriminator::TAG_MARK;
use self::lenient::{SchemaError, tidy};
use super::node::{Located, flag, target};
use crate::schema::bundle::{DEFS, def_names};
use crate::schema::keywords::{KeywordContent, Keywords, holds};
use crate::schema::library::Library;
use crate::schema::{Schema, SharedSchemas};

pub(super) struct Schemas<'a> {
    document: &'a Value,
    library: Library,
    lineage: OnceCell<Lineage<'a>>,
    /// The library reference for each `$ref` target, keyed by the target's address and role.
    references: HashMap<(*const Value, Role), String>,
    pending: Vec<(String, Located<'a>, Role)>,
    /// The error for each named schema that cannot be read, or that refers to such a schema.
    errors: HashMap<String, String>,
    /// The names of the properties that are `readOnly` anywhere.
    read_only: HashSet<String>,
}

/// How the target of a reference is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Whole,
    /// Only the part that subtypes inherit is used, without the union of those subtypes.
    Base,
    /// The target is not a schema, but the contents of a `properties` object.
    Fields,
}

/// A named schema that has just been read.
struct Loaded {
    name: String,
    place: String,
    refers_to: Vec<String>,
    /// The names in `refers_to` that describe the same value as this schema, instead of one of its
    /// fields or items.
    made_of: Vec<String>,
}

impl<'a> Schemas<'a> {
    pub(super) fn new(document: &'a Value) -> Self {
        Self {
            document,
            library: Library::new(),
            lineage: OnceCell::new(),
            references: HashMap::new(),
            pending: Vec::new(),
            errors: HashMap::new(),
            read_only: HashSet::new(),
        }
    }

    /// Reads and normalizes a schema. An error names the location that cannot be read, which may be
    /// in a referenced schema.
    pub(super) fn read(&mut self, found: &Located<'_>) -> Result<Schema, String> {
        let mut root = found.value.clone();
        let walked = self.walk(&mut root, None, Role::Whole);
        self.load_pending();
        walked.map_err(|error| error.at(&found.place))?;
        if let Some(error) = def_names(&root)
            .iter()
            .find_map(|name| self.errors.get(name))
        {
            return Err(error.clone());
        }
        self.library.schema(root)
    }

    pub(super) fn share(self) -> Arc<SharedSchemas> {
        self.library.share()
    }

    /// Returns true if a property with this name is `readOnly` in any schema read so far.
    pub(super) fn may_be_read_only(&self, name: &str) -> bool {
        self.read_only.contains(name)
    }

    /// Normalizes a schema recursively, and rewrites its references to point into the library.
    ///
    /// `within` is the named schema that describes the same value. `role` says how the target of
    /// this schema's own `$ref` is used.
    fn walk(
        &mut self,
        schema: &mut Value,
        within: Option<&'a Value>,
        role: Role,
    ) -> Result<(), SchemaError> {
        tidy(schema, self.document)?;
        let Some(keywords) = schema.as_object_mut() else {
            return Ok(());
        };
        if let Some(discriminator) = keywords.remove("discriminator") {
            let lineage = self.lineage.get_or_init(|| Lineage::of(self.document));
            lineage
                .spell_out(keywords, &discriminator, within)
                .map_err(|cause| SchemaError::new(cause).under("discriminator"))?;
        }
        let borrowed = keywords.get_mut("properties").and_then(|fields| {
            fields
                .get("$ref")
                .filter(|to| !to.is_object() && !to.is_boolean())?;
            fields.as_object_mut()?.remove("$ref")
        });

        let has_fields =
            keywords.contains_key("properties") || keywords.get("allOf").is_some_and(adds_fields);
        for (keyword, value) in keywords.iter_mut() {
            let within = within.filter(|_| matches!(&**keyword, "allOf" | "anyOf" | "oneOf"));
            let walked = match (holds(keyword), value) {
                (KeywordContent::Schemas, Value::Array(list)) => {
                    list.iter_mut().enumerate().try_for_each(|(index, part)| {
                        let inherits = keyword == "allOf"
                            && discriminator::inherits(self.document, part, within, has_fields);
                        let role = if inherits { Role::Base } else { Role::Whole };
                        self.walk(part, within, role)
                            .map_err(|error| error.under(&index.to_string()))
                    })
                }
                (KeywordContent::Schemas, one) => self.walk(one, None, Role::Whole),
                (KeywordContent::NamedSchemas, Value::Object(fields)) => self.walk_fields(fields),
                _ => Ok(()),
            };
            walked.map_err(|error| error.under(keyword))?;
        }

        if let Some(reference) = keywords.get_mut("$ref") {
            *reference = self.refer(reference, role)?;
        }
        if let Some(reference) = borrowed {
            let part = json!({ "$ref": self.refer(&reference, Role::Fields).map_err(|error| error.under("properties"))? });
            keywords
                .entry("allOf")
                .or_insert_with(|| json!([]))
                .as_array_mut()
                .into_iter()
                .for_each(|parts| parts.push(part.clone()));
        }
        Ok(())
    }

    fn walk_fields(&mut self, fields: &mut Keywords) -> Result<(), SchemaError> {
        for (name, field) in fields {
            if flag(&field["readOnly"]) == Some(true) {
                // A read-only field is not an input, so its references and any errors in it are
                // ignored.
                *field = json!({ "readOnly": true });
                self.read_only.insert(name.clone());
            }
            self.walk(field, None, Role::Whole)
                .map_err(|error| error.under(name))?;
        }
        Ok(())
    }

    /// Converts a reference into the document to a reference into the library, and queues its
    /// target for loading.
    fn refer(&mut self, reference: &Value, role: Role) -> Result<Value, SchemaError> {
        let found = target(self.document, reference).map_err(SchemaError::new)?;
        let known = self
            .references
            .entry((found.value, role))
            .or_insert_with(|| {
                let suffix = if role == Role::Base { "Base" } else { "" };
                let (name, reference) = self.library.reserve(&format!(
                    "{}{suffix}",
                    reference.as_str().unwrap_or_default()
                ));
                self.pending.push((name, found, role));
                reference
            });
        Ok(known.as_str().into())
    }

    /// Loads all queued reference targets. This uses a work list instead of recursion, because a
    /// chain of references can be as long as the document.
    fn load_pending(&mut self) {
        let mut loaded = Vec::new();
        while let Some((name, Located { value, place }, role)) = self.pending.pop() {
            let mut schema = if role == Role::Fields {
                json!({ "properties": value })
            } else {
                value.clone()
            };
            if let Some(keywords) = schema.as_object_mut().filter(|_| role == Role::Base) {
                keywords.retain(|keyword, _| {
                    !matches!(&**keyword, "discriminator" | "oneOf" | "anyOf")
                });
            }
            match self.walk(&mut schema, Some(value), Role::Whole) {
                Ok(()) => {
                    loaded.push(Loaded {
                        name: name.clone(),
                        place,
                        refers_to: def_names(&schema),
                        made_of: made_of(&schema),
                    });
                    self.library.define(&name, schema);
                }
                Err(error) => drop(self.errors.insert(name, error.at(&place))),
            }
        }
        // A schema is usually loaded before the schemas that it refers to, so in reverse order one
        // pass is usually enough.
        loaded.reverse();
        self.find_cycles(&loaded);
        self.propagate_errors(&loaded);
    }

    /// Records an error for each schema that leads into a reference cycle with no field or item in
    /// between. A validator would loop forever on such a schema.
    fn find_cycles(&mut self, loaded: &[Loaded]) {
        let mut open: HashSet<_> = loaded.iter().map(|one| &one.name).collect();
        let mut ends = |one: &&Loaded| {
            one.made_of.iter().all(|name| !open.contains(name)) && open.remove(&one.name)
        };
        while loaded.iter().filter(&mut ends).count() > 0 {}
        for Loaded { name, place, .. } in loaded.iter().filter(|one| open.contains(&one.name)) {
            let error = format!(
                "`{place}` leads back to itself, with no field or item in between; define what it is"
            );
            self.errors.insert(name.clone(), error);
        }
    }

    fn propagate_errors(&mut self, loaded: &[Loaded]) {
        let mut spreads = |one: &&Loaded| {
            let error = one.refers_to.iter().find_map(|name| self.errors.get(name));
            let error = error
                .filter(|_| !self.errors.contains_key(&one.name))
                .cloned();
            error
                .map(|error| self.errors.insert(one.name.clone(), error))
                .is_some()
        };
        while loaded.iter().filter(&mut spreads).count() > 0 {}
    }
}

/// Returns true if an `allOf` combines several schemas, instead of only adding a description to a
/// reference.
fn adds_fields(parts: &Value) -> bool {
    let parts = parts.as_array().into_iter().flatten();
    parts
        .filter(|part| part.get("properties").is_some() || part.get("$ref").is_some())
        .count()
        > 1
}

fn made_of(schema: &Value) -> Vec<String> {
    let own = schema["$ref"]
        .as_str()
        .and_then(|to| to.strip_prefix(DEFS))
        .map(str::to_owned);
    let parts = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .filter_map(|keyword| schema[keyword].as_array())
        .flatten();
    own.into_iter()
        .chain(parts.chain(schema.get("not")).flat_map(made_of))
        .collect()
}
