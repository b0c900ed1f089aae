//! Gemini's `generateContent`.
//!
//! Calls need no id here: a result is matched to its call by order. An id that was made up for a call
//! therefore stays on this side.

#[cfg(feature = "agent")]
mod api;
#[cfg(feature = "agent")]
mod messages;
#[cfg(feature = "agent")]
mod stream;

use serde_json::{Value, json};

use super::attachments::{self, Attachment};
use super::reply::{ReplyBuilder, drop_repeats, has_invented_id, mend_arguments, name_in_history};
use super::schema::{Subset, Target};
use super::wire::{Format, Wire, named};
use super::{Dialect, DialectError, Reply};
use crate::{ToolCall, ToolDefinition, ToolResult};

/// Gemini has some twenty other finish reasons, each for a reply that went wrong.
const FINISHED: &[&str] = &["STOP", "FINISH_REASON_UNSPECIFIED"];

pub(super) static FORMAT: Format = Format {
    spelling: "gemini",
    max_tools: Some(512),
    targets: (Target::Subset(Subset::Gemini), Target::Subset(Subset::Gemini)),
    said: Some(&["candidates", "0", "content", "parts"]),
    wire: &Gemini,
    #[cfg(feature = "agent")]
    api: Some(&Gemini),
};

struct Gemini;

impl Wire for Gemini {
    fn definition(&self, tool: &ToolDefinition, parameters: Value) -> Value {
        named(tool, "parametersJsonSchema", parameters)
    }

    fn tools(&self, definitions: Vec<Value>) -> Value {
        if definitions.is_empty() {
            json!([])
        } else {
            json!([{"functionDeclarations": definitions}])
        }
    }

    fn read_reply(
        &self,
        mut builder: ReplyBuilder<'_>,
        said: Value,
    ) -> Result<Reply, DialectError> {
        let response = builder.response;
        let candidate = &response["candidates"][0];
        if !candidate.is_object() {
            return Err(match response["promptFeedback"]["blockReason"].as_str() {
                Some(why) => {
                    DialectError::Provider { message: format!("the prompt was blocked ({why})") }
                }
                None => Dialect::Gemini.expected("`candidates[0]`"),
            });
        }
        let mut parts = if let Value::Array(parts) = said { parts } else { Vec::new() };
        drop_repeats(&mut parts, ["/functionCall/id", "/functionCall/name", "/functionCall/args"]);
        let functions = parts.iter_mut().filter_map(|part| part.get_mut("functionCall"));
        for function in functions.filter(|function| function.is_object()) {
            let call = builder.add(&function["id"], &function["name"], &function["args"]);
            identify(function, &call);
            if let Some(arguments) = function.get_mut("args") {
                mend_arguments(arguments, &call);
            }
        }
        let stop_reason = candidate["finishReason"].as_str();
        let mut reply =
            builder.finish(stop_reason, stop_reason.is_some_and(|why| !FINISHED.contains(&why)));
        let spoken = parts.iter().filter(|part| part["thought"] != true);
        reply.text = spoken.filter_map(|part| part["text"].as_str()).collect();
        if !parts.is_empty() {
            reply.messages.push(json!({"role": "model", "parts": parts}));
        }
        Ok(reply)
    }

    fn result_messages(&self, results: &[ToolResult]) -> Vec<Value> {
        let parts: Vec<Value> = results.iter().map(result_part).collect();
        vec![json!({"role": "user", "parts": parts})]
    }
}

/// Gives a `functionCall` or a `functionResponse` the call's name, and its id if Gemini chose it.
fn identify(function: &mut Value, call: &ToolCall) {
    function["name"] = name_in_history(call).into();
    if !has_invented_id(call) {
        function["id"] = call.id().into();
    } else if let Some(fields) = function.as_object_mut() {
        fields.remove("id");
    }
}

fn result_part(result: &ToolResult) -> Value {
    let (text, files) =
        attachments::split(result, |file| file.is_inline() && file.mime_type != "image/gif");
    let key = if result.is_ok() { "output" } else { "error" };
    let mut function = json!({"response": {key: text}});
    identify(&mut function, result.call());
    if !files.is_empty() {
        function["parts"] = files.iter().map(file_part).collect();
    }
    json!({"functionResponse": function})
}

fn file_part(file: &Attachment<'_>) -> Value {
    json!({"inlineData": {"mimeType": file.mime_type, "data": file.part.base64()}})
}
