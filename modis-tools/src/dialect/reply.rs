//! A model's reply, and the rules that every dialect follows in reading one.

use std::collections::{BTreeSet, HashSet};

use serde::de::IgnoredAny;
use serde_json::Value;

use super::ids::{INVENTED_PREFIX, Ids};
use crate::ToolCall;
use crate::call::data::portable;

/// What a model said in one turn. Made by [`Dialect::read_reply`](super::Dialect::read_reply).
#[derive(Clone, Debug)]
pub struct Reply {
    calls: Vec<ToolCall>,
    pub(crate) messages: Vec<Value>,
    pub(super) text: String,
    pub(crate) stop_reason: Option<String>,
    is_cut_off: bool,
}

impl Reply {
    /// The tool calls, in order, each with an id that no other in this reply has.
    ///
    /// If the reply [was cut off](Self::is_cut_off), the registry runs none of them and gives each a
    /// result that says why.
    pub fn calls(&self) -> &[ToolCall] {
        &self.calls
    }

    /// The tool calls, without the rest of the reply.
    pub fn into_calls(self) -> Vec<ToolCall> {
        self.calls
    }

    /// The reply as history for the next request.
    ///
    /// Reasoning, signatures and unknown fields are untouched. Ids are those of [`calls`](Self::calls),
    /// names are portable, and arguments that are no JSON object become `{}`, since servers refuse a
    /// history with others. A call that the server sent twice under one id is there once.
    pub fn messages(&self) -> &[Value] {
        &self.messages
    }

    /// What the model wrote for the user.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Why the model stopped, in the provider's own word.
    pub fn stop_reason(&self) -> Option<&str> {
        self.stop_reason.as_deref()
    }

    /// Whether the reply ended before the model had finished, as at a token limit or a content filter.
    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }
}

/// Gathers the calls of one response.
pub(super) struct ReplyBuilder<'a> {
    pub(super) response: &'a Value,
    ids: Ids<'a>,
    calls: Vec<ToolCall>,
}

impl<'a> ReplyBuilder<'a> {
    /// `earlier` has the ids that the conversation has used.
    pub(super) fn new(response: &'a Value, earlier: &'a BTreeSet<String>) -> Self {
        Self { response, ids: Ids::new(response, earlier), calls: Vec::new() }
    }

    /// Adds a call from the fields that a server sent, any of which may be missing.
    pub(super) fn add(&mut self, id: &Value, name: &Value, arguments: &Value) -> ToolCall {
        let name = name.as_str().filter(|name| !name.is_empty());
        let id = self.ids.unique(id, name.unwrap_or("unnamed"));
        let call = match name {
            Some(name) => ToolCall::from_value(id, name, arguments),
            None => {
                ToolCall::from_value(id, "unnamed", arguments).refused("The call names no tool.")
            }
        };
        self.calls.push(call.clone());
        call
    }

    /// Adds a call that must not run.
    pub(super) fn add_refused(&mut self, name: Option<&str>, arguments: &str, reason: &str) {
        let id = self.ids.unique(&Value::Null, name.unwrap_or("unnamed"));
        self.calls.push(ToolCall::new(id, name.unwrap_or("unnamed"), arguments).refused(reason));
    }

    /// The reply, as yet without text or messages.
    ///
    /// After a cut, even a call that looks whole is refused: servers close truncated JSON, and the
    /// calls that were to go with it are missing.
    pub(super) fn finish(self, stop_reason: Option<&str>, is_cut_off: bool) -> Reply {
        let mut calls = self.calls;
        if is_cut_off {
            let cause = stop_reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
            let reason = format!(
                "The reply was cut off{cause}, so none of its calls was run. \
                 Call again, with fewer calls or shorter arguments."
            );
            calls = calls.into_iter().map(|call| call.refused(reason.as_str())).collect();
        }
        let stop_reason = stop_reason.map(String::from);
        Reply { calls, messages: Vec::new(), text: String::new(), stop_reason, is_cut_off }
    }
}

pub(super) fn has_invented_id(call: &ToolCall) -> bool {
    call.id().starts_with(INVENTED_PREFIX)
}

/// The call's name in a form that every provider takes back, whatever the model made up.
pub(super) fn name_in_history(call: &ToolCall) -> String {
    portable(call.name())
}

/// Removes the calls that a server sent twice: the same id, name and arguments, at these pointers.
pub(super) fn drop_repeats(entries: &mut Vec<Value>, [id, name, arguments]: [&str; 3]) {
    if entries.len() < 2 {
        return;
    }
    let mut seen = HashSet::new();
    entries.retain(|entry| {
        let id = entry.pointer(id).filter(|id| !id.is_null() && **id != "");
        let arguments = entry.pointer(arguments).unwrap_or(&Value::Null);
        let parsed = arguments.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        id.zip(entry.pointer(name)).is_none_or(|(id, name)| {
            seen.insert(format!("{id}{name}{}", parsed.as_ref().unwrap_or(arguments)))
        })
    });
}

/// The call's arguments as the text of a JSON object, which is all that a history may hold.
pub(super) fn arguments_text(call: &ToolCall) -> &str {
    let text = call.arguments();
    let is_object =
        text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok();
    if is_object { text } else { "{}" }
}

/// Makes `arguments`, from which `call` was read, a JSON object.
pub(super) fn mend_arguments(arguments: &mut Value, call: &ToolCall) {
    if !arguments.is_object() {
        *arguments = Value::Object(serde_json::from_str(call.arguments()).unwrap_or_default());
    }
}

/// The `text` of those `parts` that have this `type`, joined.
pub(super) fn text_of<'a>(parts: impl IntoIterator<Item = &'a Value>, kind: &str) -> String {
    let wanted = parts.into_iter().filter(|part| part["type"] == kind);
    wanted.filter_map(|part| part["text"].as_str()).collect()
}
