//! One value, read under its rule.

use std::borrow::Cow;

use serde::de::{Deserializer, Error as _, IgnoredAny, IntoDeserializer, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};

use super::ReadError;
use super::containers::{Fields, Items};
use super::reader::{Digits, Reader, ShortNumber};
use crate::call::schema::{Number, Rule, RuleId, Types};

pub(crate) struct Strict<'a, 'de> {
    reader: &'a mut Reader<'de>,
    rule: &'de Rule,
}

impl<'a, 'de> Strict<'a, 'de> {
    #[inline]
    pub(super) fn new(reader: &'a mut Reader<'de>, rule: RuleId) -> Self {
        Self { rule: &reader.rules[rule], reader }
    }

    /// The rule for a value of this type. A union must be decided by the type alone.
    #[inline]
    fn rule_for(&mut self, found: Types) -> Result<&'de Rule, ReadError> {
        self.reader.require(self.rule.types.has(found))?;
        if self.rule.variants.is_empty() { Ok(self.rule) } else { self.variant_for(found) }
    }

    #[inline(never)]
    fn variant_for(&mut self, found: Types) -> Result<&'de Rule, ReadError> {
        let variants = self.rule.variants.iter().map(|id| &self.reader.rules[*id]);
        let mut fitting = variants.filter(|variant| variant.types.has(found));
        match (fitting.next(), fitting.next()) {
            (Some(rule), None) => Strict { reader: self.reader, rule }.rule_for(found),
            _ => Err(self.reader.doubt()),
        }
    }

    #[inline]
    fn null(&mut self) -> Result<(), ReadError> {
        let rule = self.rule_for(Types::NULL)?;
        self.reader.require(rule.lists(|value| value.is_null()))?;
        self.reader.word("null")
    }

    #[inline]
    fn boolean(&mut self) -> Result<bool, ReadError> {
        let truth = self.reader.peek() == Some(b't');
        let rule = self.rule_for(Types::BOOLEAN)?;
        self.reader.require(rule.lists(|value| *value == truth))?;
        if truth { self.reader.word("true") } else { self.reader.word("false") }.map(|()| truth)
    }

    /// The usual number, which two comparisons show to be allowed. Any other is left for `number`.
    #[inline]
    fn short_number(&mut self) -> Option<ShortNumber> {
        self.reader.peek();
        let (number, (min, max)) = (self.reader.short_number()?, self.rule.plain_numbers);
        let found = if number.integer.is_some() { Types::INTEGER } else { Types::DECIMAL };
        (self.rule.types.has(found) && (min..max).contains(&number.value)).then_some(())?;
        self.reader.at += number.length;
        Some(number)
    }

    fn number(&mut self) -> Result<(Number, Digits<'de>), ReadError> {
        let digits = self.reader.number()?;
        let rule =
            self.rule_for(if digits.is_integer { Types::INTEGER } else { Types::DECIMAL })?;
        let number = Number::parse(digits.text).filter(|number| rule.admits_number(*number));
        Ok((number.ok_or_else(|| self.reader.doubt())?, digits))
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Cow<'de, str>, ReadError> {
        let rule = self.rule_for(Types::STRING)?;
        let text = self.reader.string()?;
        self.reader.require(rule.admits_text(&text))?;
        Ok(text)
    }

    /// Opens an object, lets `read` take its fields, and checks that nothing was missing.
    #[inline]
    pub(crate) fn object<T>(
        mut self,
        read: impl FnOnce(&mut Fields<'_, 'de>) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let rule = self.rule_for(Types::OBJECT)?;
        let mut fields = Fields::open(self.reader, rule)?;
        let value = read(&mut fields)?;
        fields.close().map(|()| value)
    }

    /// Whether the next token starts with one of these bytes. If not, `deserialize_any` lets the
    /// type say what it expected.
    #[inline]
    fn is_at(&mut self, is_start: impl Fn(u8) -> bool) -> bool {
        self.reader.peek().is_some_and(is_start)
    }
}

#[inline]
fn starts_number(byte: u8) -> bool {
    byte == b'-' || byte.is_ascii_digit()
}

