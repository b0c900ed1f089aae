//! How a parameter's type is described and read.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};
use serde_json::Value;

use super::Rest;
use crate::call::strict::{Fields, ReadError, read_unchecked};
use crate::{ErrorKind, ToolContext, ToolError};

/// A type that a tool's function can take.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a tool's parameter",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to the type",
    note = "for a value that the host supplies, use `#[arg(from_session)]` or a `#[tool_group]`'s `self`"
)]
pub trait Parameter: Sized {
    /// The type's codec.
    const CODEC: Codec<Self>;
}

/// What generated code needs of a type, as a value, so that using it needs no trait bound.
pub struct Codec<T> {
    /// `None` for what the model does not supply.
    pub(super) schema: fn(&mut SchemaGenerator) -> Option<Value>,
    read: fn(&mut Fields) -> Result<T, ReadError>,
    pub(super) takes: fn(&str) -> bool,
    pub(super) take: fn(&mut Rest) -> Result<T, serde_json::Error>,
    pub(super) when_absent: fn(&ToolContext) -> Option<T>,
    pub is_context: bool,
}

/// The one place where a parameter's type meets its bound.
pub const fn codec<T: Parameter>() -> Codec<T> {
    T::CODEC
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Parameter for T {
    const CODEC: Codec<T> = Codec {
        schema: |generator| Some(generator.subschema_for::<T>().to_value()),
        read: read::<T>,
        takes: |text| read_unchecked::<T>(text).is_some(),
        take: |rest| T::deserialize(rest),
        when_absent: |_| T::deserialize(Absent).ok(),
        is_context: false,
    };
}

#[inline(always)]
fn read<T: DeserializeOwned>(fields: &mut Fields) -> Result<T, ReadError> {
    fields.read()
}

/// For the context under an alias, or by value. The macro passes `&ToolContext` itself.
#[diagnostic::do_not_recommend]
impl Parameter for ToolContext {
    const CODEC: Codec<Self> = Codec {
        schema: |_| None,
        read: |_| Err(ReadError::custom("unknown key")),
        takes: |_| false,
        take: |_| Err(serde_json::Error::custom("the context has no fields to flatten")),
        when_absent: |context| Some(context.clone()),
        is_context: true,
    };
}

impl<T> Codec<T> {
    #[inline]
    pub fn read(self, fields: &mut Fields) -> Result<T, ReadError> {
        (self.read)(fields)
    }

    /// Builds a flattened parameter from the keys that no other parameter took.
    pub fn take(self, rest: &mut Rest) -> Result<T, ToolError> {
        (self.take)(rest).map_err(invalid)
    }

    /// The argument that was read or, for an `Option` that was left out, `None`.
    #[inline]
    pub fn settle(self, slot: Option<T>, key: &str, context: &ToolContext) -> Result<T, ToolError> {
        slot.or_else(|| (self.when_absent)(context)).ok_or_else(|| missing(key))
    }
}

/// The codec of a type that borrows from the call's text.
pub struct InPlace<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> InPlace<T> {
    pub const NEW: Self = Self(PhantomData);

    #[inline]
    pub fn read(self, fields: &mut Fields<'_, 'de>) -> Result<T, ReadError> {
        fields.read()
    }

    #[inline]
    pub fn settle(self, slot: Option<T>, key: &str, _: &ToolContext) -> Result<T, ToolError> {
        slot.or_else(|| T::deserialize(Absent).ok()).ok_or_else(|| missing(key))
    }
}

#[cold]
fn missing(key: &str) -> ToolError {
    invalid(format_args!("{key}: missing"))
}

fn invalid(problem: impl std::fmt::Display) -> ToolError {
    ToolError::new(ErrorKind::InvalidArguments, format!("Invalid arguments: {problem}"))
}

/// A string that is copied only if it had escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

/// A key that was left out, which only an `Option` can be read from, whatever it is called.
struct Absent;

impl<'de> Deserializer<'de> for Absent {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, ReadError> {
        Err(ReadError::custom("missing"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        visitor.visit_none()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// A type whose default can be written as a string.
#[diagnostic::on_unimplemented(
    message = "a string cannot be the default of a `{Self}`",
    label = "expected a `{Self}`",
    note = "write the default as a Rust expression of the parameter's type"
)]
pub trait FromText {
    /// Makes the conversion.
    fn from_text(text: &'static str) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: From<&'static str>> FromText for T {
    fn from_text(text: &'static str) -> Self {
        text.into()
    }
}

/// The value of `#[arg(default = "text")]`.
pub fn from_text<T: FromText>(text: &'static str) -> T {
    T::from_text(text)
}
