//! A call's arguments, as they were sent.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::error::{excerpt, quoted};
use crate::json::scan::canonical;
use crate::json::{Json, Str};
use crate::tool::AgentMessage;

/// Bounds the memory and the time that a request of many tiny members can take.
const MAX_ARGUMENTS: usize = 4096;
/// How many unknown arguments an error names.
const MAX_NAMED: usize = 20;

/// A call's arguments, each still the JSON text that was sent. No number is ever rounded, and no
/// tree is built for a body that is only passed on.
#[derive(Debug, Default)]
pub(crate) struct Arguments<'a> {
    members: Vec<(Cow<'a, str>, &'a str)>,
    /// Whether the arguments have been JavaScript numbers, of which some were too large to be
    /// exact.
    pub(crate) may_be_rounded: bool,
}

impl<'de: 'a, 'a> Deserialize<'de> for Arguments<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ArgumentsVisitor)
    }
}

struct ArgumentsVisitor;

impl<'de> Visitor<'de> for ArgumentsVisitor {
    type Value = Arguments<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("`arguments` to be an object")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(Arguments::default())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Err(E::invalid_type(Unexpected::Str(&excerpt(text)), &self))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::with_capacity(8);
        while let Some((Str(name), value)) = map.next_entry::<Str<'de>, &RawValue>()? {
            if members.len() == MAX_ARGUMENTS {
                return Err(de::Error::custom(format!(
                    "there are more than {MAX_ARGUMENTS} arguments"
                )));
            }
            members.push((name, value.get()));
        }
        Ok(Arguments {
            members,
            may_be_rounded: false,
        })
    }
}

impl<'a> Arguments<'a> {
    /// Parses an object. `null` counts as no arguments.
    pub(crate) fn parse(json: &'a str) -> Result<Self, AgentMessage> {
        serde_json::from_str(json).map_err(|_| {
            AgentMessage::new(format!(
                "The arguments must be an object, of at most {MAX_ARGUMENTS} members."
            ))
        })
    }

    /// Returns the last value given for `name`, as in JavaScript.
    pub(super) fn get(&self, name: &str) -> Option<&'a str> {
        self.members
            .iter()
            .rev()
            .find_map(|(other, value)| (other == name).then_some(*value))
    }

    pub(super) fn count(&self) -> usize {
        self.members.len()
    }

    /// Returns the arguments less those with these names.
    pub(super) fn without(&self, names: &[String]) -> Self {
        let kept = self
            .members
            .iter()
            .filter(|(name, _)| names.iter().all(|other| other != name));
        Self {
            members: kept.cloned().collect(),
            may_be_rounded: self.may_be_rounded,
        }
    }

    /// Returns the arguments as an object, which [`parse`](Self::parse) reads back.
    pub(super) fn to_json(&self) -> String {
        let members = self
            .members
            .iter()
            .map(|(name, value)| format!("{}:{value}", &*Json::of(name)));
        format!("{{{}}}", members.collect::<Vec<_>>().join(","))
    }

    /// Returns a text that is the same for the same arguments, in whatever order a client writes
    /// them.
    pub(super) fn canonical(&self) -> String {
        let mut all: Vec<_> = self.members.iter().collect();
        all.sort_by_key(|(name, _)| name);
        let mut text = String::new();
        for (name, value) in all {
            text.push_str(&Json::of(name));
            canonical(value, &mut text);
        }
        text
    }

    /// Refuses a call that lacks arguments, or has any that are not `known`.
    pub(super) fn check<'k>(
        &self,
        known: impl Iterator<Item = &'k str> + Clone,
        missing: &[&str],
    ) -> Result<(), AgentMessage> {
        let unknown: Vec<_> = self
            .members
            .iter()
            .map(|(name, _)| &**name)
            .filter(|name| known.clone().all(|own| own != *name))
            .collect();
        if unknown.is_empty() && missing.is_empty() {
            return Ok(());
        }
        let mut errors = String::new();
        if !unknown.is_empty() {
            let more = if unknown.len() > MAX_NAMED {
                " and more"
            } else {
                ""
            };
            errors += &format!(
                "Unknown arguments: {}{more}. ",
                quoted(unknown.into_iter().take(MAX_NAMED).map(excerpt))
            );
        }
        if !missing.is_empty() {
            errors += &format!("Missing arguments: {}. ", quoted(missing));
        }
        Err(
            AgentMessage::new(format!("{errors}This tool takes: {}.", quoted(known)))
                .about(missing),
        )
    }
}
