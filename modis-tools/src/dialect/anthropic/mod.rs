//! Anthropic Messages.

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
use super::reply::{ReplyBuilder, drop_repeats, mend_arguments, name_in_history, text_of};
use super::schema::{Subset, Target};
use super::wire::{Format, Wire, named};
use super::{Dialect, DialectError, Reply};
use crate::{ToolDefinition, ToolResult};

/// Stop reasons after which no call may run.
const CUT_OFF: &[&str] =
    &["max_tokens", "model_context_window_exceeded", "refusal", "schema_enforcement_failed"];

pub(super) static FORMAT: Format = Format {
    spelling: "anthropic",
    max_tools: None,
    targets: (Target::Anthropic, Target::Subset(Subset::AnthropicStrict)),
    said: Some(&["content"]),
    wire: &Anthropic,
    #[cfg(feature = "agent")]
    api: Some(&Anthropic),
};

struct Anthropic;

impl Wire for Anthropic {
    fn definition(&self, tool: &ToolDefinition, parameters: Value) -> Value {
        let mut entry = named(tool, "input_schema", parameters);
        if tool.is_strict() {
            entry["strict"] = true.into();
        }
        entry
    }

    fn read_reply(
        &self,
        mut builder: ReplyBuilder<'_>,
        said: Value,
    ) -> Result<Reply, DialectError> {
        let response = builder.response;
        let Value::Array(mut blocks) = said else {
            return Err(Dialect::Anthropic.expected("a `content` list"));
        };
        drop_repeats(&mut blocks, ["/id", "/name", "/input"]);
        for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
            let call = builder.add(&block["id"], &block["name"], &block["input"]);
            block["id"] = call.id().into();
            block["name"] = name_in_history(&call).into();
            mend_arguments(&mut block["input"], &call);
        }
        let stop_reason = response["stop_reason"].as_str();
        let mut reply =
            builder.finish(stop_reason, stop_reason.is_some_and(|why| CUT_OFF.contains(&why)));
        reply.text = text_of(&blocks, "text");
        // The API sends empty text and empty messages, and refuses both in a history.
        blocks.retain(|block| {
            !(block["type"] == "text" && block["text"].as_str().is_some_and(is_blank))
        });
        if !blocks.is_empty() {
            reply.messages.push(json!({"role": "assistant", "content": blocks}));
        }
        Ok(reply)
    }

    fn result_messages(&self, results: &[ToolResult]) -> Vec<Value> {
        let blocks: Vec<Value> = results.iter().map(result_block).collect();
        vec![json!({"role": "user", "content": blocks})]
    }
}

fn result_block(result: &ToolResult) -> Value {
    let (text, files) = attachments::split(result, |_| true);
    let content: Value = if files.is_empty() {
        text.into()
    } else {
        let text = (!is_blank(&text)).then(|| json!({"type": "text", "text": text}));
        text.into_iter().chain(files.iter().map(file_block)).collect()
    };
    let mut block = json!({"type": "tool_result", "tool_use_id": result.call().id()});
    block["content"] = content;
    if !result.is_ok() {
        block["is_error"] = true.into();
    }
    block
}

fn file_block(file: &Attachment<'_>) -> Value {
    let source = match file.part.base64() {
        Some(data) => json!({"type": "base64", "media_type": file.mime_type, "data": data}),
        None => json!({"type": "url", "url": file.url()}),
    };
    json!({"type": if file.is_image() { "image" } else { "document" }, "source": source})
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
