//! Encodes query strings and URL-encoded forms.

use super::nested::{Leaves, is_flat_list, own_members, too_many};
use super::value::{ArgumentValue, joined, scalar, scalars};
use crate::http::template::MAX_TARGET_BYTES;
use crate::json::scan::items;
use crate::tool::{AgentMessage, Cause};
use crate::tool::{Argument, Bindings, Plan, Style};

pub(super) fn encode<'a>(
    plan: &Plan,
    bound: &Bindings,
    given: impl Iterator<Item = &'a ArgumentValue<'a>>,
) -> Result<String, AgentMessage> {
    let mut pairs = PairWriter(String::new());
    for given in given {
        let ArgumentValue { argument, json } = given;
        let pushed = match (argument.style, json.as_bytes().first()) {
            (Style::Nested, _) => pairs.push_nested(&argument.wire, json),
            (Style::Members(""), Some(b'{')) => pairs.push_members(plan, bound, argument, json),
            (Style::List(separator), Some(b'[')) | (Style::Members(separator), Some(b'{')) => {
                pairs.push_items(&argument.wire, json, separator)
            }
            (Style::Json, _) => {
                pairs.push(&argument.wire, json);
                Ok(())
            }
            _ => scalar(json).map(|text| {
                text.into_iter()
                    .for_each(|text| pairs.push(&argument.wire, &text));
            }),
        };
        pushed.map_err(|cause| given.invalid(cause))?;
    }
    Ok(pairs.0)
}

struct PairWriter(String);

impl PairWriter {
    fn push(&mut self, key: &str, value: &str) {
        form_urlencoded::Serializer::for_suffix(&mut self.0, 0).append_pair(key, value);
    }

    /// Appends the items of an array, or the keys and values of an object.
    fn push_items(&mut self, key: &str, json: &str, separator: &str) -> Result<(), Cause> {
        // Each item repeats the key, which could multiply a request's size many times over.
        if items(json).count().saturating_mul(key.len() + 2) > MAX_TARGET_BYTES {
            return Err(too_many());
        }
        if separator.is_empty() {
            scalars(json)?.iter().for_each(|text| self.push(key, text));
        } else if let Some(text) = joined(json, separator)? {
            self.push(key, &text);
        }
        Ok(())
    }

    /// Appends each member of an object under its own key.
    fn push_members(
        &mut self,
        plan: &Plan,
        bound: &Bindings,
        argument: &Argument,
        json: &str,
    ) -> Result<(), Cause> {
        if json.len() > MAX_TARGET_BYTES {
            return Err(too_many());
        }
        own_members(plan, bound, argument, json)?
            .into_iter()
            .try_for_each(|(key, value)| {
                if is_flat_list(value) {
                    self.push_items(&key, value, "")
                } else {
                    self.push_nested(&key, value)
                }
            })
    }

    fn push_nested(&mut self, key: &str, json: &str) -> Result<(), Cause> {
        let mut leaves = Leaves::new(encoded);
        leaves.add(key, json)?;
        for (key, value) in leaves.found {
            self.0.extend([
                if self.0.is_empty() { "" } else { "&" },
                &key,
                "=",
                &encoded(&value),
            ]);
        }
        Ok(())
    }
}

fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
