//! Writes what a tool returns, as `serde_json::to_string` would, but in less time, and refusing
//! NaN and infinity, which that turns into null.
//!
//! serde_json branches on each byte of each key and string, which shows in a small
//! call. Here a string that needs no escapes is copied whole, and for a field's name the compiler
//! knows that already. Numbers and escapes are still written by serde_json.

use std::io;

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::{Error, Result};

#[inline]
pub(crate) fn to_string<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    let mut writer = Writer(String::with_capacity(128));
    value.serialize(&mut writer)?;
    Ok(writer.0)
}

#[inline(always)]
fn needs_escapes(text: &str) -> bool {
    const IS_ESCAPED: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 128 {
            table[byte] = matches!(byte as u8, b'"' | b'\\' | ..b' ');
            byte += 1;
        }
        table
    };
    text.bytes().fold(false, |any, byte| any | IS_ESCAPED[usize::from(byte)])
}

#[cold]
fn not_finite(float: f64) -> Error {
    Error::custom(format_args!("it holds the number {float}, which JSON does not have"))
}

struct Writer(String);

/// For serde_json, which writes whole characters.
impl io::Write for Writer {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.push_str(str::from_utf8(bytes).map_err(io::Error::other)?);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Writer {
    #[inline(always)]
    fn write(&mut self, text: &str) {
        self.0.push_str(text);
    }

    #[inline]
    fn string(&mut self, text: &str) -> Result<()> {
        if needs_escapes(text) {
            return self.by_serde_json(text);
        }
        self.0.reserve(text.len() + 2);
        self.write("\"");
        self.write(text);
        self.write("\"");
        Ok(())
    }

    /// Writes `"name":` after `before`. The room is made once.
    #[inline(always)]
    fn key(&mut self, before: &str, name: &str) -> Result<()> {
        if needs_escapes(name) {
            self.write(before);
            return self.by_serde_json(name).map(|()| self.write(":"));
        }
        self.0.reserve(before.len() + name.len() + 3);
        self.write(before);
        self.write("\"");
        self.write(name);
        self.write("\":");
        Ok(())
    }

    #[inline(never)]
    fn by_serde_json<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        serde_json::to_writer(self, value)
    }

    #[inline(always)]
    fn open(&mut self, bracket: &str, end: &'static str) -> Result<Members<'_>> {
        self.write(bracket);
        Ok(Members { writer: self, is_first: true, end })
    }

    /// Writes `{"Variant":`.
    fn tag(&mut self, variant: &str) -> Result<&mut Self> {
        self.key("{", variant).map(|()| self)
    }
}

macro_rules! by_serde_json {
    ($($method:ident $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<()> {
            self.by_serde_json(&value)
        }
    )*};
}

impl<'a> Serializer for &'a mut Writer {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Members<'a>;
    type SerializeTuple = Members<'a>;
    type SerializeTupleStruct = Members<'a>;
    type SerializeTupleVariant = Members<'a>;
    type SerializeMap = Members<'a>;
    type SerializeStruct = Members<'a>;
    type SerializeStructVariant = Members<'a>;

    by_serde_json! {
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
        serialize_char char, serialize_bytes &[u8]
    }

    #[inline]
    fn serialize_f32(self, float: f32) -> Result<()> {
        if float.is_finite() { self.by_serde_json(&float) } else { Err(not_finite(float.into())) }
    }

    #[inline]
    fn serialize_f64(self, float: f64) -> Result<()> {
        if float.is_finite() { self.by_serde_json(&float) } else { Err(not_finite(float)) }
    }

    #[inline]
    fn serialize_bool(self, truth: bool) -> Result<()> {
        if truth {
            self.write("true")
        } else {
            self.write("false")
        }
        Ok(())
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Result<()> {
        self.string(text)
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.write("null");
        Ok(())
    }

    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<()> {
        self.string(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<()> {
        value.serialize(self.tag(variant)?).map(|()| self.write("}"))
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Members<'a>> {
        self.open("[", "]")
    }

    fn serialize_tuple(self, _: usize) -> Result<Members<'a>> {
        self.open("[", "]")
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Members<'a>> {
        self.open("[", "]")
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Members<'a>> {
        self.tag(variant)?.open("[", "]}")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Members<'a>> {
        self.open("{", "}")
    }

    #[inline(always)]
    fn serialize_struct(self, name: &str, _: usize) -> Result<Members<'a>> {
        if is_raw(name) {
            Ok(Members { writer: self, is_first: true, end: "" })
        } else {
            self.open("{", "}")
        }
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Members<'a>> {
        self.tag(variant)?.open("{", "}}")
    }
}

/// serde_json's `RawValue`, and its numbers of arbitrary precision, pose as a struct whose one
/// field is their JSON text.
#[inline(always)]
fn is_raw(name: &str) -> bool {
    matches!(name, "$serde_json::private::RawValue" | "$serde_json::private::Number")
}

struct Members<'a> {
    writer: &'a mut Writer,
    is_first: bool,
    end: &'static str,
}

impl Members<'_> {
    #[inline(always)]
    fn next(&mut self) -> &mut Writer {
        if !std::mem::take(&mut self.is_first) {
            self.writer.write(",");
        }
        self.writer
    }

    #[inline(always)]
    fn close(self) -> Result<()> {
        self.writer.write(self.end);
        Ok(())
    }
}

macro_rules! items {
    ($($name:ident $method:ident),*) => {$(
        impl ser::$name for Members<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<()> {
                item.serialize(self.next())
            }

            fn end(self) -> Result<()> {
                self.close()
            }
        }
    )*};
}

items! {
    SerializeSeq serialize_element, SerializeTuple serialize_element,
    SerializeTupleStruct serialize_field, SerializeTupleVariant serialize_field
}

macro_rules! fields {
    ($($name:ident),*) => {$(
        impl ser::$name for Members<'_> {
            type Ok = ();
            type Error = Error;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<()> {
                if is_raw(key) && self.end.is_empty() {
                    self.writer.write(serde_json::to_value(value)?.as_str().unwrap_or("null"));
                    return Ok(());
                }
                let comma = if std::mem::take(&mut self.is_first) { "" } else { "," };
                self.writer.key(comma, key)?;
                value.serialize(&mut *self.writer)
            }

            #[inline(always)]
            fn end(self) -> Result<()> {
                self.close()
            }
        }
    )*};
}

fields!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Members<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        let writer = self.next();
        let start = writer.0.len();
        key.serialize(&mut *writer)?;
        match writer.0.as_bytes().get(start) {
            Some(b'"') => {}
            Some(b'[' | b'{' | b'n') | None => {
                return Err(Error::custom("a map's key must be a string or a number"));
            }
            Some(_) => {
                writer.0.insert(start, '"');
                writer.write("\"");
            }
        }
        writer.write(":");
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        value.serialize(&mut *self.writer)
    }

    fn end(self) -> Result<()> {
        self.close()
    }
}
