//! Compares a schema from utoipa with what serde really reads.
//!
//! utoipa ignores some of serde's attributes, and serde ignores keys that it does not know. If the two
//! disagree on a name, a call succeeds and loses that value.
//!
//! A plain struct names its fields when it is deserialized. Enums and flattened structs do not, so each
//! key is sent to them twice: serde reports a duplicate only of a field that it reads. If the type refuses
//! the made-up values for another reason, nothing is known about that key, and nothing is reported.

mod probe;
mod sample;

use std::collections::{BTreeSet, HashSet};

pub(crate) use self::probe::Probe;
use self::probe::{Reaction, Run, Sample};
use self::sample::Members;
use crate::declare::inputs::REPLACE_SKIP_SERIALIZING;
use crate::error::quoted;
use crate::schema::Schema;
use crate::schema::shape::{ObjectShape, ShapeId, Shapes};

/// Objects that are nested more deeply are not compared.
const MAX_DEPTH: usize = 32;

/// The names on which a schema and serde disagree.
#[derive(Debug, Default)]
pub(crate) struct Differences {
    /// The schema lists these fields, and serde does not read them.
    unread: BTreeSet<String>,
    /// serde needs these fields, and the schema does not list them.
    required: BTreeSet<&'static str>,
    /// The schema lists these values of an enum, and serde refuses them.
    unknown_values: BTreeSet<String>,
    /// serde would accept these fields, and the schema does not list them.
    pub(crate) optional: BTreeSet<&'static str>,
}

impl Differences {
    pub(crate) fn errors(&self, type_name: &str) -> Vec<String> {
        let otherwise = format!(
            "Or derive `schemars::JsonSchema` for `{type_name}` and the types in it, which follows serde"
        );
        let mut errors = Vec::new();
        if !self.unread.is_empty() {
            let other_names: BTreeSet<_> = self.required.union(&self.optional).collect();
            let renaming = if other_names.is_empty() {
                "Remove any `rename` that only utoipa has".to_owned()
            } else {
                format!(
                    "serde reads {}, so give utoipa that name with `#[schema(rename = ..)]` or `#[param(rename = ..)]`",
                    quoted(other_names)
                )
            };
            errors.push(format!(
                "utoipa lists {} in `{type_name}`, but serde does not read that, so the value would be lost. {renaming}. If the \
                 type has `rename_all_fields`, which utoipa ignores, write `#[serde(rename_all = \"..\")]` on each variant. If it \
                 is untagged, put a variant before those that have fewer fields. {otherwise}",
                quoted(&self.unread)
            ));
        }
        if !self.required.is_empty() {
            errors.push(format!(
                "serde needs {} in `{type_name}`, but utoipa does not list that as an input, so no call could succeed. \
                 If agents must not set the field, give it `#[serde(default)]`. {REPLACE_SKIP_SERIALIZING}. In place of \
                 `rename_all_fields`, write `#[serde(rename_all = \"..\")]` on each variant. {otherwise}",
                quoted(&self.required)
            ));
        }
        if !self.unknown_values.is_empty() {
            errors.push(format!(
                "utoipa lists the values {} in `{type_name}`, but serde refuses them. utoipa ignores a `rename` or `rename_all` \
                 that is only for `deserialize`, so repeat it in `#[schema(..)]`. {otherwise}",
                quoted(&self.unknown_values)
            ));
        }
        errors
    }
}

impl Probe {
    pub(crate) fn compare(self, schema: &Schema) -> Differences {
        let Some((shapes, root)) = Shapes::of_value(schema) else {
            return Differences::default();
        };
        let objects = shapes.within(vec![root]).flat_map(|shape| &shape.objects);
        let mut comparison = Comparison {
            probe: self,
            shapes: &shapes,
            listed_anywhere: objects
                .flat_map(|object| object.fields.keys().map(String::as_str))
                .collect(),
            visited: HashSet::new(),
            found: Differences::default(),
        };
        comparison.visit(root, &|sample| sample, 0);
        comparison.found
    }

