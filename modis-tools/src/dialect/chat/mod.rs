//! OpenAI Chat Completions, with the liberties that compatible servers take.

#[cfg(feature = "agent")]
pub(super) mod api;
#[cfg(feature = "agent")]
mod messages;
#[cfg(feature = "agent")]
mod stream;

use serde_json::{Map, Value, json};

use super::attachments::{self, Attachment};
use super::reply::{ReplyBuilder, arguments_text, drop_repeats, name_in_history, text_of};
use super::schema::{Subset, Target};
use super::wire::{Format, Wire, named};
use super::{Dialect, DialectError, Reply};
use crate::{ToolDefinition, ToolResult};

/// Finish reasons of a reply that the model did not finish. Only the first two are OpenAI's own.
const CUT_OFF: &[&str] = &[
    "length",
    "content_filter",
    "abort",
    "error",
    "insufficient_system_resource",
    "max_tokens",
    "model_length",
];

/// How the user message starts that has a result's files.
const FILES_LABEL: &str = "Returned by the tool ";

pub(super) static FORMAT: Format = Format {
    spelling: "openai-chat",
    max_tools: Some(128),
    targets: (Target::General, Target::Subset(Subset::OpenAiStrict)),
    said: Some(&["choices", "0", "message"]),
    wire: &Chat,
    #[cfg(feature = "agent")]
    api: Some(&api::ChatApi { has_calls_in_text: false }),
};

struct Chat;

impl Wire for Chat {
    fn definition(&self, tool: &ToolDefinition, parameters: Value) -> Value {
        let mut function = named(tool, "parameters", parameters);
        if tool.is_strict() {
            function["strict"] = true.into();
        }
        json!({"type": "function", "function": function})
    }

    fn read_reply(
        &self,
        mut builder: ReplyBuilder<'_>,
        said: Value,
    ) -> Result<Reply, DialectError> {
        let expected = |what| Dialect::OpenAiChat.expected(what);
        let Value::Object(mut message) = said else { return Err(expected("`choices[0].message`")) };
        let mut none = Vec::new();
        let entries = calls_in(&mut message).unwrap_or(&mut none);
        if !entries.iter().all(Value::is_object) {
            return Err(expected("objects in `tool_calls`"));
        }
        drop_repeats(entries, ["/id", "/function/name", "/function/arguments"]);
        // A custom tool takes free text and is never one of the registry's.
        for entry in entries.iter_mut().filter(|entry| entry["type"] != "custom") {
            let function = &entry["function"];
            // Some servers pass on the key that the model wrote.
            let mut spellings =
                ["arguments", "parameters", "args"].iter().map(|key| &function[key]);
            let arguments = spellings.find(|it| !it.is_null()).unwrap_or(&Value::Null);
            let call = builder.add(&entry["id"], &function["name"], arguments);
            let (name, arguments) = (name_in_history(&call), arguments_text(&call));
            let is_usual = function.as_object().is_some_and(|fields| fields.len() == 2)
                && function["name"] == *name
                && function["arguments"] == *arguments;
            if !is_usual {
                entry["function"] = json!({"name": name, "arguments": arguments});
            }
            for (key, text) in [("id", call.id()), ("type", "function")] {
                if entry[key] != text {
                    entry[key] = text.into();
                }
            }
        }
        let has_calls = !entries.is_empty();
        let (finish_reason, is_cut_off) = ending(builder.response);
        let mut reply = builder.finish(finish_reason, is_cut_off);
        reply.text = text_in(&message);
        if message.get("role").is_none_or(|role| role != "assistant") {
            message.insert("role".into(), "assistant".into());
        }
        if !has_calls && message.get("content").is_none_or(Value::is_null) {
            message.insert("content".into(), reply.text().into());
        }
        reply.messages = vec![message.into()];
        Ok(reply)
    }

    /// Tool messages hold text only and must follow the call at once, so files come after them all.
    fn result_messages(&self, results: &[ToolResult]) -> Vec<Value> {
        let (mut messages, mut files) = (Vec::new(), Vec::new());
        for result in results {
            let (mut text, attached) = attachments::split(result, is_read);
            if text.is_empty() && !attached.is_empty() {
                text = "The files follow in the next user message.".into();
            }
            messages
                .push(json!({"role": "tool", "tool_call_id": result.call().id(), "content": text}));
            files.extend(labelled_parts(result, &attached));
        }
        if !files.is_empty() {
            messages.push(json!({"role": "user", "content": files}));
        }
        messages
    }
}

/// Why a response's first choice ended, and whether that cut it off.
pub(super) fn ending(response: &Value) -> (Option<&str>, bool) {
    let reason = response["choices"][0]["finish_reason"].as_str();
    (reason, reason.is_some_and(|reason| CUT_OFF.contains(&reason)))
}

pub(super) fn text_in(message: &Map<String, Value>) -> String {
    match message.get("content") {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(parts)) => text_of(parts, "text"),
        _ => message.get("refusal").and_then(Value::as_str).unwrap_or_default().to_owned(),
    }
}

/// The message's calls, if it has any. They are left as a list in `tool_calls`, whatever their form.
fn calls_in(message: &mut Map<String, Value>) -> Option<&mut Vec<Value>> {
    let is_unusual = |(key, value): (&String, &Value)| match key.as_str() {
        "tool_calls" => value.as_array().is_none_or(Vec::is_empty),
        other => matches!(other, "function_call" | "channel"),
    };
    if message.iter().any(is_unusual) {
        // Groq sends this, and refuses it in a history.
        message.remove("channel");
        let older = message.remove("function_call").filter(|function| function["name"].is_string());
        let mut entries = match message.remove("tool_calls").unwrap_or_default() {
            Value::Null => Vec::new(),
            Value::Array(entries) => entries,
            entry => vec![entry],
        };
        if entries.is_empty() {
            entries.extend(older.map(|function| json!({"function": function})));
        }
        message.extend((!entries.is_empty()).then(|| ("tool_calls".to_owned(), entries.into())));
    }
    message.get_mut("tool_calls")?.as_array_mut()
}

pub(super) fn is_read(file: &Attachment<'_>) -> bool {
    file.is_image() || file.is_inline()
}

/// Parts of a user message: which call the files come from, then the files.
pub(super) fn labelled_parts(result: &ToolResult, files: &[Attachment<'_>]) -> Vec<Value> {
    if files.is_empty() {
        return Vec::new();
    }
    let call = result.call();
    let label = format!("{FILES_LABEL}{} (call {}):", call.name(), call.id());
    [json!({"type": "text", "text": label})]
        .into_iter()
        .chain(files.iter().map(file_part))
        .collect()
}

fn file_part(file: &Attachment<'_>) -> Value {
    match file.is_image() {
        true => json!({"type": "image_url", "image_url": {"url": file.url()}}),
        false => {
            json!({"type": "file", "file": {"filename": file.file_name(), "file_data": file.url()}})
        }
    }
}
