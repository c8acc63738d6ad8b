//! Builds the final form of an input schema, within a size limit.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::hoist::hoist;
use super::keywords::has_property;
use super::portable::make_portable;
use super::shared::{BorrowedDefinitions, SharedDefinitions};
use super::truncate::{cut, size};
use crate::json::scan::members;
use crate::json::{Json, to_raw};

/// The maximum size of a derived input schema, which is about 16,000 tokens for a model.
pub(crate) const MAX_SCHEMA_BYTES: usize = 64 << 10;

/// An input schema as it is served.
#[derive(Debug)]
pub(crate) struct ServedSchema {
    own: Box<RawValue>,
    /// The shared definitions that are added to the `$defs` of `own`.
    borrowed: Option<BorrowedDefinitions>,
    own_cuts: Vec<String>,
    size: usize,
}

impl ServedSchema {
    pub(crate) fn as_given(schema: &Value) -> Self {
        let own = to_raw(schema);
        Self {
            size: own.get().len(),
            own,
            borrowed: None,
            own_cuts: Vec::new(),
        }
    }

    /// Makes a normalized schema portable and limits its size. The schema may refer to `shared`.
    pub(crate) fn derive(mut schema: Value, shared: Option<&Arc<SharedDefinitions>>) -> Self {
        let near = shared
            .map(|shared| shared.next_to(&schema))
            .unwrap_or_default();
        hoist(&mut schema, &|name| {
            shared.is_some_and(|shared| shared.has(name))
        });
        make_portable(&mut schema);

        let frame = r#","$defs":{}"#.len();
        let reserved = frame + near.iter().map(|one| one.size(false)).sum::<usize>();
        let room = MAX_SCHEMA_BYTES.saturating_sub(reserved);
        let own_cuts = if size(&schema) > room {
            cut(&mut schema, room)
        } else {
            Vec::new()
        };
        let mut served = Self {
            own_cuts,
            ..Self::as_given(&schema)
        };
        served.borrowed = shared.and_then(|shared| {
            shared.lend(
                &schema,
                MAX_SCHEMA_BYTES.saturating_sub(served.size + frame),
            )
        });
        if let Some(borrowed) = &served.borrowed {
            let members: usize = borrowed
                .iter()
                .map(|(one, is_whole)| one.size(is_whole))
                .sum();
            served.size += members
                + if schema.get("$defs").is_some() {
                    0
                } else {
                    frame - 1
                };
        }
        served
    }

    pub(crate) fn json(&self) -> Cow<'_, RawValue> {
        let Some(borrowed) = &self.borrowed else {
            return Cow::Borrowed(&self.own);
        };
        let (defs, others): (Vec<_>, Vec<_>) =
            members(self.own.get()).partition(|(key, _)| *key == r#""$defs""#);
        let mut json = String::with_capacity(self.size);
        json.push('{');
        json.extend(
            others
                .into_iter()
                .flat_map(|(key, value)| [key, ":", value, ","]),
        );
        json.push_str(r#""$defs":{"#);
        json.extend(
            defs.into_iter()
                .flat_map(|(_, defs)| members(defs))
                .flat_map(|(key, def)| [key, ":", def, ","]),
        );
        for (one, is_whole) in borrowed.iter() {
            json.extend([
                &*Json::of(&one.name),
                ":",
                if is_whole { &one.whole } else { &one.outline },
                ",",
            ]);
        }
        json.pop();
        Cow::Owned(RawValue::from_string(json + "}}").expect("each piece is JSON"))
    }

    /// Returns the length of the schema's JSON in bytes.
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// Returns true if the schema uses definitions that are stored once for many tools. Callers
    /// should not cache a copy of such a schema.
    pub(crate) fn is_shared(&self) -> bool {
        self.borrowed.is_some()
    }

    /// Returns the places that were truncated to stay within [`MAX_SCHEMA_BYTES`].
    pub(crate) fn cuts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let outlined = self
            .borrowed
            .iter()
            .flat_map(BorrowedDefinitions::iter)
            .filter(|(_, is_whole)| !is_whole);
        self.own_cuts
            .iter()
            .map(Cow::from)
            .chain(outlined.map(|(one, _)| format!("$defs/{}", one.name).into()))
    }

    pub(crate) fn has_constructor(&self) -> bool {
        has_property(&self.own, "constructor")
            || self
                .borrowed
                .iter()
                .flat_map(BorrowedDefinitions::iter)
                .any(|(one, is_whole)| is_whole && one.has_constructor)
    }
}
