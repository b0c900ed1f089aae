//! A history of Gemini's contents.

use serde_json::{Value, json};

use super::{Gemini, file_part};
use crate::ContentPart;
use crate::dialect::api::messages::{
    FILE_LEFT_OUT, Messages, Role, list, list_mut, replace_files, texts,
};
use crate::dialect::attachments::attachment;

impl Messages for Gemini {
    fn content_field(&self) -> &'static str {
        "parts"
    }

    fn text_part(&self, text: &str) -> Value {
        json!({"text": text})
    }

    fn file_part(&self, file: &ContentPart) -> Option<Value> {
        if let Some(known) = attachment(file).filter(|known| known.is_inline()) {
            return (known.mime_type != "image/gif").then(|| file_part(&known));
        }
        let kind = file.mime_type();
        let is_read = ["audio/", "video/", "image/hei"].iter().any(|start| kind.starts_with(start));
        match file.base64() {
            Some(data) => is_read.then(|| json!({"inlineData": {"mimeType": kind, "data": data}})),
            None => Some(json!({"fileData": {"mimeType": kind, "fileUri": file.url()}})),
        }
    }

    fn adopt(&self, message: Value) -> Option<Value> {
        let role = match message["role"].as_str() {
            Some("user") | None => "user",
            Some("assistant" | "model") => "model",
            Some(_) => return None,
        };
        match message["content"].as_str() {
            Some(text) => Some(json!({"role": role, "parts": [self.text_part(text)]})),
            None => message["parts"].is_array().then_some(message),
        }
    }

    fn role(&self, message: &Value) -> Role {
        if message["role"] == "model" {
            Role::Reply
        } else if message["parts"][0].get("functionResponse").is_some() {
            Role::Results
        } else {
            Role::Prompt
        }
    }

    fn answered_ids<'a>(&self, message: &'a Value) -> Vec<&'a str> {
        list(&message["parts"])
            .iter()
            .filter_map(|part| part["functionResponse"]["id"].as_str())
            .collect()
    }

    fn result_texts<'a>(&self, message: &'a mut Value) -> Vec<&'a mut String> {
        results(message).flat_map(response_texts).collect()
    }

    fn drop_files(&self, message: &mut Value) -> bool {
        let mut has_dropped =
            replace_files(self, message.get_mut("parts"), &["inlineData", "fileData"]);
        // A result's parts can only be files, so its text takes the note.
        for result in results(message) {
            if result.as_object_mut().and_then(|fields| fields.remove("parts")).is_some() {
                response_texts(result)
                    .into_iter()
                    .take(1)
                    .for_each(|text| text.extend(["\n", FILE_LEFT_OUT]));
                has_dropped = true;
            }
        }
        has_dropped
    }
}

fn results(message: &mut Value) -> impl Iterator<Item = &mut Value> {
    list_mut(message.get_mut("parts"))
        .iter_mut()
        .filter_map(|part| part.get_mut("functionResponse"))
}

fn response_texts(result: &mut Value) -> Vec<&mut String> {
    let fields = result.get_mut("response").and_then(Value::as_object_mut).into_iter().flatten();
    fields.flat_map(|(_, value)| texts(Some(value))).collect()
}
