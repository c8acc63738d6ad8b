//! Rejects bound fields in an agent's arguments, and inserts the values that the provider bound.

use std::borrow::Cow;

use super::coerce::Coercer;
use super::value::ArgumentValue;
use super::variants::{Union, required};
use crate::error::excerpt;
use crate::json::Json;
use crate::json::scan::{Rewrite, Scanner, name};
use crate::schema::shape::ANY;
use crate::tool::{AgentMessage, Cause};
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
    ) -> Result<Vec<ArgumentValue<'a>>, AgentMessage> {
        let mut all = Vec::with_capacity(given.len());
        for argument in &self.plan.arguments {
            let takes_fields = argument.may_nest() && !self.bound.covers(argument);
            let sent = given
                .iter()
                .find(|given| std::ptr::eq(given.argument, argument));
            let is_missing = sent.is_none_or(|sent| sent.json == "null");
            let json = match sent {
                _ if takes_fields && is_missing && self.is_needed(argument) => "{}".into(),
                Some(sent) => sent.json.clone(),
                None => continue,
            };
            let mut given = ArgumentValue { argument, json };
            if takes_fields {
                let shapes = Union::of(self.plan, argument.shape.map_or(ANY, |field| field.shape));
                let with_bound = self.value(&Scanner::new(&given.json), &given.json, &shapes, 0);
                if let Cow::Owned(json) = with_bound.map_err(|cause| given.invalid(cause))? {
                    given.json = json.into();
                }
            }
            all.push(given);
        }
        Ok(all)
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
        shapes: &Union<'_>,
        depth: usize,
    ) -> Result<Cow<'j, str>, Cause> {
        let has_bound_field = || shapes.shapes().any(|shape| self.bound.is_in(shape));
        let misplaced = || "has another value where an object belongs".to_owned();
        match json.as_bytes().first() {
            Some(b'[' | b'{') if depth > MAX_DEPTH => {
                Err(format!("is nested more than {MAX_DEPTH} deep").into())
            }
            // serde can deserialize a struct from an array of its values, bypassing the bound
            // field.
            Some(b'[') if !shapes.has_arrays() && has_bound_field() => Err(misplaced().into()),
            Some(b'[') => {
                let mut rewrite = Rewrite::new(json);
                for (index, item) in scanner.items(json).enumerate() {
                    rewrite.push(
                        None,
                        Some(self.value(scanner, item, &shapes.item(index), depth + 1)?),
                    );
                }
                Ok(rewrite.finish())
            }
            Some(b'{') => self.object(scanner, json, shapes, depth),
            _ if json != "null" && has_bound_field() && !shapes.accepts(json) => {
                Err(misplaced().into())
            }
            _ => Ok(json.into()),
        }
    }

    /// Inserts each bound field that any possible variant declares, because serde may choose any.
    fn object<'j>(
        &self,
        scanner: &Scanner,
        json: &'j str,
        shapes: &Union<'_>,
        depth: usize,
    ) -> Result<Cow<'j, str>, Cause> {
        let variants = shapes.variants(scanner, json, self.bound);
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
                )
                .into());
            }
            rewrite.push(
                Some(key),
                Some(self.value(scanner, value, &variants.member(&name), depth + 1)?),
            );
        }
        for (name, value) in self.bound.of(Reach::Everywhere) {
            if let Some(field) = variants.declared(name).next()
                && let Some(value) =
                    Coercer::new(self.plan, self.bound, value.len()).argument(name, value, field)
            {
                rewrite.push(Some(&Json::of(&name)), Some(value.into_owned().into()));
            }
        }
        Ok(rewrite.finish())
    }
}