    /// Runs a sample, and again with other texts in it if a field refuses its text.
    fn run_with_any_text(self, sample: &Sample) -> Run {
        let is_clear = |run: &Run| run.is_accepted || !run.reactions.contains(&Reaction::Other);
        let first = self.run(sample.clone());
        if is_clear(&first) {
            return first;
        }
        sample::with_other_texts(sample)
            .map(|other| self.run(other))
            .find(is_clear)
            .unwrap_or(first)
    }

    /// Returns the fields and aliases of a plain struct, in their order.
    pub(crate) fn field_names(self) -> Option<&'static [&'static str]> {
        match self.run(Sample::Marker).reactions[..] {
            [Reaction::WantsFields(names)] => Some(names),
            _ => None,
        }
    }

    /// Returns true if the type has flattened fields, and no field of its own with this name.
    pub(crate) fn flattens(self, name: &str) -> bool {
        let run = self.run(Sample::Object(vec![(name.to_owned(), Sample::Null); 2]));
        self.field_names().is_none()
            && !run.reactions.iter().any(|reaction| {
                matches!(reaction, Reaction::DuplicateField | Reaction::WrongType(_))
            })
    }

    /// Returns true if the type reads this field as a sequence, and does not parse it from one text.
    pub(crate) fn reads_sequence(self, name: &str) -> bool {
        let run = self.run(Sample::Object(vec![(name.to_owned(), Sample::Marker)]));
        run.reactions == [Reaction::WantsSequence]
    }
}

/// Puts a sample into its place within a value of the whole type.
type Wrap<'a> = &'a dyn Fn(Sample) -> Sample;

struct Comparison<'a> {
    probe: Probe,
    shapes: &'a Shapes,
    listed_anywhere: HashSet<&'a str>,
    visited: HashSet<ShapeId>,
    found: Differences,
}

