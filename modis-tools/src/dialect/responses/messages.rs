//! A history of Responses, where each call, result and thought is an item of its own.

use serde_json::{Value, json};

use super::{Responses, part};
use crate::ContentPart;
use crate::dialect::api::messages::{Messages, Role, replace_files, texts};
use crate::dialect::attachments::attachment;

impl Messages for Responses {
    fn text_part(&self, text: &str) -> Value {
        json!({"type": "input_text", "text": text})
    }

    fn file_part(&self, file: &ContentPart) -> Option<Value> {
        attachment(file).as_ref().map(part)
    }

    fn role(&self, item: &Value) -> Role {
        let is_output = item["type"].as_str().is_some_and(|kind| kind.ends_with("_output"));
        match item["role"].as_str().unwrap_or_default() {
            "system" | "developer" => Role::Instruction,
            "user" => Role::Prompt,
            _ if is_output => Role::Results,
            _ => Role::Reply,
        }
    }

    fn answered_ids<'a>(&self, item: &'a Value) -> Vec<&'a str> {
        Vec::from_iter(item["call_id"].as_str())
    }

    fn result_texts<'a>(&self, item: &'a mut Value) -> Vec<&'a mut String> {
        texts(item.get_mut("output"))
    }

    fn drop_files(&self, item: &mut Value) -> bool {
        let field = if item.get("output").is_some() { "output" } else { "content" };
        replace_files(self, item.get_mut(field), &["input_image", "input_file"])
    }

    /// An item that has its id is refused without the reasoning that led to it.
    fn without_reasoning(&self, mut item: Value) -> Option<Value> {
        if item["type"] == "message" || item["type"] == "function_call" {
            item.as_object_mut()?.remove("id");
        }
        (item["type"] != "reasoning").then_some(item)
    }

    /// Every reasoning item must be followed by what it led to.
    fn drop_unfinished(&self, messages: &mut Vec<Value>) {
        while messages.pop_if(|item| item["type"] == "reasoning").is_some() {}
    }
}
