//! Anthropic's events: a message, its blocks by index, and deltas to each.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::dialect::api::stream::{Assembler, Fields, Pieces, append, fields, take, update};

#[derive(Default)]
pub(super) struct Message {
    fields: Fields,
    usage: Fields,
    blocks: BTreeMap<u64, Block>,
    has_stopped: bool,
}

#[derive(Default)]
struct Block {
    fields: Fields,
    input: Pieces,
}

impl Assembler for Message {
    fn add(&mut self, mut event: Fields) -> Option<String> {
        let index = take(&mut event, "index").as_u64();
        match take(&mut event, "type").as_str()? {
            "message_start" => {
                self.fields = fields(take(&mut event, "message"));
                self.usage = fields(take(&mut self.fields, "usage"));
            }
            "content_block_start" => {
                let block = self.blocks.entry(index?).or_default();
                block.fields = fields(take(&mut event, "content_block"));
                return block.fields.get("text")?.as_str().map(String::from);
            }
            "content_block_delta" => {
                return self.blocks.get_mut(&index?)?.add(&take(&mut event, "delta"));
            }
            "message_delta" => {
                update(&mut self.fields, fields(take(&mut event, "delta")));
                update(&mut self.usage, fields(take(&mut event, "usage")));
            }
            "message_stop" => self.has_stopped = true,
            _ => {}
        }
        None
    }

    fn has_ended(&self) -> bool {
        self.has_stopped
    }

    fn finish(mut self: Box<Self>, _: bool) -> Option<Value> {
        // Without its stop reason, there is no telling whether a call was cut off.
        self.fields.get("stop_reason")?.as_str()?;
        self.fields
            .insert("content".into(), self.blocks.into_values().map(Block::finish).collect());
        self.fields.insert("usage".into(), self.usage.into());
        Some(self.fields.into())
    }
}

impl Block {
    fn add(&mut self, delta: &Value) -> Option<String> {
        match delta["type"].as_str()? {
            "text_delta" => {
                let text = delta["text"].as_str()?;
                append(&mut self.fields, "text", text);
                return Some(text.to_owned());
            }
            "thinking_delta" => append(&mut self.fields, "thinking", delta["thinking"].as_str()?),
            "signature_delta" => {
                append(&mut self.fields, "signature", delta["signature"].as_str()?)
            }
            "input_json_delta" => self.input.push(delta["partial_json"].as_str()?),
            "compaction_delta" => {
                let mut whole = fields(delta.clone());
                whole.remove("type");
                self.fields.extend(whole);
            }
            "citations_delta" => match self.fields.entry("citations").or_insert(Value::Null) {
                Value::Array(citations) => citations.push(delta["citation"].clone()),
                none => *none = json!([delta["citation"]]),
            },
            _ => {}
        }
        None
    }

    fn finish(mut self) -> Value {
        if !self.input.is_blank() {
            // Our own calls keep their text, so the registry sees just what the model wrote.
            let input = match self.fields.get("type").is_some_and(|kind| kind == "tool_use") {
                true => self.input.text().into(),
                false => serde_json::from_str(self.input.text()).unwrap_or(json!({})),
            };
            self.fields.insert("input".into(), input);
        }
        self.fields.into()
    }
}
