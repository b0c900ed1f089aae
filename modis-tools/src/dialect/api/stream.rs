//! Puts a stream's events together into the body that an unstreamed response would have had.
//!
//! From there on, streamed and unstreamed replies take one path.

use serde_json::{Map, Value};

pub(crate) type Fields = Map<String, Value>;

pub(crate) trait Assembler: Send {
    /// Takes in an event, and gives the text in it that is for the user.
    fn add(&mut self, event: Fields) -> Option<String>;

    /// Whether the event that ends the stream has come.
    fn has_ended(&self) -> bool {
        false
    }

    /// The response, if the reply is whole. `was_closed` says that the server wrote `[DONE]`.
    fn finish(self: Box<Self>, was_closed: bool) -> Option<Value>;
}

/// An object's fields. Anything else that a server sends in its place has none.
pub(crate) fn fields(value: Value) -> Fields {
    if let Value::Object(fields) = value { fields } else { Fields::new() }
}

pub(crate) fn items(value: Value) -> Vec<Value> {
    if let Value::Array(items) = value { items } else { Vec::new() }
}

pub(crate) fn take(fields: &mut Fields, key: &str) -> Value {
    fields.remove(key).unwrap_or_default()
}

/// Adds a piece to the text under `key`.
pub(crate) fn append(fields: &mut Fields, key: &str, piece: &str) {
    match fields.get_mut(key) {
        Some(Value::String(text)) => text.push_str(piece),
        _ => drop(fields.insert(key.to_owned(), piece.into())),
    }
}

/// Overwrites fields with newer ones. A null is a field that the event says nothing about.
pub(crate) fn update(fields: &mut Fields, newer: Fields) {
    fields.extend(newer.into_iter().filter(|(_, value)| !value.is_null()));
}
