//! The shapes of a history: how to write a message, and how to take things out of one.

use serde_json::{Value, json};

use crate::ContentPart;

/// What stands in the place of a file that the model is no longer shown.
pub(in crate::dialect) const FILE_LEFT_OUT: &str = "[A file was here, which you cannot be shown.]";

/// Whose a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The host's own system message.
    Instruction,
    Prompt,
    Reply,
    Results,
}

/// One dialect's messages. The defaults are the shapes that most of them share.
pub(crate) trait Messages: Sync {
    /// A message's field for its text or its list of parts.
    fn content_field(&self) -> &'static str {
        "content"
    }

    fn text_part(&self, text: &str) -> Value {
        json!({"type": "text", "text": text})
    }

    /// A file as a part of a prompt, if models can read its kind.
    fn file_part(&self, file: &ContentPart) -> Option<Value>;

    /// A message in the dialect's own shape, from one that may be a plain `role` and `content`.
    /// Gives none for a role that has no place among the messages.
    fn adopt(&self, message: Value) -> Option<Value> {
        Some(message)
    }

    fn role(&self, message: &Value) -> Role;

    /// The ids of the calls that a message answers.
    fn answered_ids<'a>(&self, message: &'a Value) -> Vec<&'a str>;

    /// The texts of a message of [`Role::Results`].
    fn result_texts<'a>(&self, message: &'a mut Value) -> Vec<&'a mut String>;

    /// Puts a note in the place of each file, and says whether there was one.
    fn drop_files(&self, message: &mut Value) -> bool;

    /// A reply without the reasoning that a server can refuse to take back, if anything is left.
    fn without_reasoning(&self, message: Value) -> Option<Value> {
        Some(message)
    }

    /// Removes what a cut has left of a reply in a state that the provider refuses.
    fn drop_unfinished(&self, _messages: &mut Vec<Value>) {}

    /// Whether the server wants a reply between this message and a prompt.
    fn needs_reply(&self, _message: &Value) -> bool {
        false
    }

    /// A message of the `user` or the `assistant` that is only text.
    fn text_message(&self, role: &str, text: String) -> Value {
        let mut message = json!({"role": role});
        message["content"] = text.into();
        self.adopt(message).unwrap_or_default()
    }

    /// A prompt's content as a list.
    fn parts(&self, mut prompt: Value) -> Vec<Value> {
        match prompt.get_mut(self.content_field()).map(Value::take) {
            Some(Value::Array(parts)) => parts,
            Some(Value::String(text)) => vec![self.text_part(&text)],
            _ => Vec::new(),
        }
    }

    fn prompt_of(&self, parts: Vec<Value>) -> Value {
        let mut message = json!({"role": "user"});
        message[self.content_field()] = parts.into();
        message
    }

    /// The text that a message starts with.
    fn opening<'a>(&self, message: &'a Value) -> &'a str {
        let content = &message[self.content_field()];
        content.as_str().or(content[0]["text"].as_str()).unwrap_or_default()
    }
}

pub(in crate::dialect) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(in crate::dialect) fn list_mut(value: Option<&mut Value>) -> &mut [Value] {
    value.and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

/// Content that is a text, or the texts among its parts.
pub(in crate::dialect) fn texts(content: Option<&mut Value>) -> Vec<&mut String> {
    match content {
        Some(Value::String(text)) => vec![text],
        parts => list_mut(parts).iter_mut().flat_map(|part| texts(part.get_mut("text"))).collect(),
    }
}

/// Puts a note in the place of the parts that have one of these `kinds` as their type or as a key.
pub(in crate::dialect) fn replace_files(
    shapes: &impl Messages,
    parts: Option<&mut Value>,
    kinds: &[&str],
) -> bool {
    let is_file = |part: &&mut Value| {
        kinds.iter().any(|kind| part["type"] == *kind || part.get(kind).is_some())
    };
    let mut has_replaced = false;
    for file in list_mut(parts).iter_mut().filter(is_file) {
        (*file, has_replaced) = (shapes.text_part(FILE_LEFT_OUT), true);
    }
    has_replaced
}
