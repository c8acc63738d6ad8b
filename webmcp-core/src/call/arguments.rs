use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::http::json::Str;

/// Bounds the memory and the time that a request of many tiny members can take.
const MAX_ARGUMENTS: usize = 4096;

/// A call's arguments, each still the JSON text that was sent. No number is ever rounded, and no
/// tree is built for a body that is only passed on.
#[derive(Debug, Default)]
pub(crate) struct Arguments<'a>(Vec<(Str<'a>, &'a RawValue)>);

impl<'a> Arguments<'a> {
    /// The last value given for `name`, as in JavaScript.
    pub(super) fn get(&self, name: &str) -> Option<&'a RawValue> {
        self.0.iter().rev().find_map(|(other, value)| (other.0 == name).then_some(*value))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| &*name.0)
    }

    /// About how long the arguments are as a JSON object.
    pub(super) fn size(&self) -> usize {
        self.0.iter().map(|(name, value)| name.0.len() + value.get().len() + 4).sum::<usize>() + 2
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

/// A value as it is written in a path, a query, a header or a form. Null is nothing.
pub(super) fn scalar(value: &RawValue) -> Result<Option<Cow<'_, str>>, String> {
    let json = value.get();
    match json.as_bytes().first() {
        Some(b'n') => Ok(None),
        Some(b'{' | b'[') => Err("must be a string, a number or a boolean".to_owned()),
        Some(b'"') => match serde_json::from_str::<Str<'_>>(json) {
            Ok(text) => Ok(Some(text.0)),
            Err(_) => Err("is not well-formed Unicode".to_owned()),
        },
        _ => Ok(Some(whole_number(json).unwrap_or(Cow::Borrowed(json)))),
    }
}

/// `3.0` and `3e2` as integer parsers want them.
pub(super) fn whole_number(json: &str) -> Option<Cow<'_, str>> {
    const EXACT: f64 = (1_u64 << 53) as f64;
    if json.contains(['e', 'E']) {
        let number: f64 = json.parse().ok()?;
        (number.fract() == 0.0 && number.abs() < EXACT).then(|| number.to_string().into())
    } else {
        let (whole, fraction) = json.split_once('.')?;
        fraction.bytes().all(|digit| digit == b'0').then_some(whole.into())
    }
}
