//! Reads the schemas of a document into a [`Library`], each once.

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
    /// The reference into the library for each target, by its address.
    references: HashMap<(*const Value, Role), String>,
    pending: Vec<(String, Located<'a>, Role)>,
    /// Why a named schema, or one that it refers to, cannot be read.
    errors: HashMap<String, String>,
    /// The names of the properties that are `readOnly` anywhere.
    read_only: HashSet<String>,
}

/// What is wanted of a reference's target.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Whole,
    /// What its subtypes inherit, which is not the choice among them.
    Base,
    /// It is no schema, but the members of `properties`.
    Fields,
}

/// A named schema that has just been read.
struct Loaded {
    name: String,
    place: String,
    refers_to: Vec<String>,
    /// Those of them that describe the same value, rather than a field or an item of it.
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

    /// Normalises a schema, or names the place in it, or in one that it refers to, that cannot be read.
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

    /// Whether a property of this name is `readOnly` in any schema that has been read.
    pub(super) fn may_be_read_only(&self, name: &str) -> bool {
        self.read_only.contains(name)
    }

    /// Tidies a schema at every depth, and points its references into the library. `within` is the named schema
    /// that describes the same value, and `role` is what is wanted of this one's own reference.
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
                // It is no input, so neither what it refers to nor a slip in it matters.
                *field = json!({ "readOnly": true });
                self.read_only.insert(name.clone());
            }
            self.walk(field, None, Role::Whole)
                .map_err(|error| error.under(name))?;
        }
        Ok(())
    }

    /// The reference into the library that stands for one into the document.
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

    /// A list of work rather than recursion, since a chain of references may be as long as the document.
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
        // A schema mostly comes before those that it refers to, so from the end one round is usually enough.
        loaded.reverse();
        self.find_circles(&loaded);
        self.spread_faults(&loaded);
    }

    /// A validator would never get to the end of these.
    fn find_circles(&mut self, loaded: &[Loaded]) {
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

    fn spread_faults(&mut self, loaded: &[Loaded]) {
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

/// Whether an `allOf` is more than a way to put a description beside a reference.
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
