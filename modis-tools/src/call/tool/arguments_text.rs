//! A wire call's arguments as text, whether they came as a string or as an object.
//!
//! An object is written out as it is read. A `Value` would keep only the last of two equal keys,
//! and hide the conflict from the checks.

use std::fmt::{self, Write};

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// How serde_json hands over a number when its `arbitrary_precision` feature is on.
const NUMBER_KEY: &str = "$serde_json::private::Number";

#[derive(Default)]
pub(super) struct ArgumentsText {
    pub(super) text: String,
    pub(super) has_float: bool,
}

impl<'de> Deserialize<'de> for ArgumentsText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut arguments = Self::default();
        DeserializeSeed::deserialize(&mut arguments, deserializer)?;
        Ok(arguments)
    }
}

impl ArgumentsText {
    fn write<E: Error>(&mut self, value: impl fmt::Display) -> Result<(), E> {
        write!(self.text, "{value}").map_err(E::custom)
    }

    fn close<E: Error>(&mut self, bracket: char) -> Result<(), E> {
        self.text.truncate(self.text.trim_end_matches(',').len());
        self.write(bracket)
    }
}

impl<'de> DeserializeSeed<'de> for &mut ArgumentsText {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut ArgumentsText {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("arguments as a string or an object")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        if self.text.is_empty() { self.write(text) } else { self.write(Value::from(text)) }
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        if self.text.is_empty() { Ok(()) } else { self.write("null") }
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<(), E> {
        self.write(truth)
    }

    fn visit_i64<E: Error>(self, integer: i64) -> Result<(), E> {
        self.write(integer)
    }

    fn visit_u64<E: Error>(self, integer: u64) -> Result<(), E> {
        self.write(integer)
    }

    fn visit_f64<E: Error>(self, float: f64) -> Result<(), E> {
        self.has_float = true;
        self.write(Value::from(float))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.text.push('[');
        while items.next_element_seed(&mut *self)?.is_some() {
            self.text.push(',');
        }
        self.close(']')
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        self.text.push('{');
        while let Some(key) = fields.next_key::<String>()? {
            if key == NUMBER_KEY && self.text.ends_with('{') {
                self.text.pop();
                let number: serde_json::Number =
                    fields.next_value::<String>()?.parse().map_err(Error::custom)?;
                return self.write(number);
            }
            self.write::<A::Error>(format_args!("{}:", Value::from(key)))?;
            fields.next_value_seed(&mut *self)?;
            self.text.push(',');
        }
        self.close('}')
    }
}
