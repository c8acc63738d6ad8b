//! Checks the keys within a call's arguments, at every depth.
//!
//! serde ignores unknown keys, so a misspelled key would be dropped silently. serde also reads keys
//! that the schema does not show, such as aliases and skipped fields. For both reasons, only the
//! keys in the schema are accepted.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::location::Location;
use super::value::ArgumentValue;
use super::variants::{Union, Variants, knows, required};
use crate::error::quoted;
use crate::json::Json;
use crate::json::path::PathCursor;
use crate::json::scan::{Rewrite, Scanner, has_unsafe_integer, name, text};
use crate::schema::shape::{ANY, ObjectShape, ScalarKind, Shape, ShapeId};
use crate::tool::AgentMessage;
use crate::tool::{Bindings, Plan};

/// The deepest nesting that is accepted, which is also the limit of `serde_json`.
const MAX_DEPTH: usize = 128;
/// The maximum number of valid keys that an error message lists.
const MAX_NAMED: usize = 60;
/// When `serde_json::Value` reads an object that starts with this key, it parses the key's string
/// value as JSON. An agent could use that string to send keys that were never checked.
const RAW_VALUE_KEY: &str = "$serde_json::private::RawValue";

pub(super) struct Checker<'a> {
    pub(super) plan: &'a Plan,
    pub(super) bound: &'a Bindings,
    /// Whether a large integer must be refused, because a browser may have rounded it.
    pub(super) may_be_rounded: bool,
}

/// The expected shape of a value.
struct Expected<'a> {
    shapes: Union<'a>,
    hidden: PathCursor<'a>,
}

impl<'a> Checker<'a> {
    /// Rejects an argument that has an unknown or hidden key, and removes any `readOnly` keys that
    /// a model has echoed back.
    pub(super) fn argument(&self, given: &mut ArgumentValue<'_>) -> Result<(), AgentMessage> {
        let argument = given.argument;
        let shape = argument.shape.map_or(ANY, |field| field.shape);
        let has_keys = argument.may_nest()
            && given.json.starts_with(['[', '{', '"'])
            && self.restricts_keys(self.plan.shapes.get(shape));
        if self.bound.covers(argument) || !(has_keys || self.may_be_rounded) {
            return Ok(());
        }
        let expected = Expected {
            shapes: Union::of(self.plan, shape),
            hidden: enter_key(
                &PathCursor::at_any_depth(&self.plan.keys.hidden),
                &argument.name,
            ),
        };
        let location = Location::argument(&argument.name);
        if let Cow::Owned(json) =
            self.value(&Scanner::new(&given.json), &given.json, &expected, location)?
        {
            given.json = json.into();
        }
        Ok(())
    }

