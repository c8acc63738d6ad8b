//! The values that a provider binds, and how they match a tool's arguments.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::{Serialize, Serializer};

use super::plan::{Argument, Place, Plan, Style};
use crate::json::scan;
use crate::schema::shape::{ScalarKind, Shape, ShapeId};

/// How many levels of left-out objects are created for a bound field.
const MAX_DISTANCE: usize = 4;

/// The values that the tenant and the provider have fixed, which agents can neither see nor set. If
/// two of them apply to one input, the later one counts.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Bindings(Vec<Binding>);

#[derive(Clone, PartialEq)]
struct Binding {
    reach: Reach,
    name: String,
    json: String,
}

/// The inputs that a bound value goes into.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// Every input of that name, in any part of the request and at any depth, and every argument that
    /// takes the tenant's parameter of that name.
    Everywhere,
    /// Only the arguments that take the tenant's parameter of that name.
    Tenant,
    /// Only path parameters of that name.
    Path,
    /// A pair that is added to the query of every request.
    Query,
}

/// Shows only the names, because a value may be an API key.
impl fmt::Debug for Bindings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set()
            .entries(self.0.iter().map(|binding| &binding.name))
            .finish()
    }
}

/// Task ids and stored approvals depend on this text, so it must stay as it is.
impl Serialize for Bindings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tables = [
            ("path", Reach::Path),
            ("named", Reach::Everywhere),
            ("query", Reach::Query),
        ];
        serializer.collect_map(tables.map(|(name, reach)| (name, self.table(reach))))
    }
}

impl Bindings {
    pub(crate) fn insert(&mut self, reach: Reach, name: String, json: String) {
        self.0
            .retain(|binding| (binding.reach, &binding.name) != (reach, &name));
        self.0.push(Binding { reach, name, json });
    }

    pub(crate) fn extend(&mut self, later: Self) {
        for Binding { reach, name, json } in later.0 {
            self.insert(reach, name, json);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the names and values of one reach. The values are JSON if they go everywhere, and
    /// otherwise text. The tenant's values all count as going everywhere.
    pub(crate) fn table(&self, reach: Reach) -> BTreeMap<&str, Cow<'_, str>> {
        let value = |json| match reach {
            Reach::Everywhere | Reach::Tenant => Cow::Borrowed(json),
            Reach::Path | Reach::Query => as_text(json),
        };
        let of_tenant = self
            .of(Reach::Tenant)
            .filter(|_| reach == Reach::Everywhere);
        of_tenant
            .chain(self.of(reach))
            .map(|(name, json)| (name, value(json)))
            .collect()
    }

    /// Returns the name and the JSON of each value with this reach.
    pub(crate) fn of(&self, reach: Reach) -> impl Iterator<Item = (&str, &str)> {
        let bindings = self.0.iter().filter(move |binding| binding.reach == reach);
        bindings.map(|binding| (&*binding.name, &*binding.json))
    }

    pub(crate) fn has(&self, reach: Reach, name: &str) -> bool {
        self.of(reach).any(|(own, _)| own == name)
    }

    /// Returns true if a field of this name is bound, at whatever depth it is.
    pub(crate) fn has_field(&self, name: &str) -> bool {
        self.has(Reach::Everywhere, name)
    }

    pub(crate) fn has_fields(&self) -> bool {
        self.of(Reach::Everywhere).next().is_some()
    }

    /// Returns true if this argument is bound, so that agents can neither see nor set it.
    #[inline]
    pub(crate) fn covers(&self, argument: &Argument) -> bool {
        !self.is_empty() && self.value(argument).is_some()
    }

    /// Returns an argument's bound value as it is written in a path.
    pub(crate) fn text(&self, argument: &Argument) -> Option<Cow<'_, str>> {
        self.value(argument).map(as_text)
    }

