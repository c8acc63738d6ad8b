//! Coerces arguments of the wrong type, such as `"5"` for an integer.
//!
//! A value that its shape accepts is never changed. Any other value is replaced if it has exactly
//! one obvious conversion that the shape accepts. If it has none, the value is sent unchanged for
//! the route to judge, and a type error is recorded.

use std::borrow::Cow;

use super::location::Location;
use super::variants::{Union, knows, required};
use crate::json::Json;
use crate::json::scan::{
    NO_INDEX, Rewrite, has_only_strings, items, members, name, text, whole_number,
};
use crate::schema::shape::{ArrayShape, FieldShape, ObjectShape, ScalarKind, Shape, ShapeId};
use crate::tool::{Bindings, Plan};

const MAX_NOTES: usize = 5;
/// Values that are nested deeper than this are not coerced.
const MAX_DEPTH: usize = 64;

pub(super) struct Coercer<'a> {
    plan: &'a Plan,
    bound: &'a Bindings,
    /// Whether null may mean "remove this", as in a PATCH.
    keeps_nulls: bool,
    /// How many more bytes may be read. Each nesting level and each variant that is tried reads its
    /// value again, so this limit bounds the time. Once it is used up, values stay unchanged.
    fuel: usize,
    type_errors: usize,
    /// Messages that give the expected type for each of the first few type errors.
    pub(super) notes: Vec<String>,
    /// Whether a type error would make serde fall back to a variant that lacks some of the keys. The
    /// route would then succeed without their values, so the call must not be sent.
    pub(super) would_lose_keys: bool,
}

impl<'a> Coercer<'a> {
    /// Creates a coercer for arguments whose total length is `size` bytes.
    pub(super) fn new(plan: &'a Plan, bound: &'a Bindings, size: usize) -> Self {
        Self {
            plan,
            bound,
            keeps_nulls: plan.method == "PATCH",
            fuel: size.saturating_mul(16).saturating_add(1 << 20),
            type_errors: 0,
            notes: Vec::new(),
            would_lose_keys: false,
        }
    }

