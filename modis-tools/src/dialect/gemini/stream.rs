//! Gemini's events, each a response with the next parts. Calls come whole.

use serde_json::{Value, json};

use crate::dialect::api::stream::{Assembler, Fields, append, fields, items, keep, take, update};

#[derive(Default)]
pub(super) struct Candidate {
    parts: Vec<Fields>,
    finish_reason: Value,
    continuation_token: Value,
    prompt_feedback: Fields,
    /// The response's id and model.
    identity: Fields,
    usage: Fields,
}

impl Assembler for Candidate {
    fn add(&mut self, mut event: Fields) -> Option<String> {
        update(&mut self.usage, fields(take(&mut event, "usageMetadata")));
        update(&mut self.prompt_feedback, fields(take(&mut event, "promptFeedback")));
        keep(&mut self.identity, &mut event, &["responseId", "modelVersion"]);
        let is_first = |candidate: &Value| candidate["index"].as_u64().unwrap_or(0) == 0;
        let mut candidate =
            fields(items(take(&mut event, "candidates")).into_iter().find(is_first)?);
        if let reason @ Value::String(_) = take(&mut candidate, "finishReason") {
            self.finish_reason = reason;
        }
        if let token @ Value::String(_) = take(&mut candidate, "continuationToken") {
            self.continuation_token = token;
        }
        let parts = items(take(&mut fields(take(&mut candidate, "content")), "parts"));
        let spoken = parts.iter().filter(|part| part["thought"] != true);
        let spoken = spoken.filter_map(|part| part["text"].as_str()).collect();
        parts.into_iter().for_each(|part| self.add_part(fields(part)));
        Some(spoken)
    }

    fn finish(self: Box<Self>, _: bool) -> Option<Value> {
        if self.finish_reason.is_null() {
            let is_blocked = self.prompt_feedback.contains_key("blockReason");
            return is_blocked.then(|| json!({"promptFeedback": self.prompt_feedback}));
        }
        let content = json!({"role": "model", "parts": self.parts});
        let candidate = json!({"content": content, "finishReason": self.finish_reason, "continuationToken": self.continuation_token});
        let mut response = self.identity;
        response.extend(fields(json!({"candidates": [candidate], "usageMetadata": self.usage})));
        Some(response.into())
    }
}

impl Candidate {
    /// Joins pieces of plain text. A part with a signature must go back just as it came.
    fn add_part(&mut self, part: Fields) {
        let continues = |last: &&mut Fields| {
            plain_text(last).is_some() && last.get("thought") == part.get("thought")
        };
        match (plain_text(&part), self.parts.last_mut().filter(continues)) {
            (Some(""), _) => {}
            (Some(text), Some(last)) => append(last, "text", text),
            _ => self.parts.push(part),
        }
    }
}

fn plain_text(part: &Fields) -> Option<&str> {
    part.get("text")?.as_str().filter(|_| part.keys().all(|key| key == "text" || key == "thought"))
}
