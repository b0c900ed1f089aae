//! A history of Anthropic Messages.

use serde_json::Value;

use super::{Anthropic, file_block};
use crate::ContentPart;
use crate::dialect::api::messages::{Messages, Role, list, list_mut, replace_files, texts};
use crate::dialect::attachments::attachment;

const FILES: &[&str] = &["image", "document"];

impl Messages for Anthropic {
    fn file_part(&self, file: &ContentPart) -> Option<Value> {
        attachment(file).as_ref().map(file_block)
    }

    fn adopt(&self, message: Value) -> Option<Value> {
        (message["role"] == "user" || message["role"] == "assistant").then_some(message)
    }

    fn role(&self, message: &Value) -> Role {
        if message["role"] != "user" {
            Role::Reply
        } else if message["content"][0]["type"] == "tool_result" {
            Role::Results
        } else {
            Role::Prompt
        }
    }

    fn answered_ids<'a>(&self, message: &'a Value) -> Vec<&'a str> {
        list(&message["content"]).iter().filter_map(|block| block["tool_use_id"].as_str()).collect()
    }

    fn result_texts<'a>(&self, message: &'a mut Value) -> Vec<&'a mut String> {
        results(message).flat_map(|result| texts(result.get_mut("content"))).collect()
    }

    fn drop_files(&self, message: &mut Value) -> bool {
        let has_dropped = replace_files(self, message.get_mut("content"), FILES);
        results(message).fold(has_dropped, |any, result| {
            any | replace_files(self, result.get_mut("content"), FILES)
        })
    }

    fn without_reasoning(&self, mut message: Value) -> Option<Value> {
        let Some(Value::Array(blocks)) = message.get_mut("content") else { return Some(message) };
        blocks.retain(|block| block["type"] != "thinking" && block["type"] != "redacted_thinking");
        (!blocks.is_empty()).then_some(message)
    }

    /// Thinking is signed at its end, and no message may end in it.
    fn drop_unfinished(&self, messages: &mut Vec<Value>) {
        messages.retain_mut(|message| {
            let Some(Value::Array(blocks)) = message.get_mut("content") else { return true };
            while blocks.pop_if(|block| block["type"] == "thinking").is_some() {}
            !blocks.is_empty()
        });
    }
}

fn results(message: &mut Value) -> impl Iterator<Item = &mut Value> {
    list_mut(message.get_mut("content")).iter_mut().filter(|block| block["type"] == "tool_result")
}
