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

use serde::Deserialize;
use serde_json::Value;

pub use self::{containers::Fields, error::ReadError};
pub(crate) use self::{
    error::Step,
    reader::{number_length, unicode_escape},
};
pub(crate) use self::{reader::Reader, value::Strict};
use crate::call::schema::{RuleId, Rules};

/// Reads JSON with every float correctly rounded, which serde_json does only under a feature.
pub(crate) fn exact_value(text: &str) -> Option<Value> {
    static RULES: LazyLock<Rules> = LazyLock::new(Rules::permissive);
    let exact = Reader::new(text, &RULES, 128).read_all(RuleId::ANY, |all| Value::deserialize(all));
    exact.ok().or_else(|| serde_json::from_str(text).ok())
}
