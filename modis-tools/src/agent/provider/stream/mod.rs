//! Puts a stream's events together into the body that an unstreamed response would have had.
//!
//! From there on, streamed and unstreamed replies take one path. Each dialect has a module.

mod anthropic;
mod chat;
mod gemini;
mod responses;

use serde_json::{Map, Value};

use crate::Dialect;

type Fields = Map<String, Value>;

trait Assembler: Send {
    /// Takes in an event, and gives the text in it that is for the user.
    fn add(&mut self, event: Fields) -> Option<String>;

    /// Whether the event that ends the stream has come.
    fn has_ended(&self) -> bool {
        false
    }

    /// The response, if the reply is whole. `was_closed` says that the server wrote `[DONE]`.
    fn finish(self: Box<Self>, was_closed: bool) -> Option<Value>;
}

pub(super) struct Assembly {
    assembler: Box<dyn Assembler>,
    was_closed: bool,
}

impl Assembly {
    pub(super) fn new(dialect: Dialect) -> Self {
        let assembler: Box<dyn Assembler> = match dialect {
            Dialect::OpenAiResponses => Box::<responses::Response>::default(),
            Dialect::Anthropic => Box::<anthropic::Message>::default(),
            Dialect::Gemini => Box::<gemini::Candidate>::default(),
            _ => Box::<chat::Completion>::default(),
        };
        Self { assembler, was_closed: false }
    }

    pub(super) fn add(&mut self, event: Value) -> Option<String> {
        self.assembler.add(fields(event))
    }

    pub(super) fn end(&mut self) {
        self.was_closed = true;
    }

    pub(super) fn has_ended(&self) -> bool {
        self.was_closed || self.assembler.has_ended()
    }

    pub(super) fn finish(self) -> Option<Value> {
        self.assembler.finish(self.was_closed)
    }
}

/// An object's fields. Anything else that a server sends in its place has none.
fn fields(value: Value) -> Fields {
    if let Value::Object(fields) = value { fields } else { Fields::new() }
}

fn items(value: Value) -> Vec<Value> {
    if let Value::Array(items) = value { items } else { Vec::new() }
}

fn take(fields: &mut Fields, key: &str) -> Value {
    fields.remove(key).unwrap_or_default()
}

/// Adds a piece to the text under `key`.
fn append(fields: &mut Fields, key: &str, piece: &str) {
    match fields.get_mut(key) {
        Some(Value::String(text)) => text.push_str(piece),
        _ => drop(fields.insert(key.to_owned(), piece.into())),
    }
}

/// Overwrites fields with newer ones. A null is a field that the event says nothing about.
fn update(fields: &mut Fields, newer: Fields) {
    fields.extend(newer.into_iter().filter(|(_, value)| !value.is_null()));
}
