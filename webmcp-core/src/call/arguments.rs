use std::borrow::Cow;

use crate::error::{excerpt, quoted};
use crate::http::json::Json;
use crate::http::json::parse::{Parsed, Parser};
use crate::http::json::scan::canonical;

/// Bounds the memory and the time that a request of many tiny members can take.
const MAX_ARGUMENTS: usize = 4096;
/// How many unknown arguments an error names.
const MAX_NAMED: usize = 20;

/// A call's arguments, each still the JSON text that was sent. No number is ever rounded, and no
/// tree is built for a body that is only passed on.
#[derive(Debug, Default)]
pub(crate) struct Arguments<'a>(Vec<(Cow<'a, str>, &'a str)>);

impl<'a> Arguments<'a> {
    /// Reads an object, or null for none.
    pub(crate) fn parse(json: &'a str) -> Result<Self, String> {
        Parser::whole(json, Self::read)
            .map_err(|_| format!("The arguments must be an object, of at most {MAX_ARGUMENTS} members."))
    }

    /// The same, as a part of a message.
    pub(crate) fn read(parser: &mut Parser<'a>) -> Parsed<Self> {
        let mut members = Vec::with_capacity(8);
        parser.object("`arguments` must be an object", |parser, name| {
            members.push((name, parser.value()?));
            if members.len() > MAX_ARGUMENTS { Err("there are more than 4096 arguments") } else { Ok(()) }
        })?;
        Ok(Self(members))
    }

    /// The last value given for `name`, as in JavaScript.
    pub(super) fn get(&self, name: &str) -> Option<&'a str> {
        self.0.iter().rev().find_map(|(other, value)| (other == name).then_some(*value))
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    /// The same text for the same arguments, however a client writes them again.
    pub(super) fn canonical(&self) -> String {
        let mut all: Vec<_> = self.0.iter().collect();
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
    ) -> Result<(), String> {
        let unknown: Vec<_> =
            self.0.iter().map(|(name, _)| &**name).filter(|name| known.clone().all(|own| own != *name)).collect();
        if unknown.is_empty() && missing.is_empty() {
            return Ok(());
        }
        let mut faults = String::new();
        if !unknown.is_empty() {
            let more = if unknown.len() > MAX_NAMED { " and more" } else { "" };
            faults +=
                &format!("Unknown arguments: {}{more}. ", quoted(unknown.into_iter().take(MAX_NAMED).map(excerpt)));
        }
        if !missing.is_empty() {
            faults += &format!("Missing arguments: {}. ", quoted(missing));
        }
        Err(format!("{faults}This tool takes: {}.", quoted(known)))
    }
}