    /// Returns the JSON to send for an argument, or `None` if the argument should be omitted.
    pub(super) fn argument<'j>(
        &mut self,
        name: &str,
        json: &'j str,
        field: FieldShape,
    ) -> Option<Cow<'j, str>> {
        self.field(json, field, Location::argument(name))
    }

    fn field<'j>(
        &mut self,
        json: &'j str,
        field: FieldShape,
        location: Location<'_>,
    ) -> Option<Cow<'j, str>> {
        let shape = self.plan.shapes.get(field.shape);
        let is_blank = json == r#""""# || (json == "null" && field.defaulted && !self.keeps_nulls);
        let is_dropped = !field.required
            && if is_quoted_null(shape, json) {
                !shape.accepts("null")
            } else {
                is_blank && !shape.accepts(json)
            };
        (!is_dropped).then(|| self.value(json, field.shape, location))
    }

    fn value<'j>(&mut self, json: &'j str, id: ShapeId, location: Location<'_>) -> Cow<'j, str> {
        let shape = self.plan.shapes.get(id);
        if is_quoted_null(shape, json) && shape.accepts("null") {
            return "null".to_owned().into();
        }
        if shape.accepts(json) || location.depth > MAX_DEPTH || self.fuel == 0 {
            return json.into();
        }
        self.fuel = self.fuel.saturating_sub(json.len());
        let coerced = match json.as_bytes().first() {
            Some(b'[') => self.one_of(&shape.arrays, |own, array| own.array(json, array, location)),
            Some(b'{') => self.union_of_objects(json, id, location),
            _ => self.convert_scalar(json, id, location).map(Cow::Owned),
        };
        let coerced = coerced.or_else(|| self.wrap_in_list(json, shape, location).map(Cow::Owned));
        coerced.unwrap_or_else(|| {
            self.note(id, location);
            json.into()
        })
    }

    fn union_of_objects<'j>(
        &mut self,
        json: &'j str,
        id: ShapeId,
        location: Location<'_>,
    ) -> Option<Cow<'j, str>> {
        let all_variants = self.plan.shapes.get(id).objects.len();
        self.fuel = self
            .fuel
            .saturating_sub(json.len() * all_variants.saturating_sub(1));
        let mut variants = Union::of(self.plan, id).variants(&NO_INDEX, json, self.bound);
        let readable = variants.objects.len();
        if !self.plan.keys.allows_unknown && !self.plan.keys.allows_mixed_variants {
            variants.prefer(|object| {
                members(json).all(|(key, _)| knows(object, &name(key), self.bound))
            });
        }
        let type_errors = self.type_errors;
        let coerced = self.one_of(&variants.objects, |own, object| {
            own.object(json, object, location)
        });
        let has_failed = coerced.is_none() || self.type_errors > type_errors;
        self.would_lose_keys |= has_failed && variants.objects.len() < readable;
        coerced
    }

    /// Converts a value that stands where a list of such values is expected to a list of one.
    fn wrap_in_list(
        &mut self,
        json: &str,
        shape: &Shape,
        location: Location<'_>,
    ) -> Option<String> {
        let [list] = &shape.arrays[..] else {
            return None;
        };
        // Text in brackets was meant as a whole list, even if it is not valid JSON.
        let is_meant_as_list = text(json).is_some_and(|text| {
            text.trim_start().starts_with('[') && text.trim_end().ends_with(']')
        });
        let is_item =
            !is_meant_as_list && !matches!(json, "null" | r#""""#) && !json.starts_with('[');
        let is_flat = list.prefix.is_empty() && self.plan.shapes.get(list.rest).arrays.is_empty();
        if !is_item || !is_flat {
            return None;
        }
        self.without_type_errors(|own| format!("[{}]", own.value(json, list.rest, location)))
    }

    /// Converts a scalar that its shape rejects, if there is one obvious conversion. Null is never
    /// converted.
    fn convert_scalar(
        &mut self,
        json: &str,
        id: ShapeId,
        location: Location<'_>,
    ) -> Option<String> {
        let shape = self.plan.shapes.get(id);
        let is_accepted = |converted: &String| shape.accepts(converted);
        let whole = |json: &str| {
            json.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                .then(|| whole_number(json))?
        };
        if !json.starts_with('"') {
            return whole(json).filter(is_accepted).or_else(|| {
                (json != "null")
                    .then(|| format!("\"{json}\""))
                    .filter(is_accepted)
            });
        }
        let text = text(json)?;
        let inner = Json::parse(&text)?;
        match inner.as_bytes().first()? {
            b'"' | b'n' => None,
            b'[' | b'{' => {
                self.without_type_errors(|own| own.value(&inner, id, location).into_owned())
            }
            _ => Some(inner.to_string())
                .filter(is_accepted)
                .or_else(|| whole(&inner).filter(is_accepted)),
        }
    }

    /// Coerces a value to one of `variants`. If there are several variants, one of them must accept
    /// the value unchanged, or all successful coercions must have the same result.
    fn one_of<'j, V>(
        &mut self,
        variants: &[V],
        coerce: impl Fn(&mut Self, &V) -> Cow<'j, str>,
    ) -> Option<Cow<'j, str>> {
        if let [only] = variants {
            return Some(coerce(self, only));
        }
        let mut candidates = Vec::new();
        for variant in variants {
            match self.without_type_errors(|own| coerce(own, variant)) {
                Some(Cow::Borrowed(accepted)) => return Some(accepted.into()),
                candidate => candidates.extend(candidate),
            }
        }
        candidates.dedup();
        candidates.pop().filter(|_| candidates.is_empty())
    }

    fn array<'j>(
        &mut self,
        json: &'j str,
        array: &ArrayShape,
        location: Location<'_>,
    ) -> Cow<'j, str> {
        if array.prefix.is_empty()
            && self
                .plan
                .shapes
                .get(array.rest)
                .kinds
                .contains(&ScalarKind::String)
            && has_only_strings(json)
        {
            return json.into();
        }
        let mut rewrite = Rewrite::new(json);
        for (index, item) in items(json).enumerate() {
            let id = array.item(index);
            rewrite.push(None, Some(self.value(item, id, location.index(index))));
        }
        rewrite.finish()
    }

    fn object<'j>(
        &mut self,
        json: &'j str,
        object: &ObjectShape,
        location: Location<'_>,
    ) -> Cow<'j, str> {
        let mut missing: Vec<_> = required(object, self.bound).collect();
        let mut rewrite = Rewrite::new(json);
        for (key, value) in members(json) {
            let name = text(key).unwrap_or_default();
            missing.retain(|(other, _)| **other != name);
            let location = location.key(&name);
            let value = match object.fields.get(&*name) {
                Some(field) => self.field(value, *field, location),
                None => Some(self.value(value, object.rest, location)),
            };
            rewrite.push(Some(key), value);
        }
        missing
            .into_iter()
            .for_each(|(name, field)| self.note(field.shape, location.key(name)));
        rewrite.finish()
    }

    /// Runs `attempt` and returns its output if it caused no type errors. Any type errors that it
    /// caused are discarded.
    fn without_type_errors<T>(&mut self, attempt: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let (type_errors, notes) = (self.type_errors, self.notes.len());
        let would_lose_keys = self.would_lose_keys;
        let outcome = attempt(self);
        self.would_lose_keys = would_lose_keys;
        self.notes.truncate(notes);
        (std::mem::replace(&mut self.type_errors, type_errors) == type_errors).then_some(outcome)
    }

    fn note(&mut self, id: ShapeId, location: Location<'_>) {
        self.type_errors += 1;
        if self.notes.len() < MAX_NOTES {
            self.notes.push(format!(
                "`{location}` takes {}.",
                self.plan.shapes.get(id).takes
            ));
        }
    }
}

/// Returns true for the text `"null"` in a place where it cannot be meant as text.
fn is_quoted_null(shape: &Shape, json: &str) -> bool {
    let takes_any_text = |kind: &ScalarKind| matches!(kind, ScalarKind::Any | ScalarKind::String);
    json == r#""null""# && !shape.kinds.iter().any(takes_any_text) && !shape.lists(json)
}
