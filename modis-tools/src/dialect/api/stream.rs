//! Puts a stream's events together into the body that an unstreamed response would have had.
//!
//! From there on, streamed and unstreamed replies take one path.

use serde::de::IgnoredAny;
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

/// A call's arguments, as they arrive in pieces.
#[derive(Default)]
pub(crate) struct Pieces {
    joined: String,
    starts: Vec<usize>,
}

impl Pieces {
    pub(crate) fn push(&mut self, piece: &str) {
        if !piece.is_empty() {
            self.starts.push(self.joined.len());
            self.joined += piece;
        }
    }

    pub(crate) fn extend(&mut self, later: &Self) {
        later.each().for_each(|piece| self.push(piece));
    }

    fn each(&self) -> impl Iterator<Item = &str> {
        let ends = self.starts.iter().skip(1).copied().chain([self.joined.len()]);
        self.starts.iter().zip(ends).map(|(start, end)| &self.joined[*start..end])
    }

    /// The arguments, if the pieces make whole JSON.
    ///
    /// Plain joining always wins, since an ordinary piece can look like the start of the next.
    /// Failing that, the server may have put `{}` before or after them, or repeated all it had sent.
    pub(crate) fn whole(&self) -> Option<&str> {
        let is_json = |text: &&str| serde_json::from_str::<IgnoredAny>(text).is_ok();
        let joined = self.joined.trim();
        let last = || {
            let (before, last) = self.joined.split_at(*self.starts.last()?);
            let is_cumulative = self.each().all(|piece| piece == "{}" || last.starts_with(piece));
            (is_cumulative || before.trim() == last.trim()).then_some(last)
        };
        let trimmed = [joined.strip_prefix("{}"), joined.strip_suffix("{}")].into_iter().flatten();
        let objects = trimmed.chain(std::iter::once_with(last).flatten());
        let objects = objects.filter(|text| text.trim_start().starts_with('{'));
        [self.joined.as_str()].into_iter().chain(objects).find(is_json)
    }

    /// The arguments, whole or not.
    pub(crate) fn text(&self) -> &str {
        self.whole().unwrap_or(&self.joined)
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.joined.trim().is_empty()
    }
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

/// Keeps these fields of an event.
pub(crate) fn keep(kept: &mut Fields, event: &mut Fields, keys: &[&str]) {
    kept.extend(keys.iter().filter_map(|key| event.remove_entry(*key)));
}
