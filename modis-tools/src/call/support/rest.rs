//! The keys that no named parameter took, from which `#[arg(flatten)]` parameters are built.

use serde::de::{Deserializer, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::{Error, Map, Value};

#[derive(Default)]
pub struct Rest {
    keys: Map<String, Value>,
    /// Whether a type has asked for all the keys, as one with flattened fields of its own does.
    pub(super) was_read_whole: bool,
}

impl Rest {
    pub fn insert(&mut self, key: &str, value: Value) {
        self.keys.insert(key.to_owned(), value);
    }

    /// Takes out the keys that one type knows, leaving the others for the next.
    fn take(&mut self, keys: &[&str]) -> Value {
        keys.iter().filter_map(|key| self.keys.remove_entry(*key)).collect()
    }
}

impl<'de> Deserializer<'de> for &mut Rest {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.was_read_whole = true;
        Value::Object(self.keys.clone()).deserialize_any(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.take(fields).deserialize_struct(name, fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.take(variants).deserialize_enum(name, variants, visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map identifier ignored_any
    }
}
