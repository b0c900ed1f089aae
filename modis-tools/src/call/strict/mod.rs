//! The fast path: a serde `Deserializer` that checks a schema's rules while it reads.
//!
//! Plain serde would drop unknown keys, fill a struct from an array, keep the last of two equal
//! keys and turn `1e300` into an infinite `f32`. Here every value is read under its rule, and
//! whatever is not plainly right ends the attempt with a doubt, for the checked path to settle.
//!
//! `reader` reads tokens, `value` and `containers` speak serde, `key` reads map keys, and `error` says
//! why reading stopped.

mod containers;
mod error;
mod key;
mod reader;
mod value;

use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::{containers::Fields, error::ReadError};
pub(crate) use self::{
    error::{Step, swallowed_errors},
    reader::{number_length, unicode_escape},
};
pub(crate) use self::{reader::Reader, value::Strict};
use crate::call::schema::{RuleId, Rules};

/// Reads JSON with every float correctly rounded, which serde_json does only under a feature.
pub(crate) fn exact_value(text: &str) -> Option<Value> {
    read_unchecked(text).or_else(|| serde_json::from_str(text).ok())
}

/// Reads JSON under no schema.
pub(crate) fn read_unchecked<T: DeserializeOwned>(text: &str) -> Option<T> {
    static RULES: LazyLock<Rules> = LazyLock::new(Rules::default);
    Reader::new(text, &RULES, 128).read_all(RuleId::ANY, |all| T::deserialize(all)).ok()
}
