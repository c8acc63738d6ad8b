//! Flattens objects and arrays into keys such as `a[b][0]`.

use std::borrow::Cow;

use super::value::scalar;
use crate::error::excerpt;
use crate::http::template::MAX_TARGET_BYTES;
use crate::json::scan::{items, members, text};
use crate::tool::Cause;
use crate::tool::{Argument, Bindings, Plan, Reach};

const MAX_DEPTH: usize = 16;

/// Collects a key for each scalar in a value.
pub(super) struct Leaves<'a> {
    pub(super) found: Vec<(String, Cow<'a, str>)>,
    /// Escapes one segment of a key. The brackets between segments are not escaped, because every
    /// parser of such keys accepts them that way.
    escape: fn(&str) -> String,
    /// How many bytes of keys may still be written.
    room: usize,
}

impl<'a> Leaves<'a> {
    pub(super) fn new(escape: fn(&str) -> String) -> Self {
        Self {
            found: Vec::new(),
            escape,
            room: MAX_TARGET_BYTES,
        }
    }

    pub(super) fn add(&mut self, name: &str, json: &'a str) -> Result<(), Cause> {
        self.descend((self.escape)(name), json)
    }

    fn descend(&mut self, key: String, json: &'a str) -> Result<(), Cause> {
        self.room = self.room.checked_sub(key.len() + 2).ok_or_else(too_many)?;
        match json.as_bytes().first() {
            Some(b'[' | b'{') if key.matches('[').count() >= MAX_DEPTH => {
                Err(format!("is nested more than {MAX_DEPTH} deep").into())
            }
            Some(b'[') => items(json)
                .enumerate()
                .try_for_each(|(index, item)| match item {
                    "null" => Err("cannot have null in an array".into()),
                    _ => self.descend(format!("{key}[{index}]"), item),
                }),
            Some(b'{') => members(json).try_for_each(|(name, value)| {
                self.descend(format!("{key}[{}]", (self.escape)(&step(name)?)), value)
            }),
            _ => {
                self.found.extend(scalar(json)?.map(|value| (key, value)));
                Ok(())
            }
        }
    }
}

/// Decodes the key of an object member. Rejects a key that is empty or has a bracket, because it
/// could be mistaken for another key.
pub(super) fn step(name: &str) -> Result<Cow<'_, str>, Cause> {
    let name = text(name).filter(|name| !name.is_empty() && !name.contains(['[', ']']));
    name.ok_or_else(|| "cannot have a key that is empty or has a bracket".into())
}

pub(super) fn is_flat_list(json: &str) -> bool {
    json.starts_with('[') && items(json).all(|item| !item.starts_with(['[', '{']))
}

pub(super) fn too_many() -> Cause {
    format!("has too many items: their keys come to more than {MAX_TARGET_BYTES} bytes").into()
}

/// Returns the members of an object that are sent under their own keys. Fails if one of them would
/// stand in for another input.
pub(super) fn own_members<'j>(
    plan: &Plan,
    bound: &Bindings,
    argument: &Argument,
    json: &'j str,
) -> Result<Vec<(Cow<'j, str>, &'j str)>, Cause> {
    let is_taken = |key: &str| {
        let mut siblings = plan
            .arguments
            .iter()
            .filter(|other| other.place == argument.place);
        bound.has(Reach::Query, key)
            || (key != argument.wire && siblings.any(|other| other.wire == key))
    };
    members(json)
        .map(|(key, value)| match step(key)? {
            key if is_taken(&key) => Err(format!(
                "cannot have the key `{}`, which is another input's",
                excerpt(&key)
            )
            .into()),
            key => Ok((key, value)),
        })
        .collect()
}