    /// Returns the bound JSON for an argument. The JSON is `null` for an argument that has no bound
    /// value of its own but could be mistaken for a bound key.
    pub(crate) fn value(&self, argument: &Argument) -> Option<&str> {
        let first = argument.steps().next().unwrap_or_default();
        if argument.place == Place::Query && self.has(Reach::Query, first) {
            return Some("null");
        }
        let applies = |binding: &&Binding| match binding.reach {
            Reach::Everywhere => {
                argument.is_called(&binding.name) || argument.takes_tenant(&binding.name)
            }
            Reach::Tenant => argument.takes_tenant(&binding.name),
            Reach::Path => argument.place == Place::Path && argument.wire == binding.name,
            Reach::Query => false,
        };
        match self.0.iter().rfind(applies) {
            Some(binding) => Some(&binding.json),
            None => (argument.wire.contains('[') && self.has_field(first)).then_some("null"),
        }
    }

    /// Returns true if a shape declares a bound field.
    pub(crate) fn is_in(&self, shape: &Shape) -> bool {
        shape.objects.iter().any(|object| {
            self.of(Reach::Everywhere)
                .any(|(name, _)| object.fields.contains_key(name))
        })
    }

    /// Returns true if anything in the plan's input schema is bound.
    pub(crate) fn changes(&self, plan: &Plan) -> bool {
        plan.arguments.iter().any(|argument| self.covers(argument))
            || (self.has_fields() && plan.nested_shapes().any(|shape| self.is_in(shape)))
    }
}

fn as_text(json: &str) -> Cow<'_, str> {
    scan::text(json).unwrap_or(json.into())
}

impl Argument {
    /// Returns the parts of a key such as `filter[org][]`.
    fn steps(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.wire.split(['[', ']']).filter(|step| !step.is_empty())
    }

    /// Returns true if binding `name` applies to this argument.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        match self.place {
            Place::Result => false,
            _ if self.name == name || self.wire == name => true,
            Place::Header => self.wire.eq_ignore_ascii_case(name),
            _ => self.steps().next_back() == Some(name),
        }
    }

    pub(crate) fn takes_tenant(&self, parameter: &str) -> bool {
        self.tenant.as_deref() == Some(parameter)
    }

    /// Returns true if the argument's value may have nested fields that reach the route.
    pub(crate) fn may_nest(&self) -> bool {
        matches!(self.place, Place::Query | Place::Field | Place::Body)
            && !matches!(self.style, Style::File | Style::List(_))
    }
}

impl Plan {
    /// Returns true if a bound field of this name is in every request, because the objects that lead to
    /// it are created if the agent leaves them out.
    pub(crate) fn always_takes(&self, name: &str) -> bool {
        let mut nesting = self.arguments.iter().filter(|argument| argument.may_nest());
        nesting.any(|argument| {
            argument
                .shape
                .is_some_and(|field| self.distance_to(name, field.shape).is_some())
        })
    }

    /// Returns how many objects lie between a value of this shape and its field `name`. Returns `None`
    /// unless the value must be null or an object that has such a field, in every variant.
    pub(crate) fn distance_to(&self, name: &str, shape: ShapeId) -> Option<usize> {
        let mut leads_there = HashMap::new();
        (0..MAX_DISTANCE).find(|distance| self.leads_to(name, shape, *distance, &mut leads_there))
    }

    fn leads_to(
        &self,
        name: &str,
        id: ShapeId,
        distance: usize,
        known: &mut HashMap<(ShapeId, usize), bool>,
    ) -> bool {
        if let Some(leads_there) = known.get(&(id, distance)) {
            return *leads_there;
        }
        let shape = self.shapes.get(id);
        let is_object = !shape.objects.is_empty()
            && shape.arrays.is_empty()
            && shape.values.iter().all(serde_json::Value::is_null)
            && shape.kinds.iter().all(|kind| *kind == ScalarKind::Null);
        let leads_there = is_object
            && shape.objects.iter().all(|object| {
                object.fields.contains_key(name)
                    || (distance > 0
                        && object
                            .fields
                            .values()
                            .any(|field| self.leads_to(name, field.shape, distance - 1, known)))
            });
        known.insert((id, distance), leads_there);
        leads_there
    }

    /// Returns every shape inside the arguments that [may nest](Argument::may_nest), which excludes
    /// files.
    pub(crate) fn nested_shapes(&self) -> impl Iterator<Item = &Shape> {
        let roots = self.arguments.iter().filter(|argument| argument.may_nest());
        self.shapes.within(
            roots
                .filter_map(|argument| Some(argument.shape?.shape))
                .collect(),
        )
    }
}
