//! Rejects bound fields in an agent's arguments, and inserts the values that the provider bound.

use std::borrow::Cow;

use super::coerce::{Coercer, accepts, required};
use super::value::ArgumentValue;
use crate::error::excerpt;
use crate::json::Json;
use crate::json::scan::{Rewrite, Scanner, name};
use crate::schema::shape::{ANY, ObjectShape, ShapeId};
use crate::tool::{Argument, Bindings, Place, Plan, Reach};

const MAX_DEPTH: usize = 64;

pub(super) struct Binder<'a> {
    pub(super) plan: &'a Plan,
    pub(super) bound: &'a Bindings,
}

impl<'a> Binder<'a> {
    /// Returns the arguments to send, with the bound fields inserted into their objects.
    pub(super) fn apply(
        &self,
        given: &[ArgumentValue<'a>],
    ) -> Result<Vec<ArgumentValue<'a>>, String> {
        let bind = |argument: &'a Argument| {
            let sent = given
                .iter()
                .find(|given| std::ptr::eq(given.argument, argument))
                .map(|given| given.json.clone());
            if !argument.may_nest() || self.bound.covers(argument) {
                return Some(Ok(ArgumentValue {
                    argument,
                    json: sent?,
                }));
            }
            let is_missing = sent.as_ref().is_none_or(|json| json == "null");
            let given = ArgumentValue {
                argument,
                json: if is_missing && self.is_needed(argument) {
                    "{}".into()
                } else {
                    sent?
                },
            };
            Some(
                match self.value(
                    &Scanner::new(&given.json),
                    &given.json,
                    argument.shape.map_or(ANY, |field| field.shape),
                    0,
                ) {
                    Ok(Cow::Owned(json)) => Ok(ArgumentValue {
                        argument,
                        json: json.into(),
                    }),
                    Ok(Cow::Borrowed(_)) => Ok(given),
                    Err(cause) => Err(given.invalid(&cause)),
                },
            )
        };
        self.plan.arguments.iter().filter_map(bind).collect()
    }

    /// Returns true if an omitted argument must still be sent, because it has a bound field.
    /// Otherwise an agent could avoid the bound field by omitting the filter or the body.
    fn is_needed(&self, argument: &Argument) -> bool {
        let shape = self
            .plan
            .shapes
            .get(argument.shape.map_or(ANY, |field| field.shape));
        argument.place != Place::Field
            && self.bound.is_in(shape)
            && shape
                .objects
                .iter()
                .any(|object| required(object, self.bound).next().is_none())
    }

    fn value<'j>(
        &self,
        scanner: &Scanner,
        json: &'j str,
        id: ShapeId,
        depth: usize,
    ) -> Result<Cow<'j, str>, String> {
        let shape = self.plan.shapes.get(id);
        let misplaced = || "has another value where an object belongs".to_owned();
        match json.as_bytes().first() {
            Some(b'[' | b'{') if depth > MAX_DEPTH => {
                Err(format!("is nested more than {MAX_DEPTH} deep"))
            }
            // serde can deserialize a struct from an array of its values, bypassing the bound
            // field.
            Some(b'[') if shape.arrays.is_empty() && self.bound.is_in(shape) => Err(misplaced()),
            Some(b'[') => {
                let mut rewrite = Rewrite::new(json);
                for (index, item) in scanner.items(json).enumerate() {
                    let id = shape.arrays.first().map_or(ANY, |array| {
                        array.prefix.get(index).copied().unwrap_or(array.rest)
                    });
                    rewrite.push(None, Some(self.value(scanner, item, id, depth + 1)?));
                }
                Ok(rewrite.finish())
            }
            Some(b'{') => {
                let all = || shape.objects.iter().map(AsRef::as_ref);
                let variants: Vec<_> = all()
                    .filter(|object| self.may_be(scanner, json, object))
                    .collect();
                self.object(
                    scanner,
                    json,
                    &if variants.is_empty() {
                        all().collect()
                    } else {
                        variants
                    },
                    depth,
                )
            }
            _ if json != "null" && self.bound.is_in(shape) && !accepts(shape, json) => {
                Err(misplaced())
            }
            _ => Ok(json.into()),
        }
    }

    fn object<'j>(
        &self,
        scanner: &Scanner,
        json: &'j str,
        variants: &[&ObjectShape],
        depth: usize,
    ) -> Result<Cow<'j, str>, String> {
        let declared = |name: &str| variants.iter().find_map(|object| object.fields.get(name));
        let mut rewrite = Rewrite::new(json);
        for (key, value) in scanner.members(json) {
            let name = name(key);
            if self
                .bound
                .has_field(name.split('[').next().unwrap_or_default())
            {
                return Err(format!(
                    "cannot have the key `{}`, which the app sets",
                    excerpt(&name)
                ));
            }
            let id = declared(&name)
                .map(|field| field.shape)
                .or(variants.first().map(|object| object.rest));
            rewrite.push(
                Some(key),
                Some(self.value(scanner, value, id.unwrap_or(ANY), depth + 1)?),
            );
        }
        for (name, value) in self.bound.of(Reach::Everywhere) {
            let coerced = declared(name).and_then(|field| {
                Coercer::new(self.plan, self.bound, value.len()).argument(name, value, *field)
            });
            coerced.into_iter().for_each(|value| {
                rewrite.push(Some(&Json::of(&name)), Some(value.into_owned().into()));
            });
        }
        Ok(rewrite.finish())
    }

    /// Returns true if the JSON object has the required fields and the tag of this variant.
    fn may_be(&self, scanner: &Scanner, json: &str, object: &ObjectShape) -> bool {
        required(object, self.bound).all(|(wanted, field)| {
            let shape = self.plan.shapes.get(field.shape);
            scanner.members(json).any(|(key, value)| {
                name(key) == *wanted && (shape.values.len() != 1 || accepts(shape, value))
            })
        })
    }
}
