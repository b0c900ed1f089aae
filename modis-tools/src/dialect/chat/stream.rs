//! Chat Completions chunks, with the liberties that compatible servers take.

use serde_json::{Value, json};

use crate::dialect::api::stream::{
    Assembler, Fields, Pieces, append, fields, items, keep, take, update,
};

/// The fields of a message that come in pieces.
const TEXTS: &[&str] = &["content", "refusal", "reasoning", "reasoning_content"];

#[derive(Default)]
pub(super) struct Completion {
    message: Fields,
    calls: Vec<Call>,
    /// OpenRouter's reasoning, which must be sent back.
    reasoning_details: Vec<Fields>,
    finish_reason: Option<String>,
    usage: Fields,
    /// The response's id, model and fingerprint.
    identity: Fields,
    /// Such text cannot be shown until the whole reply has been read.
    has_calls_in_text: bool,
}

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: Pieces,
    /// Such as Gemini's thought signature.
    other: Fields,
}

impl Assembler for Completion {
    fn add(&mut self, mut event: Fields) -> Option<String> {
        update(&mut self.usage, fields(take(&mut fields(take(&mut event, "x_groq")), "usage")));
        update(&mut self.usage, fields(take(&mut event, "usage")));
        keep(&mut self.identity, &mut event, &["id", "model", "system_fingerprint"]);
        let is_first = |choice: &Value| choice["index"].as_u64().unwrap_or(0) == 0;
        let mut choice = fields(items(take(&mut event, "choices")).into_iter().find(is_first)?);
        if let Some(reason) =
            take(&mut choice, "finish_reason").as_str().filter(|it| !it.is_empty())
        {
            self.finish_reason = Some(reason.to_owned());
        }
        let mut spoken = String::new();
        for (key, value) in fields(take(&mut choice, "delta")) {
            match (key.as_str(), value) {
                (_, Value::Null) => {}
                ("tool_calls", calls) => items(calls).into_iter().for_each(|it| self.add_call(it)),
                ("function_call", function) => self.add_call(json!({"function": function})),
                ("reasoning_details", details) => {
                    items(details).into_iter().for_each(|it| self.add_reasoning(fields(it)));
                }
                ("content", Value::Array(parts)) => {
                    let text: String =
                        parts.iter().filter_map(|part| part["text"].as_str()).collect();
                    append(&mut self.message, "content", &text);
                    spoken += &text;
                }
                (key, Value::String(piece)) if TEXTS.contains(&key) => {
                    // DeepSeek wants its reasoning back even when there was none.
                    if !piece.is_empty() || key == "reasoning_content" {
                        append(&mut self.message, key, &piece);
                    }
                    if matches!(key, "content" | "refusal") {
                        spoken += &piece;
                    }
                }
                (_, value) => drop(self.message.insert(key, value)),
            }
        }
        (!self.has_calls_in_text).then_some(spoken)
    }

    /// Ollama gives no finish reason, and other servers no `[DONE]`.
    fn finish(mut self: Box<Self>, was_closed: bool) -> Option<Value> {
        let has_begun = !self.message.is_empty() || !self.calls.is_empty();
        if self.finish_reason.is_none() && !(was_closed && has_begun) {
            return None;
        }
        self.calls.dedup_by(|later, call| {
            let is_absorbed = call.absorbs(later);
            if is_absorbed && later.name.is_empty() {
                call.extend(std::mem::take(later));
            }
            is_absorbed
        });
        self.message.entry("content").or_insert(Value::Null);
        self.message
            .insert("tool_calls".into(), self.calls.into_iter().map(Call::into_entry).collect());
        if !self.reasoning_details.is_empty() {
            self.message.insert("reasoning_details".into(), self.reasoning_details.into());
        }
        let choice = json!({"message": self.message, "finish_reason": self.finish_reason});
        self.identity.extend(fields(json!({"choices": [choice], "usage": self.usage})));
        Some(self.identity.into())
    }
}

impl Completion {
    pub(super) fn new(has_calls_in_text: bool) -> Self {
        Self { has_calls_in_text, ..Self::default() }
    }

    fn add_call(&mut self, delta: Value) {
        let mut other = fields(delta);
        let mut function = fields(take(&mut other, "function"));
        let text = |value| match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        let mut arguments = Pieces::default();
        arguments.push(&text(take(&mut function, "arguments")));
        let piece = Call {
            index: take(&mut other, "index").as_u64(),
            id: text(take(&mut other, "id")),
            name: text(take(&mut function, "name")),
            arguments,
            other,
        };
        let is_candidate = |call: &&mut Call| {
            (piece.id.is_empty()
                || call.id.is_empty()
                || piece.id == call.id
                || call.goes_on_in(&piece))
                && (piece.index.is_none() || piece.index == call.index)
        };
        match self.calls.iter_mut().rfind(is_candidate).filter(|call| !call.is_followed_by(&piece))
        {
            Some(call) => call.extend(piece),
            None => self.calls.push(piece),
        }
    }

    fn add_reasoning(&mut self, mut detail: Fields) {
        let key = ["text", "summary"].into_iter().find(|key| {
            detail.get("type").and_then(Value::as_str) == Some(&format!("reasoning.{key}"))
        });
        let is_same = |last: &&mut Fields| {
            ["type", "index"].iter().all(|it| last.get(*it) == detail.get(*it))
        };
        match (key, self.reasoning_details.last_mut().filter(is_same)) {
            (Some(key), Some(last)) => {
                append(last, key, take(&mut detail, key).as_str().unwrap_or_default());
                update(last, detail);
            }
            _ => self.reasoning_details.push(detail),
        }
    }
}

impl Call {
    /// Whether a piece that neither id nor index tells apart is a new call: it names a tool and
    /// starts an object, when this call's arguments are whole and more than a placeholder.
    fn is_followed_by(&self, piece: &Self) -> bool {
        let is_filling = piece.name == self.name
            && self.arguments.text() == "{}"
            && (!self.id.is_empty() || self.index.is_some());
        !is_filling
            && !piece.name.is_empty()
            && !self.name.is_empty()
            && (piece.name != self.name || piece.arguments.text().trim_start().starts_with('{'))
            && self.is_whole()
    }

    /// Whether a piece with another id is still of this call, since some servers give each its own.
    fn goes_on_in(&self, piece: &Self) -> bool {
        piece.index.is_some()
            && piece.name.is_empty()
            && !(piece.arguments.is_blank() && self.is_whole())
    }

    /// Whether a later entry turns out to be no call of its own: it names no tool and holds only what
    /// this one lacks, or it is this one again and has no id to say otherwise.
    fn absorbs(&self, later: &Self) -> bool {
        if later.name.is_empty() {
            return later.arguments.is_blank()
                || self.arguments.whole().is_none_or(|it| it == "{}");
        }
        later.id.is_empty()
            && (!self.id.is_empty() || later.index.is_some() && later.index == self.index)
            && (&later.name, later.arguments.text()) == (&self.name, self.arguments.text())
    }

    fn is_whole(&self) -> bool {
        self.arguments.whole().is_some()
    }

    fn extend(&mut self, piece: Self) {
        if self.id.is_empty() {
            self.id = piece.id;
        }
        // Some servers repeat the name in every piece.
        if piece.name != self.name {
            self.name += &piece.name;
        }
        self.arguments.extend(&piece.arguments);
        update(&mut self.other, piece.other);
    }

    fn into_entry(self) -> Value {
        let mut entry = fields(json!({
            "id": self.id,
            "function": {"name": self.name, "arguments": self.arguments.text()},
        }));
        update(&mut entry, self.other);
        entry.into()
    }
}
