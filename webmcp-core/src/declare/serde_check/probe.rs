//! Runs a type's `Deserialize` on a made-up value, and records how the type reacts.

use std::cell::RefCell;
use std::fmt;
use std::panic::catch_unwind;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

/// A made-up value. Unlike a JSON value, an object keeps the order of its keys and may repeat one.
#[derive(Debug, Clone)]
pub(super) enum Sample {
    Null,
    Boolean(bool),
    Integer(i64),
    Number(f64),
    Text(String),
    List(Vec<Sample>),
    Object(Vec<(String, Sample)>),
    /// Stops the run, and records what the type has asked for in this place.
    Marker,
}

/// One thing that a type has asked for or complained about.
#[derive(Debug, PartialEq)]
pub(super) enum Reaction {
    /// At the marker, the type has asked for a struct with these fields and aliases.
    WantsFields(&'static [&'static str]),
    /// At the marker, the type has asked for a sequence.
    WantsSequence,
    DuplicateField,
    MissingField(&'static str),
    UnknownField,
    UnknownVariant(String),
    /// A value had the wrong type. The text says what serde expected, such as "struct User".
    WrongType(String),
    Other,
}

/// What happened in one run.
#[derive(Debug)]
pub(super) struct Run {
    pub(super) is_accepted: bool,
    pub(super) reactions: Vec<Reaction>,
}

/// The `Deserialize` implementation of one type.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Probe {
    accepts: fn(Sample) -> bool,
}

thread_local! {
    /// serde discards the errors of untagged variants and of a flattened `Option`, and an error's
    /// constructors have no access to the deserializer. So each error is recorded here as it is made.
    static REACTIONS: RefCell<Vec<Reaction>> = const { RefCell::new(Vec::new()) };
}

impl Probe {
    pub(crate) fn of<T: DeserializeOwned>() -> Self {
        Self {
            accepts: |sample| T::deserialize(sample).is_ok(),
        }
    }

    pub(super) fn run(self, sample: Sample) -> Run {
        let outcome = catch_unwind(|| (self.accepts)(sample));
        if outcome.is_err() {
            record(Reaction::Other);
        }
        Run {
            is_accepted: outcome.unwrap_or(false),
            reactions: REACTIONS.take(),
        }
    }
}

/// The error of a run. Its cause is among the recorded reactions.
#[derive(Debug)]
pub(super) struct Stopped;

fn record(reaction: Reaction) -> Stopped {
    REACTIONS.with_borrow_mut(|reactions| reactions.push(reaction));
    Stopped
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the type does not accept the sample")
    }
}

impl std::error::Error for Stopped {}

impl de::Error for Stopped {
    fn custom<T: fmt::Display>(_: T) -> Self {
        record(Reaction::Other)
    }

    fn invalid_type(_: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        record(Reaction::WrongType(expected.to_string()))
    }

    fn unknown_field(_: &str, _: &'static [&'static str]) -> Self {
        record(Reaction::UnknownField)
    }

    fn unknown_variant(name: &str, _: &'static [&'static str]) -> Self {
        record(Reaction::UnknownVariant(name.to_owned()))
    }

    fn missing_field(name: &'static str) -> Self {
        record(Reaction::MissingField(name))
    }

    fn duplicate_field(_: &'static str) -> Self {
        record(Reaction::DuplicateField)
    }
}

impl IntoDeserializer<'_, Stopped> for Sample {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Sample {
    type Error = Stopped;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stopped> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Boolean(value) => visitor.visit_bool(value),
            Self::Integer(value) => visitor.visit_i64(value),
            Self::Number(value) => visitor.visit_f64(value),
            Self::Text(value) => visitor.visit_string(value),
            Self::List(items) => visitor.visit_seq(SeqDeserializer::new(items.into_iter())),
            Self::Object(members) => visitor.visit_map(MapDeserializer::new(members.into_iter())),
            Self::Marker => Err(record(Reaction::Other)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stopped> {
        match self {
            Self::Null => visitor.visit_none(),
            other => visitor.visit_some(other),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Stopped> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stopped> {
        match self {
            Self::Marker => Err(record(Reaction::WantsSequence)),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stopped> {
        match self {
            Self::Marker => Err(record(Reaction::WantsFields(fields))),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stopped> {
        match self {
            Self::Text(variant) => visitor.visit_enum(variant.into_deserializer()),
            Self::Object(members) => visitor.visit_enum(MapAccessDeserializer::new(
                MapDeserializer::new(members.into_iter()),
            )),
            other => other.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct tuple tuple_struct map identifier ignored_any
    }
}
