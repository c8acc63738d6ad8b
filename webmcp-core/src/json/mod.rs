//! Handles JSON as text, so that numbers are never rounded. `serde_json` does the validation and
//! the serialization.

pub(crate) mod abridge;
pub(crate) mod close;
pub(crate) mod path;
pub(crate) mod scan;
pub(crate) mod select;
pub(crate) mod truncate;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IgnoredAny, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::error::excerpt;

/// A string that is borrowed from the JSON unless it has escapes.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub(crate) struct Str<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A `T` that only deserializes from an object. Without this wrapper, serde would also accept an
/// array for a struct, and would quote an entire string in its error message.
pub(crate) struct Object<T>(pub(crate) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OnlyMaps<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for OnlyMaps<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
                Err(E::invalid_type(Unexpected::Str(&excerpt(text)), &self))
            }
        }

        deserializer
            .deserialize_any(OnlyMaps(PhantomData))
            .map(Self)
    }
}

/// Text that is one JSON value.
#[derive(Debug)]
pub(crate) struct Json<'a>(Cow<'a, str>);

impl<'a> Json<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        // Parsing a `RawValue` would validate the text twice.
        serde_json::from_str::<IgnoredAny>(text).ok()?;
        Some(Self(text.trim_ascii().into()))
    }

    pub(crate) fn of(value: &impl Serialize) -> Self {
        Self(serde_json::to_string(value).expect(ONLY_TEXT_KEYS).into())
    }
}

impl Deref for Json<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// Serializes one of this crate's types into a vector with an initial capacity of `capacity` bytes.
pub(crate) fn to_vec(value: &impl Serialize, capacity: usize) -> Vec<u8> {
    let mut json = Vec::with_capacity(capacity);
    serde_json::to_writer(&mut json, value).expect(ONLY_TEXT_KEYS);
    json
}

/// Serializes one of this crate's types, so that it can be embedded in other JSON later.
pub(crate) fn to_raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect(ONLY_TEXT_KEYS)
}

const ONLY_TEXT_KEYS: &str = "our own types have only text for keys";

/// Removes the byte order mark with which some editors and .NET clients start their text.
pub(crate) fn without_byte_order_mark(json: &[u8]) -> &[u8] {
    json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)
}
