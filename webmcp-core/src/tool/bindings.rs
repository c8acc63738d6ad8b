//! The values that a provider binds, and how they match a tool's arguments.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};

use super::plan::{Argument, Place, Plan, Style};
use crate::json::scan;
use crate::schema::shape::Shape;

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
    /// Every input of that name, in any part of the request and at any depth.
    Everywhere,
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
    /// otherwise text.
    pub(crate) fn table(&self, reach: Reach) -> BTreeMap<&str, Cow<'_, str>> {
        let value = |json| match reach {
            Reach::Everywhere => Cow::Borrowed(json),
            Reach::Path | Reach::Query => as_text(json),
        };
        self.of(reach)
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
            Reach::Everywhere => argument.is_called(&binding.name),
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

    /// Returns true if the argument's value may have nested fields that reach the route.
    pub(crate) fn may_nest(&self) -> bool {
        matches!(self.place, Place::Query | Place::Field | Place::Body)
            && !matches!(self.style, Style::File | Style::List(_))
    }
}

impl Plan {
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