    fn value<'j>(
        &self,
        scanner: &Scanner,
        json: &'j str,
        expected: &Expected<'a>,
        location: Location<'_>,
    ) -> Result<Cow<'j, str>, AgentMessage> {
        if let Some(encoded) = Self::encoded_container(json, expected) {
            let inner = Json::parse(&encoded).map(|inner| {
                self.value(&Scanner::new(&inner), &inner, expected, location)
                    .map(drop)
            });
            return inner.unwrap_or(Ok(())).map(|()| json.into());
        }
        if !json.starts_with(['[', '{']) {
            return self.scalar(json, expected, location).map(|()| json.into());
        }
        if !self.may_be_rounded
            && !expected
                .shapes
                .shapes()
                .any(|shape| self.restricts_keys(shape))
        {
            return Ok(json.into());
        }
        if location.depth > MAX_DEPTH {
            return Err(AgentMessage::new(format!(
                "The arguments are nested more than {MAX_DEPTH} deep."
            )));
        }
        if json.starts_with('[') {
            self.array(scanner, json, expected, location)
        } else {
            self.object(scanner, json, expected, location)
        }
    }

    /// Returns the text of a string that stands in place of an object or an array and looks like
    /// one. Coercion leaves such a string if it has a type error, but a route may still parse it.
    fn encoded_container<'j>(json: &'j str, expected: &Expected<'_>) -> Option<Cow<'j, str>> {
        if !json.starts_with('"') || expected.shapes.accepts(json) {
            return None;
        }
        text(json).filter(|text| text.trim_start().starts_with(['[', '{']))
    }

    fn scalar(
        &self,
        json: &str,
        expected: &Expected<'_>,
        location: Location<'_>,
    ) -> Result<(), AgentMessage> {
        // JavaScript formats integers of 10^21 and above with an exponent.
        let is_rounded = self.may_be_rounded
            && !json.starts_with('"')
            && (has_unsafe_integer(json) || json.contains("e+"));
        if is_rounded
            && !expected
                .shapes
                .shapes()
                .any(|shape| shape.kinds.contains(&ScalarKind::Number))
        {
            return Err(AgentMessage::invalid_argument(
                location,
                "holds an integer beyond 2^53, which browsers round; give it as a string",
            ));
        }
        Ok(())
    }

    fn array<'j>(
        &self,
        scanner: &Scanner,
        json: &'j str,
        expected: &Expected<'a>,
        location: Location<'_>,
    ) -> Result<Cow<'j, str>, AgentMessage> {
        let shapes = &expected.shapes;
        // serde can deserialize a struct from an array of its values, which would reach fields that
        // the schema does not show.
        if !shapes.has_arrays()
            && !shapes.shapes().any(Shape::takes_anything)
            && shapes.shapes().any(|shape| !shape.objects.is_empty())
        {
            return Err(AgentMessage::invalid_argument(
                location,
                "must be an object, not an array",
            ));
        }
        if shapes.may_set_by_position(scanner, json, |name| {
            enter_key(&expected.hidden, name).is_at_end()
        }) {
            return Err(AgentMessage::invalid_argument(
                location,
                "could be read as an object, with a field that agents cannot set; send an object",
            ));
        }
        let mut inner = Expected {
            shapes: shapes.clone(),
            hidden: expected.hidden.clone(),
        };
        let mut rewrite = Rewrite::new(json);
        for (index, item) in scanner.items(json).enumerate() {
            inner.shapes = shapes.item(index);
            rewrite.push(
                None,
                Some(self.value(scanner, item, &inner, location.index(index))?),
            );
        }
        Ok(rewrite.finish())
    }

    fn object<'j>(
        &self,
        scanner: &Scanner,
        json: &'j str,
        expected: &Expected<'a>,
        location: Location<'_>,
    ) -> Result<Cow<'j, str>, AgentMessage> {
        let variants = self.variants(scanner, json, &expected.shapes);
        let objects = &variants.objects;
        let is_closed =
            !variants.may_be_anything && !objects.is_empty() && !self.plan.keys.allows_unknown;
        let mut rewrite = Rewrite::new(json);
        for (key, value) in scanner.members(json) {
            let name = name(key);
            if name == RAW_VALUE_KEY || Self::is_hidden(&name, objects, expected) {
                return Err(self.unknown_key(&name, objects, expected, location));
            }
            if is_closed
                && !objects
                    .iter()
                    .any(|object| knows(object, &name, self.bound))
            {
                let incomplete = self.incomplete(scanner, json, &expected.shapes, location);
                return Err(incomplete
                    .unwrap_or_else(|| self.unknown_key(&name, objects, expected, location)));
            }
            let is_read_only =
                |object: &&ObjectShape| object.read_only.iter().any(|other| *other == name);
            if variants.declared(&name).next().is_none() && objects.iter().any(is_read_only) {
                rewrite.push(Some(key), None);
                continue;
            }
            let inner = Expected {
                shapes: variants.member(&name),
                hidden: enter_key(&expected.hidden, &name),
            };
            rewrite.push(
                Some(key),
                Some(self.value(scanner, value, &inner, location.key(&name))?),
            );
        }
        Ok(rewrite.finish())
    }

    /// Returns the variants that an object's keys are checked against.
    fn variants(&self, scanner: &Scanner, json: &str, shapes: &Union<'a>) -> Variants<'a> {
        if self.plan.keys.allows_mixed_variants {
            return shapes.tagged_variants(scanner, json);
        }
        let mut variants = shapes.variants(scanner, json, self.bound);
        if variants.objects.len() < 2 {
            return variants;
        }
        // serde deserializes a single variant, so one variant must know every key. If none does,
        // the error describes the closest match.
        let unknown_keys = |object: &ObjectShape| {
            scanner
                .members(json)
                .filter(|(key, _)| !knows(object, &name(key), self.bound))
                .count()
        };
        let fewest = variants
            .objects
            .iter()
            .map(|object| unknown_keys(object))
            .min();
        variants
            .objects
            .retain(|object| Some(unknown_keys(object)) == fewest);
        if fewest > Some(0) {
            variants.objects.truncate(1);
        }
        variants
    }

    /// Returns the error for an object that has only keys of one variant, but not all that the variant requires.
    fn incomplete(
        &self,
        scanner: &Scanner,
        json: &str,
        shapes: &Union<'a>,
        location: Location<'_>,
    ) -> Option<AgentMessage> {
        let keys: BTreeSet<_> = scanner.members(json).map(|(key, _)| name(key)).collect();
        let variants = shapes.tagged_variants(scanner, json).objects;
        let meant = variants
            .iter()
            .find(|object| keys.iter().all(|key| knows(object, key, self.bound)))?;
        let missing = required(meant, self.bound)
            .map(|(name, _)| name)
            .filter(|name| !keys.contains(name.as_str()));
        let cause = format!("also needs {} with these keys", quoted(missing));
        Some(AgentMessage::invalid_argument(location, cause))
    }

    /// Returns true if agents may not set the key `name`. A required field is never hidden, even if
    /// it has the same name as a hidden field.
    fn is_hidden(name: &str, variants: &[&ObjectShape], expected: &Expected<'a>) -> bool {
        enter_key(&expected.hidden, name).is_at_end()
            && !variants
                .iter()
                .any(|object| object.fields.get(name).is_some_and(|field| field.required))
    }

    fn unknown_key(
        &self,
        name: &str,
        variants: &[&ObjectShape],
        expected: &Expected<'a>,
        location: Location<'_>,
    ) -> AgentMessage {
        let path = location.key(name);
        if variants.is_empty() || variants.iter().any(|object| object.is_open) {
            return AgentMessage::invalid_argument(
                location,
                format!("cannot have the key `{path}`"),
            );
        }
        let names = variants.iter().flat_map(|object| object.fields.keys());
        let names: BTreeSet<_> = names
            .filter(|name| {
                !Self::is_hidden(name, variants, expected) && !self.bound.has_field(name)
            })
            .collect();
        let more = if names.len() > MAX_NAMED {
            " and more"
        } else {
            ""
        };
        AgentMessage::new(format!(
            "Unknown key: `{path}`. `{location}` takes: {}{more}.",
            quoted(names.into_iter().take(MAX_NAMED))
        ))
        .about([location])
    }

    /// Returns false if nothing inside a value of this shape could be rejected, as in an array of
    /// strings.
    fn restricts_keys(&self, shape: &Shape) -> bool {
        let has_parts = |id: &ShapeId| {
            let shape = self.plan.shapes.get(*id);
            !shape.objects.is_empty() || !shape.arrays.is_empty()
        };
        !self.plan.keys.hidden.is_empty()
            || !shape.objects.is_empty()
            || shape
                .arrays
                .iter()
                .any(|array| array.prefix.iter().chain([&array.rest]).any(has_parts))
    }
}

/// Follows the hidden paths through a key. In a query, the key `role[]` sets `role`.
fn enter_key<'p>(hidden: &PathCursor<'p>, key: &str) -> PathCursor<'p> {
    match (hidden.enter(key), key.split_once('[')) {
        (whole, Some((name, _))) if !whole.is_on_a_path() => hidden.enter(name),
        (whole, _) => whole,
    }
}
