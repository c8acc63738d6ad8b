//! The values that a provider binds, and how they match a tool's arguments.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use super::plan::{Argument, Place, Plan, Style};
use crate::json::scan;
use crate::schema::shape::Shape;

/// The values that a provider has bound, which agents can neither see nor set.
#[derive(Clone, Default, PartialEq, serde::Serialize)]
pub(crate) struct Bindings {
    /// The values from `bind_path`, as text. They apply only to path parameters.
    pub(crate) path: BTreeMap<String, String>,
    /// The values from `bind`, as JSON. They apply to every input of that name, in any part of the
    /// request and at any depth.
    pub(crate) named: BTreeMap<String, String>,
    /// The pairs from `add_query`, which are added to the query of every request.
    pub(crate) query: BTreeMap<String, String>,
}

/// Shows only the names, because a value may be an API key.
impl fmt::Debug for Bindings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self
            .path
            .keys()
            .chain(self.named.keys())
            .chain(self.query.keys());
        f.debug_set().entries(names).finish()
    }
}

impl Bindings {
    pub(crate) fn is_empty(&self) -> bool {
        self.path.is_empty() && self.named.is_empty() && self.query.is_empty()
    }

    /// Returns true if this argument is bound, so that agents can neither see nor set it.
    pub(crate) fn covers(&self, argument: &Argument) -> bool {
        !self.is_empty() && (self.path_text(argument).is_some() || self.value(argument).is_some())
    }

    pub(crate) fn path_text(&self, argument: &Argument) -> Option<&str> {
        self.path
            .get(&argument.wire)
            .filter(|_| argument.place == Place::Path)
            .map(String::as_str)
    }

    /// Returns an argument's bound value as it is written in a path.
    pub(crate) fn text(&self, argument: &Argument) -> Option<Cow<'_, str>> {
        if let Some(text) = self.path_text(argument) {
            return Some(text.into());
        }
        let json = self.value(argument)?;
        Some(scan::text(json).unwrap_or(json.into()))
    }

    /// Returns the bound JSON for an argument. The JSON is `null` for an argument that has no bound
    /// value of its own but could be mistaken for a bound key.
    pub(crate) fn value(&self, argument: &Argument) -> Option<&str> {
        let first = argument.steps().next().unwrap_or_default();
        if argument.place == Place::Query && self.query.contains_key(first) {
            return Some("null");
        }
        let own = self
            .named
            .iter()
            .find(|(name, _)| argument.is_called(name))
            .map(|(_, json)| json.as_str());
        own.or_else(|| {
            (argument.wire.contains('[') && self.named.contains_key(first)).then_some("null")
        })
    }

    /// Returns true if a shape declares a bound field.
    pub(crate) fn is_in(&self, shape: &Shape) -> bool {
        shape.objects.iter().any(|object| {
            self.named
                .keys()
                .any(|name| object.fields.contains_key(name))
        })
    }

    /// Returns true if anything in the plan's input schema is bound.
    pub(crate) fn changes(&self, plan: &Plan) -> bool {
        plan.arguments.iter().any(|argument| self.covers(argument))
            || (!self.named.is_empty() && plan.nested_shapes().any(|shape| self.is_in(shape)))
    }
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
