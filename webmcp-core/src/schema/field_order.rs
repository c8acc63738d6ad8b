//! Finds the order in which a struct declares its fields.

use serde::de::{self, DeserializeOwned, Visitor};

/// Returns the names of a struct's fields in the order of their declaration, which its schema does
/// not keep. A struct with a flattened field gives none.
pub(crate) fn field_order<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut fields = &[][..];
    let _always_fails = T::deserialize(FieldRecorder(&mut fields));
    fields
}

/// A deserializer that only notes the field names that a struct passes to it.
struct FieldRecorder<'a>(&'a mut &'static [&'static str]);

impl<'de> de::Deserializer<'de> for FieldRecorder<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("there is no data"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
