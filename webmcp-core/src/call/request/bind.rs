//! Rejects bound fields in an agent's arguments, and inserts the values that the provider bound.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use super::coerce::Coercer;
use super::value::ArgumentValue;
use super::variants::{Union, Variants, required};
use crate::error::excerpt;
use crate::json::Json;
use crate::json::scan::{NO_INDEX, Rewrite, Scanner, name};
use crate::schema::shape::{ANY, FieldShape, ShapeId};
use crate::tool::{AgentMessage, Cause};
use crate::tool::{Argument, Bindings, Place, Plan, Reach};

const MAX_DEPTH: usize = 64;

pub(super) struct Binder<'a> {
    plan: &'a Plan,
    bound: &'a Bindings,
    /// The bound fields that the tool has only within its arguments. An agent must not avoid one by
    /// leaving out the object that holds it.
    nested_names: Vec<&'a str>,
    limit: usize,
    inserted_bytes: Cell<usize>,
}

impl<'a> Binder<'a> {
    /// Creates a binder that inserts at most `limit` bytes.
    pub(super) fn new(plan: &'a Plan, bound: &'a Bindings, limit: usize) -> Self {
        let is_argument = |name: &str| {
            plan.arguments
                .iter()
                .any(|argument| argument.is_called(name) || argument.takes_tenant(name))
        };
        let names = bound.of(Reach::Everywhere).map(|(name, _)| name);
        Self {
            plan,
            bound,
            nested_names: names.filter(|name| !is_argument(name)).collect(),
            limit,
            inserted_bytes: Cell::new(0),
        }
    }

    /// Returns the arguments to send, with the bound fields inserted into their objects.
    pub(super) fn apply(
        &self,
        given: &[ArgumentValue<'a>],
    ) -> Result<Vec<ArgumentValue<'a>>, AgentMessage> {
        let is_given = |argument: &Argument| {
            given
                .iter()
                .any(|given| std::ptr::eq(given.argument, argument) && given.json != "null")
        };
        let nesting = self
            .plan
            .arguments
            .iter()
            .filter(|argument| self.takes_fields(argument));
        let fields: Vec<_> = nesting
            .map(|argument| Member {
                name: &argument.name,
                shape: shape_of(argument),
                is_given: is_given(argument),
            })
            .collect();
        let needed = self.needed(&self.nested_names, &fields);

        let mut all = Vec::with_capacity(given.len());
        for argument in &self.plan.arguments {
            let names = needed.get(&*argument.name).map_or(&[][..], Vec::as_slice);
            let is_created = !is_given(argument)
                && (!names.is_empty() || self.is_whole_input_with_bound_field(argument));
            let json = match given
                .iter()
                .find(|given| std::ptr::eq(given.argument, argument))
            {
                _ if is_created => self
                    .empty_object(shape_of(argument), names)
                    .map_err(|cause| AgentMessage::invalid_argument(&argument.name, cause))?
                    .into(),
                Some(sent) => sent.json.clone(),
                None => continue,
            };
            let mut given = ArgumentValue { argument, json };
            if self.takes_fields(argument) {
                let shapes = Union::of(self.plan, shape_of(argument));
                let with_bound =
                    self.value(&Scanner::new(&given.json), &given.json, &shapes, names, 0);
                if let Cow::Owned(json) = with_bound.map_err(|cause| given.invalid(cause))? {
                    given.json = json.into();
                }
            }
            all.push(given);
        }
        Ok(all)
    }

    fn takes_fields(&self, argument: &Argument) -> bool {
        argument.may_nest() && !self.bound.covers(argument)
    }

    /// Returns true for a body or a query parameter that has a bound field, and needs nothing else.
    fn is_whole_input_with_bound_field(&self, argument: &Argument) -> bool {
        let shape = shape_of(argument);
        self.takes_fields(argument)
            && argument.place != Place::Field
            && self.bound.is_in(self.plan.shapes.get(shape))
            && self.empty_object(shape, &[]).is_ok()
    }

    /// Chooses the member that must carry each of these bound fields. That is the member with the
    /// shortest way to it, which must be created if it is not given.
    fn needed<'m>(
        &self,
        names: &[&'a str],
        members: &[Member<'m>],
    ) -> BTreeMap<&'m str, Vec<&'a str>> {
        let mut needed = BTreeMap::<_, Vec<_>>::new();
        for &name in names {
            let leading = members
                .iter()
                .filter_map(|member| Some((self.plan.distance_to(name, member.shape)?, member)));
            if let Some((_, member)) =
                leading.min_by_key(|(distance, member)| (*distance, !member.is_given))
            {
                needed.entry(member.name).or_default().push(name);
            }
        }
        needed
    }

    /// Returns the JSON for an object that the agent has left out, unless it needs a value from the agent.
    fn empty_object(&self, shape: ShapeId, names: &[&str]) -> Result<&'static str, Cause> {
        let is_created = |field: &FieldShape| {
            names
                .iter()
                .any(|name| self.plan.distance_to(name, field.shape).is_some())
        };
        let mut objects = self.plan.shapes.get(shape).objects.iter();
        // In an update, an object that the agent has not asked for could replace a stored one.
        let may_replace = !names.is_empty() && matches!(&*self.plan.method, "PUT" | "PATCH");
        if !may_replace
            && objects
                .any(|object| required(object, self.bound).all(|(_, field)| is_created(field)))
        {
            return Ok("{}");
        }
        Err("must be given, because it holds a value that the app sets".into())
    }

