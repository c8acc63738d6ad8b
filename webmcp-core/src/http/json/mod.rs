//! JSON as text: read without copying, and written quickly.

pub(crate) mod close;
pub(crate) mod cut;
pub(crate) mod parse;
pub(crate) mod scan;
pub(crate) mod select;

mod string;

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use self::parse::Parser;
pub(crate) use self::string::push_json;
use self::string::write_string;
use crate::error::excerpt;

/// A `T` that is read only from an object. serde would take an array for a struct too, and would
/// quote the whole of a string in its error.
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

        deserializer.deserialize_any(OnlyMaps(PhantomData)).map(Self)
    }
}

/// Text that is one JSON value.
#[derive(Debug)]
pub(crate) struct Json<'a>(Cow<'a, str>);

impl<'a> Json<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        Parser::whole(text, Parser::value).ok().map(|json| Self(json.into()))
    }

    pub(crate) fn of(value: &impl Serialize) -> Self {
        Self(serde_json::to_string(value).expect(ONLY_TEXT_KEYS).into())
    }

    pub(crate) fn object<'m>(members: impl Iterator<Item = (&'m str, Json<'m>)>) -> Self {
        let mut object = String::from("{");
        for (index, (name, value)) in members.enumerate() {
            object.extend([if index == 0 { "" } else { "," }, &Json::of(&name), ":", &value]);
        }
        Self((object + "}").into())
    }
}

impl Deref for Json<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A string that may be long. Only [`to_vec`] and [`push_value`] can write it.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Text(pub(crate) String);

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Bytes are all that `serde_json` hands to a formatter before it has looked at each one.
        serializer.serialize_bytes(self.0.as_bytes())
    }
}

/// Writes a value of our own, with room for `capacity` bytes to start with.
pub(crate) fn to_vec(value: &impl Serialize, capacity: usize) -> Vec<u8> {
    let mut json = Vec::with_capacity(capacity);
    push_value(&mut json, value);
    json
}

/// Appends a value of our own.
pub(crate) fn push_value(out: &mut Vec<u8>, value: &impl Serialize) {
    struct BytesAsString;

    impl serde_json::ser::Formatter for BytesAsString {
        fn write_byte_array<W: Write + ?Sized>(&mut self, out: &mut W, text: &[u8]) -> io::Result<()> {
            write_string(out, text)
        }
    }

    value.serialize(&mut serde_json::Serializer::with_formatter(out, BytesAsString)).expect(ONLY_TEXT_KEYS);
}

/// Writes a value of our own, to be put into other JSON later.
pub(crate) fn to_raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect(ONLY_TEXT_KEYS)
}

const ONLY_TEXT_KEYS: &str = "our own types have only text for keys";
