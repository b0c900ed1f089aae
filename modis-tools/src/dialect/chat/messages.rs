//! A history of Chat Completions, or of the text dialect.

use serde_json::Value;

use super::api::ChatApi;
use super::{FILES_LABEL, file_part, is_read};
use crate::ContentPart;
use crate::dialect::api::messages::{Messages, Role, replace_files, texts};
use crate::dialect::attachments::attachment;
use crate::dialect::ids::is_mistrals;

impl Messages for ChatApi {
    fn file_part(&self, file: &ContentPart) -> Option<Value> {
        attachment(file).filter(is_read).as_ref().map(file_part)
    }

    fn role(&self, message: &Value) -> Role {
        let starts: &[&str] = match self.has_calls_in_text {
            true => &["<tool_result name=", "<tool_error name="],
            false => &[FILES_LABEL],
        };
        match message["role"].as_str().unwrap_or_default() {
            "system" | "developer" => Role::Instruction,
            "tool" | "function" => Role::Results,
            "user" if starts.iter().any(|it| self.opening(message).starts_with(it)) => {
                Role::Results
            }
            "user" => Role::Prompt,
            _ => Role::Reply,
        }
    }

    fn answered_ids<'a>(&self, message: &'a Value) -> Vec<&'a str> {
        Vec::from_iter(message["tool_call_id"].as_str())
    }

    fn result_texts<'a>(&self, message: &'a mut Value) -> Vec<&'a mut String> {
        texts(message.get_mut("content"))
    }

    fn drop_files(&self, message: &mut Value) -> bool {
        let kinds = ["image_url", "file", "input_audio"];
        let has_dropped = replace_files(self, message.get_mut("content"), &kinds);
        if has_dropped {
            // A server that takes no files may take no list either.
            let texts: Vec<String> =
                texts(message.get_mut("content")).into_iter().map(std::mem::take).collect();
            message["content"] = texts.join("\n").into();
        }
        has_dropped
    }

    /// Mistral refuses a user's message straight after a tool's.
    fn needs_reply(&self, message: &Value) -> bool {
        message["tool_call_id"].as_str().is_some_and(is_mistrals)
    }
}