    /// Inserts the bound fields into a value. The value must end up with those in `names`.
    fn value<'j>(
        &self,
        scanner: &Scanner,
        json: &'j str,
        shapes: &Union<'_>,
        names: &[&'a str],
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
            Some(b'[') if !shapes.has_arrays() && (has_bound_field() || !names.is_empty()) => {
                Err(misplaced().into())
            }
            Some(b'[') if shapes.may_set_by_position(scanner, json, |name| self.bound.has_field(name)) => {
                Err("has an array that could be read as an object, with a value that the app sets; send an object".into())
            }
            Some(b'[') => {
                let mut rewrite = Rewrite::new(json);
                for (index, item) in scanner.items(json).enumerate() {
                    rewrite.push(
                        None,
                        Some(self.value(scanner, item, &shapes.item_or_field(index), &[], depth + 1)?),
                    );
                }
                Ok(rewrite.finish())
            }
            Some(b'{') => self.object(scanner, json, shapes, names, depth),
            _ if json != "null"
                && (has_bound_field() || !names.is_empty())
                && !shapes.accepts(json) =>
            {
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
        names: &[&'a str],
        depth: usize,
    ) -> Result<Cow<'j, str>, Cause> {
        let variants = shapes.variants(scanner, json, self.bound);
        let mut needed = self.needed_in(scanner, json, &variants, names);
        let has_bound_field = self
            .bound
            .of(Reach::Everywhere)
            .any(|(name, _)| variants.declared(name).next().is_some());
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
            let names = needed.get(&*name).map_or(&[][..], Vec::as_slice);
            let is_replaced = value == "null" && !names.is_empty();
            let value = if is_replaced {
                None
            } else {
                Some(self.value(scanner, value, &variants.member(&name), names, depth + 1)?)
            };
            // The schema does not show serde's aliases, so any undeclared key could be one.
            if has_bound_field && variants.declared(&name).next().is_none() {
                return Err(format!(
                    "cannot have the key `{}`, because it could replace a value that the app sets",
                    excerpt(&name)
                )
                .into());
            }
            rewrite.push(Some(key), value);
        }
        for (key, _) in scanner.members(json).filter(|(_, value)| *value != "null") {
            needed.remove(&*name(key));
        }
        for (member, names) in needed {
            let shape = variants
                .declared(member)
                .next()
                .map_or(ANY, |field| field.shape);
            let empty = self.empty_object(shape, &names).map_err(|_| {
                format!("must have `{member}`, which holds a value that the app sets")
            })?;
            let created = self.value(
                &NO_INDEX,
                empty,
                &variants.member(member),
                &names,
                depth + 1,
            )?;
            self.insert(&mut rewrite, member, created)?;
        }
        for (name, value) in self.bound.of(Reach::Everywhere) {
            if let Some(field) = variants.declared(name).next()
                && let Some(value) =
                    Coercer::new(self.plan, self.bound, value.len()).argument(name, value, field)
            {
                self.insert(&mut rewrite, name, value)?;
            }
        }
        Ok(rewrite.finish())
    }

    /// Like [`needed`](Self::needed), for those of `names` that an object does not declare itself.
    fn needed_in<'v>(
        &self,
        scanner: &Scanner,
        json: &str,
        variants: &Variants<'v>,
        names: &[&'a str],
    ) -> BTreeMap<&'v str, Vec<&'a str>> {
        let deeper: Vec<_> = names
            .iter()
            .copied()
            .filter(|name| variants.declared(name).next().is_none())
            .collect();
        if deeper.is_empty() {
            return BTreeMap::new();
        }
        let given: BTreeSet<_> = scanner
            .members(json)
            .filter(|(_, value)| *value != "null")
            .map(|(key, _)| name(key))
            .collect();
        let fields = variants
            .objects
            .iter()
            .copied()
            .flat_map(|object| &object.fields);
        let members: Vec<_> = fields
            .map(|(name, field)| Member {
                name,
                shape: field.shape,
                is_given: given.contains(&**name),
            })
            .collect();
        self.needed(&deeper, &members)
    }

    /// Adds a member. A long value in each item of a long list would multiply the request's size.
    fn insert(
        &self,
        object: &mut Rewrite<'_>,
        name: &str,
        value: Cow<'_, str>,
    ) -> Result<(), Cause> {
        self.inserted_bytes
            .set(self.inserted_bytes.get() + name.len() + value.len() + 4);
        if self.inserted_bytes.get() > self.limit {
            return Err("makes a request that is over `max_request_bytes`, once the app's own values are in it".into());
        }
        object.push(Some(&Json::of(&name)), Some(value.into_owned().into()));
        Ok(())
    }
}

/// An argument, or a field of an object.
struct Member<'a> {
    name: &'a str,
    shape: ShapeId,
    is_given: bool,
}

fn shape_of(argument: &Argument) -> ShapeId {
    argument.shape.map_or(ANY, |field| field.shape)
}
