//! Definitions that many tools refer to, which are prepared once and stored once.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::bundle::def_names;
use super::keywords::property_names;
use super::portable::make_portable;
use super::shape::SharedShapes;
use super::truncate::outline;
use crate::json::Json;

/// The definitions of an OpenAPI document, in the forms that are needed to build its tools.
#[derive(Debug)]
pub(crate) struct SharedSchemas {
    pub(crate) served: Arc<SharedDefinitions>,
    pub(crate) shapes: SharedShapes,
}

impl Hash for SharedSchemas {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.served).hash(state);
    }
}

#[cfg(feature = "openapi")]
impl SharedSchemas {
    /// Creates the shared schemas from normalized definitions, which refer only to each other.
    pub(super) fn new(definitions: Map<String, Value>) -> Self {
        let served = Arc::new(SharedDefinitions::new(&definitions));
        let document = Map::from_iter([("$defs".to_owned(), definitions.into())]);
        Self {
            served,
            shapes: SharedShapes::new(document.into()),
        }
    }
}

/// The definitions of one document, as they are served.
#[derive(Debug, Default)]
pub(crate) struct SharedDefinitions {
    positions: HashMap<String, usize>,
    definitions: Vec<SharedDefinition>,
}

#[derive(Debug)]
pub(super) struct SharedDefinition {
    pub(super) name: String,
    pub(super) whole: Json<'static>,
    /// A short summary that replaces the definition when there is no room for all of it.
    pub(super) outline: Json<'static>,
    pub(super) has_constructor: bool,
    refers_to: Vec<usize>,
}

/// The shared definitions that one schema needs, in breadth-first order.
#[derive(Debug)]
pub(super) struct BorrowedDefinitions {
    shared: Arc<SharedDefinitions>,
    /// The position of each definition, and whether there was room for the whole definition.
    taken: Box<[(u32, bool)]>,
}

impl SharedDefinitions {
    #[cfg_attr(
        not(feature = "openapi"),
        expect(dead_code, reason = "only a document has schemas to share")
    )]
    fn new(schemas: &Map<String, Value>) -> Self {
        let positions: HashMap<_, _> = schemas.keys().cloned().zip(0..).collect();
        let prepare = |(name, schema): (&String, &Value)| {
            let mut schema = schema.clone();
            make_portable(&mut schema);
            SharedDefinition {
                name: name.clone(),
                whole: Json::of(&schema),
                outline: Json::of(&outline(&schema)),
                has_constructor: property_names(&schema).contains(&"constructor"),
                refers_to: def_names(&schema)
                    .iter()
                    .filter_map(|name| positions.get(name).copied())
                    .collect(),
            }
        };
        Self {
            definitions: schemas.iter().map(prepare).collect(),
            positions,
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.positions.contains_key(name)
    }

    /// Returns the definitions that a schema refers to directly and does not contain itself.
    pub(super) fn next_to(&self, schema: &Value) -> Vec<&SharedDefinition> {
        self.wanted_by(schema)
            .into_iter()
            .map(|position| &self.definitions[position])
            .collect()
    }

    fn wanted_by(&self, schema: &Value) -> Vec<usize> {
        let own = schema["$defs"].as_object();
        let names = std::iter::once(schema)
            .chain(own.into_iter().flat_map(Map::values))
            .flat_map(def_names);
        let lacking = names.filter(|name| !own.is_some_and(|own| own.contains_key(name)));
        let mut wanted: Vec<_> = lacking
            .filter_map(|name| self.positions.get(&name).copied())
            .collect();
        wanted.sort_unstable();
        wanted.dedup();
        wanted
    }

    /// Selects the definitions that `schema` needs. They are included in full until `room` bytes
    /// are used up, and as outlines after that.
    pub(super) fn lend(
        self: &Arc<Self>,
        schema: &Value,
        mut room: usize,
    ) -> Option<BorrowedDefinitions> {
        let mut queue = Some(self.wanted_by(schema)).filter(|wanted| !wanted.is_empty())?;
        let mut seen = vec![false; self.definitions.len()];
        let own = schema["$defs"].as_object().into_iter().flat_map(Map::keys);
        own.filter_map(|name| self.positions.get(name))
            .chain(&queue)
            .for_each(|&position| seen[position] = true);
        room = room.saturating_sub(
            queue
                .iter()
                .map(|&position| self.definitions[position].size(false))
                .sum(),
        );

        let mut taken = Vec::new();
        while let Some(&position) = queue.get(taken.len()) {
            let (definition, known) = (&self.definitions[position], queue.len());
            let mut cost = definition
                .whole
                .len()
                .saturating_sub(definition.outline.len());
            for &next in &definition.refers_to {
                if !std::mem::replace(&mut seen[next], true) {
                    cost += self.definitions[next].size(false);
                    queue.push(next);
                }
            }
            taken.push((position as u32, cost <= room));
            match room.checked_sub(cost) {
                Some(left) => room = left,
                None => queue.drain(known..).for_each(|next| seen[next] = false),
            }
        }
        Some(BorrowedDefinitions {
            shared: Arc::clone(self),
            taken: taken.into(),
        })
    }
}

impl SharedDefinition {
    /// Returns the definition's size in bytes as a member of `$defs`.
    pub(super) fn size(&self, is_whole: bool) -> usize {
        r#""":,"#.len()
            + self.name.len()
            + if is_whole {
                self.whole.len()
            } else {
                self.outline.len()
            }
    }
}

impl BorrowedDefinitions {
    /// Returns each definition, and whether it is served in full.
    pub(super) fn iter(&self) -> impl Iterator<Item = (&SharedDefinition, bool)> {
        self.taken
            .iter()
            .map(|&(position, is_whole)| (&self.shared.definitions[position as usize], is_whole))
    }
}
