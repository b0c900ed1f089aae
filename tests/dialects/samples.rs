//! Schemas as generators and people write them, and replies as the providers send them.

use modis_tools::{ContentPart, Dialect, ErrorKind, ToolCall, ToolError, ToolOutput, ToolResult};
use serde_json::{Value, json};

/// A schema, arguments that fit it, and the dialects whose strict mode cannot express it.
pub(crate) struct Sample {
    pub(crate) name: String,
    pub(crate) schema: Value,
    pub(crate) example: Value,
    pub(crate) not_strict: Vec<Dialect>,
}

pub(crate) fn schemas() -> Vec<Sample> {
    let samples: serde_json::Map<_, _> =
        serde_json::from_str(include_str!("schemas.json")).unwrap();
    let sample = |(name, mut sample): (String, Value)| Sample {
        name,
        schema: sample["schema"].take(),
        example: sample["example"].take(),
        not_strict: serde_json::from_value(sample["not_strict"].take()).unwrap(),
    };
    samples.into_iter().map(sample).collect()
}

pub(crate) fn schema(name: &str) -> Value {
    schemas().into_iter().find(|sample| sample.name == name).unwrap().schema
}

/// A reply that reasons, says "Checking." and calls `weather` for Oslo and for Lima.
pub(crate) fn reply(dialect: Dialect) -> Value {
    let (oslo, lima) = (json!({"city": "Oslo"}), json!({"city": "Lima"}));
    match dialect {
        Dialect::OpenAiChat => chat_reply(
            json!({"role": "assistant", "content": "Checking.", "tool_calls": [
                {"id": "a", "type": "function", "function": {"name": "weather", "arguments": oslo.to_string()}},
                {"id": "b", "type": "function", "function": {"name": "weather", "arguments": lima.to_string()}},
            ]}),
            "tool_calls",
        ),
        Dialect::OpenAiResponses => json!({
            "id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "completed",
            "error": null, "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
            "output": [
                {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"},
                {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed",
                 "content": [{"type": "output_text", "text": "Checking.", "annotations": []}]},
                {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "weather", "arguments": oslo.to_string()},
                {"type": "function_call", "id": "fc_2", "call_id": "b", "name": "weather", "arguments": lima.to_string()},
            ],
        }),
        Dialect::Anthropic => json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": "m", "stop_reason": "tool_use",
            "usage": {"input_tokens": 1, "output_tokens": 1},
            "content": [
                {"type": "thinking", "thinking": "Two cities.", "signature": "c2VhbGVk"},
                {"type": "text", "text": "Checking."},
                {"type": "tool_use", "id": "a", "name": "weather", "input": oslo},
                {"type": "tool_use", "id": "b", "name": "weather", "input": lima},
            ],
        }),
        Dialect::Gemini => {
            json!({"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [
                {"text": "Two cities.", "thought": true},
                {"text": "Checking."},
                {"functionCall": {"id": "a", "name": "weather", "args": oslo}, "thoughtSignature": "c2VhbGVk"},
                {"functionCall": {"id": "b", "name": "weather", "args": lima}},
            ]}}]})
        }
        Dialect::Text => {
            let tag = |city| {
                format!("<tool_call>{}</tool_call>", json!({"name": "weather", "arguments": city}))
            };
            let content = format!("Checking.\n{}\n{}", tag(oslo), tag(lima));
            chat_reply(json!({"role": "assistant", "content": content}), "stop")
        }
        _ => {
            json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "weather", "arguments": oslo}})
        }
    }
}

pub(crate) fn chat_reply(message: Value, finish_reason: &str) -> Value {
    json!({
        "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m",
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}],
    })
}

/// Where [`reply`] has the id and the arguments of its call number `index`, as JSON pointers.
pub(crate) fn call_fields(dialect: Dialect, index: usize) -> (String, String) {
    let later = index + 2;
    let (call, id, arguments) = match dialect {
        Dialect::OpenAiChat => {
            (format!("/choices/0/message/tool_calls/{index}"), "id", "function/arguments")
        }
        Dialect::OpenAiResponses => (format!("/output/{later}"), "call_id", "arguments"),
        Dialect::Anthropic => (format!("/content/{later}"), "id", "input"),
        _ => (format!("/candidates/0/content/parts/{later}/functionCall"), "id", "args"),
    };
    (format!("{call}/{id}"), format!("{call}/{arguments}"))
}

/// Files of every sort that the dialects tell apart.
pub(crate) fn files() -> Vec<ContentPart> {
    vec![
        ContentPart::from_bytes("image/png", b"png"),
        ContentPart::from_bytes("IMAGE/JPG; q=1", b"jpg"),
        ContentPart::from_bytes("image/gif", b"gif"),
        ContentPart::from_bytes("image/svg+xml", b"<svg/>"),
        ContentPart::from_bytes("application/pdf", b"pdf").with_name("Q3 report.pdf"),
        ContentPart::from_bytes("audio/wav", b"wav"),
        ContentPart::from_url("image/webp", "https://example.com/a.webp"),
        ContentPart::from_url("application/pdf", "https://example.com/a.pdf"),
        ContentPart::from_url("image/png", "file:///tmp/a.png"),
    ]
}

pub(crate) fn with_files(call: &ToolCall, text: &str, files: Vec<ContentPart>) -> ToolResult {
    ToolResult::new(call, Ok(files.into_iter().fold(ToolOutput::text(text), ToolOutput::with_part)))
}

pub(crate) fn failed(call: &ToolCall) -> ToolResult {
    ToolResult::new(call, Err(ToolError::new(ErrorKind::Internal, "no such city")))
}
