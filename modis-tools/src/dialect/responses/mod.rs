//! OpenAI Responses.

#[cfg(feature = "agent")]
mod api;
#[cfg(feature = "agent")]
mod deferred;
#[cfg(feature = "agent")]
mod messages;
#[cfg(feature = "agent")]
mod stream;

use serde_json::{Value, json};

use super::attachments::{self, Attachment};
use super::reply::{ReplyBuilder, arguments_text, drop_repeats, name_in_history};
use super::schema::{Subset, Target};
use super::wire::{Format, Wire, named};
use super::{Dialect, DialectError, Reply};
use crate::{ToolDefinition, ToolResult};

pub(super) static FORMAT: Format = Format {
    spelling: "openai-responses",
    max_tools: None,
    targets: (Target::General, Target::Subset(Subset::OpenAiStrict)),
    said: Some(&["output"]),
    wire: &Responses,
    #[cfg(feature = "agent")]
    api: Some(&Responses),
};

struct Responses;

impl Wire for Responses {
    fn definition(&self, tool: &ToolDefinition, parameters: Value) -> Value {
        let mut entry = named(tool, "parameters", parameters);
        entry["type"] = "function".into();
        // Left out, this would make the server try strict mode.
        entry["strict"] = tool.is_strict().into();
        entry
    }

    fn read_reply(
        &self,
        mut builder: ReplyBuilder<'_>,
        said: Value,
    ) -> Result<Reply, DialectError> {
        let response = builder.response;
        let Value::Array(mut items) = said else {
            return Err(Dialect::OpenAiResponses.expected("an `output` list"));
        };
        drop_repeats(&mut items, ["/call_id", "/name", "/arguments"]);
        let mut status = response["status"].as_str();
        for item in items.iter_mut().filter(|item| item["type"] == "function_call") {
            let call = builder.add(&item["call_id"], &item["name"], &item["arguments"]);
            item["call_id"] = call.id().into();
            item["name"] = name_in_history(&call).into();
            item["arguments"] = arguments_text(&call).into();
            if item["status"] == "incomplete" {
                status = Some("incomplete");
            }
        }
        let stop_reason = response["incomplete_details"]["reason"].as_str().or(status);
        let mut reply =
            builder.finish(stop_reason, status.is_some_and(|status| status != "completed"));
        // Commentary goes with calls, and is no part of an answer.
        let is_wanted = |item: &&Value| item["phase"] != "commentary" || !reply.calls().is_empty();
        let messages = items.iter().filter(|item| item["type"] == "message").filter(is_wanted);
        let parts = messages.filter_map(|message| message["content"].as_array()).flatten();
        reply.text =
            parts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect();
        reply.messages = items;
        Ok(reply)
    }

    fn result_messages(&self, results: &[ToolResult]) -> Vec<Value> {
        let item = |result: &ToolResult| json!({"type": "function_call_output", "call_id": result.call().id(), "output": output(result)});
        results.iter().map(item).collect()
    }
}

fn output(result: &ToolResult) -> Value {
    let (text, files) = attachments::split(result, |_| true);
    if files.is_empty() {
        return text.into();
    }
    let text = (!text.is_empty()).then(|| json!({"type": "input_text", "text": text}));
    text.into_iter().chain(files.iter().map(part)).collect()
}

fn part(file: &Attachment<'_>) -> Value {
    if file.is_image() {
        json!({"type": "input_image", "image_url": file.url()})
    } else if file.is_inline() {
        json!({"type": "input_file", "filename": file.file_name(), "file_data": file.url()})
    } else {
        json!({"type": "input_file", "file_url": file.url()})
    }
}