#[inline]
fn visit_number<'de, V: Visitor<'de>>(
    (number, digits): (Number, Digits),
    visitor: V,
) -> Result<V::Value, ReadError> {
    match number {
        Number::Integer(n) if u64::try_from(n).is_ok() => visitor.visit_u64(n as u64),
        Number::Integer(n) if i64::try_from(n).is_ok() => visitor.visit_i64(n as i64),
        Number::Float(float) if !digits.is_integer => visitor.visit_f64(float),
        _ => visitor.visit_f64(exact_float(digits.text)?),
    }
}

/// An integer of over 64 bits as a float, if that keeps every digit.
#[cold]
fn exact_float(digits: &str) -> Result<f64, ReadError> {
    let float = digits.parse::<f64>().ok().filter(|float| format!("{float:.0}") == digits);
    float.ok_or_else(|| ReadError::custom("the number has more digits than can be kept"))
}

#[inline]
pub(super) fn visit_text<'de, V: Visitor<'de>>(
    text: Cow<'de, str>,
    visitor: V,
) -> Result<V::Value, ReadError> {
    match text {
        Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
        Cow::Owned(text) => visitor.visit_string(text),
    }
}

macro_rules! small_integers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, ReadError> {
            match self.short_number() {
                Some(ShortNumber { integer: Some(integer), .. }) => visitor.visit_u64(integer),
                Some(ShortNumber { value, .. }) => visitor.visit_f64(value),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

macro_rules! wide_integers {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, ReadError> {
            visitor.$visit(self.number()?.1.text.parse().map_err(ReadError::custom)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Strict<'_, 'de> {
    type Error = ReadError;

    #[inline(never)]
    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, ReadError> {
        match self.reader.peek() {
            Some(b'"') => visit_text(self.string()?, visitor),
            Some(b'{') => self.deserialize_map(visitor),
            Some(b'[') => self.deserialize_seq(visitor),
            Some(b't' | b'f') => visitor.visit_bool(self.boolean()?),
            Some(b'n') => self.null().and_then(|()| visitor.visit_unit()),
            _ => visit_number(self.number()?, visitor),
        }
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, ReadError> {
        if !self.is_at(|byte| byte == b't' || byte == b'f') {
            return self.deserialize_any(visitor);
        }
        visitor.visit_bool(self.boolean()?)
    }

    small_integers! {
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
    }

    wide_integers!(deserialize_u128 visit_u128 deserialize_i128 visit_i128);

    fn deserialize_f32<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, ReadError> {
        match self.number()?.0.as_f64() as f32 {
            float if float.is_finite() => visitor.visit_f32(float),
            _ => Err(ReadError::custom("the number is too large")),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, ReadError> {
        match self.short_number() {
            Some(number) => visitor.visit_f64(number.value),
            None if self.is_at(starts_number) => visitor.visit_f64(self.number()?.0.as_f64()),
            None => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, ReadError> {
        if !self.is_at(|byte| byte == b'"') {
            return self.deserialize_any(visitor);
        }
        visit_text(self.string()?, visitor)
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, ReadError> {
        if !self.is_at(|byte| byte == b'n') {
            return visitor.visit_some(self);
        }
        self.null().and_then(|()| visitor.visit_none())
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        if !name.starts_with("$serde_json") {
            return visitor.visit_newtype_struct(self);
        }
        // serde_json's `RawValue`, which only its own deserializer can fill.
        let Self { reader, rule } = self;
        let start = reader.at;
        IgnoredAny::deserialize(Strict { reader, rule })?;
        let mut own = serde_json::Deserializer::from_str(&reader.text[start..reader.at]);
        own.deserialize_newtype_struct(name, visitor).map_err(ReadError::custom)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, ReadError> {
        let rule = self.rule_for(Types::ARRAY)?;
        let mut items = Items::open(self.reader, rule)?;
        let value = visitor.visit_seq(&mut items)?;
        items.close().map(|()| value)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        // This is how a struct with flattened fields is read.
        self.object(|fields| fields.require_no_loss().and_then(|()| visitor.visit_map(fields)))
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        self.object(|fields| visitor.visit_map(fields))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        if self.is_at(|byte| byte == b'"') {
            return visitor.visit_enum(self.string()?.into_deserializer());
        }
        self.object(|fields| {
            visitor.visit_enum(serde::de::value::MapAccessDeserializer::new(fields))
        })
    }

    forward_to_deserialize_any! {
        char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}
