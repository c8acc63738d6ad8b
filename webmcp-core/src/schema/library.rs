//! The named schemas of one OpenAPI document.
//!
//! A schema that depends on few named schemas gets its own inlined copies. If the types all refer
//! to each other, every tool would get a copy of the whole document, so such a schema refers to
//! [`SharedSchemas`] instead.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::bundle::{DEFS, def_names, replace_reference, unique_name};
use super::keywords::{each_child_mut, reference};
use super::normalize::normalize;
use super::truncate::size;
use super::{Direction, Schema, SharedSchemas};

/// The maximum number of structs and unions that are copied into one schema.
const MAX_COPIED: usize = 20;
/// The maximum number of references that are followed to inline the fields of a root schema.
/// `MAX_IN_A_ROW` limits the length of one chain of references.
const MAX_SPELT_OUT: usize = 256;
const MAX_IN_A_ROW: usize = 8;
/// A scalar schema that is larger than this, such as a long enum, becomes a shared definition
/// instead of being inlined into the other shared definitions.
const MAX_REPEATED_BYTES: usize = 256;

pub(crate) struct Library {
    /// All the named schemas, under `$defs`.
    document: Value,
    entries: HashMap<String, LibraryEntry>,
    names: HashSet<String>,
    /// The names that some schema refers to without having its own copy.
    wanted: Vec<String>,
}

struct LibraryEntry {
    refers_to: Vec<String>,
    /// Whether the schema has neither fields nor references.
    is_plain: bool,
    size: usize,
}

impl Library {
    pub(crate) fn new() -> Self {
        Self {
            document: json!({ "$defs": {} }),
            entries: HashMap::new(),
            names: HashSet::new(),
            wanted: Vec::new(),
        }
    }

    /// Returns an unused name for the target of `reference`, and a reference to that name.
    pub(crate) fn reserve(&mut self, reference: &str) -> (String, String) {
        let name = unique_name(reference, &mut self.names);
        let reference = format!("{DEFS}{name}");
        (name, reference)
    }

    /// Stores the schema for a reserved name.
    pub(crate) fn define(&mut self, name: &str, schema: Value) {
        let refers_to = def_names(&schema);
        let is_plain = refers_to.is_empty() && schema.get("properties").is_none();
        self.entries.insert(
            name.to_owned(),
            LibraryEntry {
                refers_to,
                is_plain,
                size: size(&schema),
            },
        );
        self.document["$defs"][name] = schema;
    }

    /// Normalizes an input schema. Every name that it refers to must already be defined.
    pub(crate) fn schema(&mut self, mut root: Value) -> Result<Schema, String> {
        if self.reaches_few(&root) {
            return Schema::within(&self.document, &root, Direction::Input);
        }
        self.inline(&mut root, usize::MAX, MAX_IN_A_ROW, &mut { MAX_SPELT_OUT });
        normalize(&mut root, Direction::Input);
        self.wanted.extend(def_names(&root));
        Ok(Schema {
            root,
            defs: Map::new(),
        })
    }

    /// Builds the shared definitions that the results of [`schema`](Self::schema) refer to.
    pub(crate) fn share(self) -> Arc<SharedSchemas> {
        let (mut names, mut seen) = (Vec::new(), HashSet::new());
        let mut pending: Vec<_> = self.wanted.iter().collect();
        while let Some(name) = pending.pop() {
            if seen.insert(name) {
                names.push(name.clone());
                pending.extend(
                    self.entries
                        .get(name)
                        .into_iter()
                        .flat_map(|entry| &entry.refers_to),
                );
            }
        }
        names.sort_unstable();
        let definitions = names.into_iter().map(|name| {
            let mut schema = self.document["$defs"][&name].clone();
            self.inline(&mut schema, MAX_REPEATED_BYTES, 0, &mut 0);
            normalize(&mut schema, Direction::Input);
            (name, schema)
        });
        Arc::new(SharedSchemas::new(definitions.collect()))
    }

    fn reaches_few(&self, root: &Value) -> bool {
        let (direct, mut seen) = (def_names(root), HashSet::new());
        let mut pending: Vec<_> = direct.iter().collect();
        while let Some(name) = pending.pop().filter(|_| seen.len() <= MAX_COPIED) {
            if let Some(entry) = self
                .entries
                .get(name)
                .filter(|entry| !entry.is_plain && seen.insert(name))
            {
                pending.extend(&entry.refers_to);
            }
        }
        seen.len() <= MAX_COPIED
    }

    /// Inlines plain types of up to `max_bytes`. Until `depth` or `steps` is used up, this also
    /// inlines the types that `schema` itself is composed of, but not the types of its fields and
    /// items.
    fn inline(&self, schema: &mut Value, max_bytes: usize, depth: usize, steps: &mut usize) {
        each_child_mut(schema, |keyword, child| match keyword {
            "allOf" | "anyOf" | "oneOf" => self.inline(child, max_bytes, depth, steps),
            _ => self.inline(child, max_bytes, 0, steps),
        });
        let Some(name) = reference(schema).and_then(|to| to.strip_prefix(DEFS)) else {
            return;
        };
        let (Some(entry), target) = (self.entries.get(name), &self.document["$defs"][name]) else {
            return;
        };
        if entry.is_plain && entry.size <= max_bytes {
            replace_reference(schema, target.clone());
        } else if depth > 0 && *steps > 0 {
            *steps -= 1;
            let mut target = target.clone();
            self.inline(&mut target, max_bytes, depth - 1, steps);
            replace_reference(schema, target);
        } else if target["readOnly"] == true {
            schema["readOnly"] = true.into();
        }
    }
}
