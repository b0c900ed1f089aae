//! Responses events. The last one holds the whole response, so only text needs following.

use serde_json::{Value, json};

use crate::dialect::api::stream::{Assembler, Fields, fields, items, take};

#[derive(Default)]
pub(super) struct Response {
    finished_items: Vec<Value>,
    spoken: String,
    last: Option<Fields>,
}

impl Assembler for Response {
    fn add(&mut self, mut event: Fields) -> Option<String> {
        match take(&mut event, "type").as_str()? {
            "response.output_text.delta" | "response.refusal.delta" => {
                let piece = take(&mut event, "delta").as_str()?.to_owned();
                self.spoken += &piece;
                return Some(piece);
            }
            "response.output_item.done" => self.finished_items.push(take(&mut event, "item")),
            kind @ ("response.completed" | "response.incomplete" | "response.failed") => {
                let response = self.last.insert(fields(take(&mut event, "response")));
                response.entry("status").or_insert(kind.trim_start_matches("response.").into());
            }
            _ => {}
        }
        None
    }

    fn has_ended(&self) -> bool {
        self.last.is_some()
    }

    fn finish(self: Box<Self>, _: bool) -> Option<Value> {
        let mut response = self.last?;
        // Some servers leave the items out of the last event, and a cut leaves one unfinished.
        let listed = items(take(&mut response, "output"));
        let mut output =
            if listed.len() > self.finished_items.len() { listed } else { self.finished_items };
        if !self.spoken.is_empty() && !output.iter().any(|item| item["type"] == "message") {
            // The text came only as deltas. It goes ahead of the calls, which their results follow.
            let at = output.iter().take_while(|item| item["type"] != "function_call").count();
            let content = json!([{"type": "output_text", "text": self.spoken, "annotations": []}]);
            output.insert(at, json!({"type": "message", "role": "assistant", "content": content}));
        }
        response.insert("output".into(), output.into());
        Some(response.into())
    }
}
