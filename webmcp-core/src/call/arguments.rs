use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{excerpt, quoted};
use crate::http::json::scan::canonical;
use crate::http::json::{Json, Object, Str};

/// Bounds the memory and the time that a request of many tiny members can take.
const MAX_ARGUMENTS: usize = 4096;
/// How many unknown arguments an error names.
const MAX_NAMED: usize = 20;

/// A call's arguments, each still the JSON text that was sent. No number is ever rounded, and no
/// tree is built for a body that is only passed on.
#[derive(Debug, Default)]
pub(crate) struct Arguments<'a>(Vec<(Str<'a>, &'a RawValue)>);

impl<'a> Arguments<'a> {
    /// Reads an object, or null for none.
    pub(crate) fn parse(json: &'a str) -> Result<Self, String> {
        let parsed: Option<Object<Self>> = serde_json::from_str(json)
            .map_err(|_| format!("The arguments must be an object, of at most {MAX_ARGUMENTS} members."))?;
        Ok(parsed.map(|object| object.0).unwrap_or_default())
    }

    /// The last value given for `name`, as in JavaScript.
    pub(super) fn get(&self, name: &str) -> Option<&'a str> {
        self.0.iter().rev().find_map(|(other, value)| (other.0 == name).then(|| value.get()))
    }

    /// The same text for the same arguments, however a client writes them again.
    pub(super) fn canonical(&self) -> String {
        let mut all: Vec<_> = self.0.iter().collect();
        all.sort_by_key(|(name, _)| &name.0);
        let mut text = String::new();
        for (name, value) in all {
            text.push_str(&Json::of(&name.0));
            canonical(value.get(), 64, &mut text);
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

impl<'de: 'a, 'a> Deserialize<'de> for Arguments<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;

        impl<'de> Visitor<'de> for Members {
            type Value = Arguments<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("`arguments` to be an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::with_capacity(8);
                while let Some(member) = map.next_entry()? {
                    if members.len() == MAX_ARGUMENTS {
                        return Err(A::Error::custom(format_args!("there are more than {MAX_ARGUMENTS} arguments")));
                    }
                    members.push(member);
                }
                Ok(Arguments(members))
            }
        }

        deserializer.deserialize_map(Members)
    }
}