impl Comparison<'_> {
    fn visit(&mut self, id: ShapeId, wrap: Wrap<'_>, depth: usize) {
        if depth > MAX_DEPTH || !self.visited.insert(id) {
            return;
        }
        let shapes = self.shapes;
        for value in shapes
            .get(id)
            .values
            .iter()
            .filter_map(|value| value.as_str())
        {
            let run = self.probe.run(wrap(Sample::Text(value.to_owned())));
            if !run.is_accepted && run.reactions == [Reaction::UnknownVariant(value.to_owned())] {
                self.found.unknown_values.insert(value.to_owned());
            }
        }
        for array in &shapes.get(id).arrays {
            for index in 0..=array.prefix.len() {
                let in_array = |item| {
                    let mut items: Vec<_> = array
                        .prefix
                        .iter()
                        .map(|id| sample::of(shapes, *id))
                        .collect();
                    items.splice(index..items.len().min(index + 1), [item]);
                    wrap(Sample::List(items))
                };
                self.visit(array.item(index), &in_array, depth + 1);
            }
        }
        for object in &shapes.get(id).objects {
            match self.probe.run(wrap(Sample::Marker)).reactions[..] {
                [Reaction::WantsFields(names)] if !names.is_empty() => {
                    self.compare_names(id, object, names, wrap);
                }
                _ => self.try_each_key(object, wrap),
            }
            let fields = object
                .fields
                .iter()
                .map(|(name, field)| (name.as_str(), field.shape));
            for (name, inner) in fields.chain(object.is_open.then_some(("1", object.rest))) {
                let in_object = |value| {
                    wrap(sample::object(
                        shapes,
                        object,
                        vec![(name.to_owned(), value)],
                    ))
                };
                self.visit(inner, &in_object, depth + 1);
            }
        }
    }

    /// Compares an object with a plain struct, whose fields and aliases are `names`.
    fn compare_names(
        &mut self,
        union: ShapeId,
        object: &ObjectShape,
        names: &'static [&'static str],
        wrap: Wrap<'_>,
    ) {
        let unread = self
            .value_fields(object)
            .filter(|(name, _)| !names.contains(&name.as_str()));
        self.found
            .unread
            .extend(unread.map(|(name, _)| name.clone()).collect::<Vec<_>>());
        if object.is_open {
            return;
        }
        // All variants of an adjacently tagged enum are read as one struct.
        let variants = &self.shapes.get(union).objects;
        let unlisted: Vec<_> = names
            .iter()
            .copied()
            .filter(|name| {
                variants
                    .iter()
                    .all(|variant| !variant.fields.contains_key(*name))
            })
            .collect();
        if unlisted.is_empty() {
            return;
        }
        let listed = object
            .fields
            .iter()
            .map(|(name, field)| (name.clone(), sample::of(self.shapes, field.shape)));
        let listed: Members = listed.collect();
        let without = self.run(object, listed.clone(), wrap);
        for name in unlisted {
            if without.reactions.contains(&Reaction::MissingField(name)) {
                self.found.required.insert(name);
                continue;
            }
            // After all listed fields, an alias of one of them is a duplicate.
            let members = listed
                .iter()
                .cloned()
                .chain([(name.to_owned(), Sample::Marker)])
                .collect();
            let is_alias = self
                .run(object, members, wrap)
                .reactions
                .contains(&Reaction::DuplicateField);
            if without.is_accepted
                && !is_alias
                && !object.read_only.iter().any(|other| other == name)
            {
                self.found.optional.insert(name);
            }
        }
    }

    /// Compares an object with a type that does not name its fields.
    fn try_each_key(&mut self, object: &ObjectShape, wrap: Wrap<'_>) {
        let smallest = self.run(object, Vec::new(), wrap);
        for reaction in smallest
            .reactions
            .iter()
            .filter(|_| !smallest.is_accepted && !object.is_open)
        {
            if let Reaction::MissingField(name) = reaction
                && !self.listed_anywhere.contains(name)
            {
                self.found.required.insert(name);
            }
        }
        // A map or a `Value` keeps a key without ever calling it a duplicate.
        if object.is_open || !self.is_derived(wrap) {
            return;
        }
        let mut unread = Vec::new();
        for (name, shape) in self.value_fields(object) {
            let run = self.run(
                object,
                vec![(name.clone(), sample::of(self.shapes, shape)); 2],
                wrap,
            );
            // An untagged enum first tries the variants that lack a field.
            let is_ignored = run.is_accepted
                && run
                    .reactions
                    .iter()
                    .all(|one| matches!(one, Reaction::MissingField(_)));
            // A flattened enum takes the first key that names a variant, and ignores the second.
            let is_needed = || {
                let without = sample::object(self.shapes, object, Vec::new()).without(name);
                !self.probe.run_with_any_text(&wrap(without)).is_accepted
            };
            if (is_ignored && !is_needed()) || run.reactions == [Reaction::UnknownField] {
                unread.push(name.clone());
            }
        }
        self.found.unread.extend(unread);
    }

    /// Returns true if serde's message for a wrong value shows that a derived struct or enum is read in this place.
    fn is_derived(&self, wrap: Wrap<'_>) -> bool {
        let run = self.probe.run(wrap(Sample::Boolean(true)));
        run.reactions.iter().any(|reaction| {
            matches!(reaction, Reaction::WrongType(expected) if expected.starts_with("struct ") || expected.contains("tagged enum "))
        })
    }

    /// Returns the fields that carry a value, which a tag does not.
    fn value_fields<'o>(
        &self,
        object: &'o ObjectShape,
    ) -> impl Iterator<Item = (&'o String, ShapeId)> {
        let fields = object
            .fields
            .iter()
            .map(|(name, field)| (name, field.shape));
        fields.filter(|(_, id)| self.shapes.get(*id).values.len() != 1)
    }

    fn run(&self, object: &ObjectShape, first: Members, wrap: Wrap<'_>) -> Run {
        self.probe
            .run_with_any_text(&wrap(sample::object(self.shapes, object, first)))
    }
}
