//! Stores JSON of any depth in a form that serde_json, which reads 128 levels, can read back.
//!
//! A value that is too deep becomes `{"$folded": [[pointer, piece], …]}`, where each piece belongs at
//! its pointer into the pieces before it. Any other is stored as it is.

use std::collections::VecDeque;
use std::io::{self, Write};

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::ser::Formatter;
use serde_json::{Value, json};

/// This leaves room for the levels of a run, and of whatever a host keeps one in.
pub(in crate::agent) const MAX_DEPTH: usize = 100;
const PIECE_DEPTH: usize = 64;
const KEY: &str = "$folded";

/// Whether anything in `value` lies inside more than `levels` lists and objects.
pub(crate) fn is_deeper_than(levels: usize, value: &Value) -> bool {
    let is_too_deep = |inner| levels == 0 || is_deeper_than(levels - 1, inner);
    match value {
        Value::Array(items) => items.iter().any(is_too_deep),
        Value::Object(fields) => fields.values().any(is_too_deep),
        _ => false,
    }
}

/// Writes nothing, and fails on whatever may need folding. That is far cheaper than making a `Value`.
struct Probe {
    depth: usize,
}

impl Probe {
    fn enter(&mut self) -> io::Result<()> {
        self.depth += 1;
        Self::require(self.depth <= MAX_DEPTH)
    }

    fn leave(&mut self) -> io::Result<()> {
        self.depth -= 1;
        Ok(())
    }

    fn require(holds: bool) -> io::Result<()> {
        if holds { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
    }
}

impl Formatter for Probe {
    fn begin_array<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.enter()
    }

    fn end_array<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.leave()
    }

    fn begin_object<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.enter()
    }

    fn end_object<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.leave()
    }

    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        _: &mut W,
        text: &str,
    ) -> io::Result<()> {
        Self::require(text != KEY)
    }

    fn write_raw_fragment<W: Write + ?Sized>(&mut self, _: &mut W, _: &str) -> io::Result<()> {
        Self::require(false)
    }
}

pub(super) fn serialize<T: Serialize, S: Serializer>(
    value: &T,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut probe = serde_json::Serializer::with_formatter(io::sink(), Probe { depth: 0 });
    if value.serialize(&mut probe).is_ok() {
        return value.serialize(serializer);
    }
    let value = serde_json::to_value(value).map_err(S::Error::custom)?;
    if !is_deeper_than(MAX_DEPTH, &value) && value.get(KEY).is_none() {
        return value.serialize(serializer);
    }
    let (mut waiting, mut pieces) = (VecDeque::from([(String::new(), value)]), Vec::new());
    while let Some((pointer, mut piece)) = waiting.pop_front() {
        cut(&mut piece, &pointer, PIECE_DEPTH, &mut waiting);
        pieces.push((pointer, piece));
    }
    json!({KEY: pieces}).serialize(serializer)
}

/// Takes out whatever lies below `levels`.
fn cut(value: &mut Value, pointer: &str, levels: usize, taken: &mut VecDeque<(String, Value)>) {
    let inner: Vec<(String, &mut Value)> = match value {
        Value::Array(_) | Value::Object(_) if levels == 0 => {
            return taken.push_back((pointer.to_owned(), value.take()));
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        Value::Object(fields) => fields
            .iter_mut()
            .map(|(key, it)| (key.replace('~', "~0").replace('/', "~1"), it))
            .collect(),
        _ => return,
    };
    for (step, value) in inner {
        cut(value, &format!("{pointer}/{step}"), levels - 1, taken);
    }
}

pub(super) fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let mut value = Value::deserialize(deserializer)?;
    if let Some(pieces) = value.get_mut(KEY).map(Value::take) {
        let pieces: Vec<(String, Value)> =
            serde_json::from_value(pieces).map_err(D::Error::custom)?;
        for (pointer, piece) in pieces {
            *value
                .pointer_mut(&pointer)
                .ok_or_else(|| D::Error::custom("a folded piece has no place"))? = piece;
        }
    }
    serde_json::from_value(value).map_err(D::Error::custom)
}
