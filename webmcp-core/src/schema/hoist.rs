//! Moves a large type that appears several times in a schema into a single `$defs` entry.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::bundle::{DEFS, unique_name};
use super::keywords::{Keywords, each_child, each_child_mut, is_annotation};
use super::truncate::size;

/// The smallest type that is hoisted. Hosts handle inlined schemas best, so smaller types stay
/// inlined.
const MIN_BYTES: usize = 400;
/// A type also stays inlined unless removing its duplicates saves at least this many bytes.
const MIN_SAVING: usize = 1000;

/// The copies of one type, which may differ in their annotations.
struct Copies {
    count: usize,
    /// The trailing paragraphs that all of the copies' descriptions share, such as the explanation
    /// of an enum's values.
    description: Vec<String>,
    /// The type's name under `$defs`, once a name has been chosen.
    name: Option<String>,
}

/// Moves large repeated types to `$defs`. `is_taken` returns true for the names of definitions that
/// may be added to the schema from elsewhere.
pub(crate) fn hoist(schema: &mut Value, is_taken: &dyn Fn(&str) -> bool) {
    if size(schema) < MIN_BYTES + MIN_SAVING {
        return;
    }
    let mut hoister = Hoister {
        types: HashMap::new(),
        names: HashSet::new(),
        is_taken,
        definitions: Keywords::new(),
    };
    each_child(schema, true, |child| hoister.count(child));
    hoister.types.retain(
        |rules,
         Copies {
             count, description, ..
         }| {
            let bytes = rules.len() + description.iter().map(String::len).sum::<usize>();
            bytes >= MIN_BYTES && bytes * (*count - 1) >= MIN_SAVING
        },
    );
    if hoister.types.is_empty() {
        return;
    }
    hoister.names.extend(
        schema["$defs"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .cloned(),
    );
    hoister.replace_within(schema, "Shared");
    hoister
        .definitions
        .into_iter()
        .for_each(|(name, definition)| schema["$defs"][name] = definition);
}

struct Hoister<'a> {
    /// The types found so far, keyed by the text that [`rules_of`] returns.
    types: HashMap<String, Copies>,
    names: HashSet<String>,
    is_taken: &'a dyn Fn(&str) -> bool,
    definitions: Keywords,
}

impl Hoister<'_> {
    fn count(&mut self, schema: &Value) {
        let Some(rules) = rules_of(schema) else {
            return;
        };
        let own = paragraphs(schema);
        if let Some(copies) = self.types.get_mut(&rules) {
            let common = copies
                .description
                .iter()
                .rev()
                .zip(own.iter().rev())
                .take_while(|(one, other)| one == other)
                .count();
            copies
                .description
                .drain(..copies.description.len() - common);
            copies.count += 1;
        } else {
            self.types.insert(
                rules,
                Copies {
                    count: 1,
                    description: own,
                    name: None,
                },
            );
            each_child(schema, false, |child| self.count(child));
        }
    }

    /// Replaces the repeated types inside `schema` with references. Each definition is named after
    /// the property that first uses it.
    fn replace_within(&mut self, schema: &mut Value, name: &str) {
        for (name, field) in schema
            .get_mut("properties")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten()
        {
            self.replace(field, name);
        }
        each_child_mut(schema, |keyword, child| {
            if keyword != "properties" {
                self.replace(child, name);
            }
        });
    }

    fn replace(&mut self, schema: &mut Value, name: &str) {
        let Some(rules) = rules_of(schema) else {
            return;
        };
        let (mut own, Some(copies)) = (paragraphs(schema), self.types.get_mut(&rules)) else {
            return self.replace_within(schema, name);
        };
        let Value::Object(keywords) = schema.take() else {
            return;
        };
        let (mut left, mut moved): (Keywords, Keywords) = keywords
            .into_iter()
            .partition(|(keyword, _)| is_annotation(keyword));
        let common = own.split_off(own.len() - copies.description.len());
        left.remove("description");
        left.extend((!own.is_empty()).then(|| ("description".to_owned(), own.join("\n\n").into())));
        left.extend(
            moved
                .get("type")
                .filter(|kind| *kind != "array")
                .map(|kind| ("type".to_owned(), kind.clone())),
        );

        let is_first = copies.name.is_none();
        let mut unused =
            std::iter::repeat_with(|| unique_name(&format!("/{name}"), &mut self.names));
        let key = copies
            .name
            .get_or_insert_with(|| {
                unused
                    .find(|name| !(self.is_taken)(name))
                    .unwrap_or_default()
            })
            .clone();
        left.insert("$ref".to_owned(), json!(format!("{DEFS}{key}")));
        *schema = left.into();
        if is_first {
            moved.extend(
                (!common.is_empty())
                    .then(|| ("description".to_owned(), common.join("\n\n").into())),
            );
            let mut definition = moved.into();
            self.replace_within(&mut definition, name);
            self.definitions.insert(key, definition);
        }
    }
}

/// Returns a schema without its annotations as JSON text, or `None` if it is too small to hoist.
fn rules_of(schema: &Value) -> Option<String> {
    let keywords = schema.as_object().filter(|_| size(schema) >= MIN_BYTES)?;
    let rules: std::collections::BTreeMap<_, _> = keywords
        .iter()
        .filter(|(keyword, _)| !is_annotation(keyword))
        .collect();
    serde_json::to_string(&rules).ok()
}

fn paragraphs(schema: &Value) -> Vec<String> {
    schema["description"]
        .as_str()
        .into_iter()
        .flat_map(|text| text.split("\n\n"))
        .map(str::to_owned)
        .collect()
}
