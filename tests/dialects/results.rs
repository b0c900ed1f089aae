//! Results as each provider's messages.

use modis_tools::Dialect::{self, Anthropic, Gemini, Mcp, OpenAiChat, OpenAiResponses};
use modis_tools::{ContentPart, ToolCall, ToolOutput, ToolResult};
use serde_json::{Value, json};

use crate::samples::{failed, files, with_files};

const PNG: &str = "cG5n";

fn call(id: &str) -> ToolCall {
    ToolCall::new(id, "map", "{}")
}

/// The messages for a result with an image and then a failed one, and the failure's text.
fn image_then_failure(dialect: Dialect) -> (Value, String) {
    let image = ContentPart::from_bytes("image/png", b"png");
    let results = [with_files(&call("a"), "Oslo", vec![image]), failed(&call("b"))];
    (dialect.result_messages(&results).into(), results[1].content().to_owned())
}

#[test]
fn chat_sends_images_after_the_last_tool_message() {
    let (messages, failure) = image_then_failure(OpenAiChat);
    let expected = json!([
        {"role": "tool", "tool_call_id": "a", "content": "Oslo"},
        {"role": "tool", "tool_call_id": "b", "content": failure},
        {"role": "user", "content": [
            {"type": "text", "text": "Returned by the tool map (call a):"},
            {"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{PNG}")}},
        ]},
    ]);
    assert_eq!(messages, expected);
}

#[test]
fn responses_sends_an_item_for_each_result() {
    let (messages, failure) = image_then_failure(OpenAiResponses);
    let expected = json!([
        {"type": "function_call_output", "call_id": "a", "output": [
            {"type": "input_text", "text": "Oslo"},
            {"type": "input_image", "image_url": format!("data:image/png;base64,{PNG}")},
        ]},
        {"type": "function_call_output", "call_id": "b", "output": failure},
    ]);
    assert_eq!(messages, expected);
}

#[test]
fn anthropic_sends_one_message_and_flags_errors() {
    let (messages, failure) = image_then_failure(Anthropic);
    let expected = json!([{"role": "user", "content": [
        {"type": "tool_result", "tool_use_id": "a", "content": [
            {"type": "text", "text": "Oslo"},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}},
        ]},
        {"type": "tool_result", "tool_use_id": "b", "content": failure, "is_error": true},
    ]}]);
    assert_eq!(messages, expected);
}

#[test]
fn gemini_sends_one_turn_with_output_or_error() {
    let (messages, failure) = image_then_failure(Gemini);
    let image = json!({"inlineData": {"mimeType": "image/png", "data": PNG}});
    let expected = json!([{"role": "user", "parts": [
        {"functionResponse": {"id": "a", "name": "map", "response": {"output": "Oslo"}, "parts": [image]}},
        {"functionResponse": {"id": "b", "name": "map", "response": {"error": failure}}},
    ]}]);
    assert_eq!(messages, expected);
}

#[test]
fn mcp_sends_a_result_for_each_call_and_structured_objects() {
    let (messages, failure) = image_then_failure(Mcp);
    let expected = json!([
        {"resultType": "complete", "isError": false, "content": [
            {"type": "text", "text": "Oslo"},
            {"type": "image", "mimeType": "image/png", "data": PNG},
        ]},
        {"resultType": "complete", "isError": true, "content": [{"type": "text", "text": failure}]},
    ]);
    assert_eq!(messages, expected);
    let results = [json!({"a": 1}), json!([1])]
        .map(|value| ToolResult::new(&call("a"), ToolOutput::json(&value)));
    let messages = Mcp.result_messages(&results);
    assert_eq!(messages[0]["structuredContent"], json!({"a": 1}));
    assert_eq!(messages[1].get("structuredContent"), None);
}

#[test]
fn every_file_is_sent_or_named() {
    for &dialect in Dialect::ALL {
        let mut named = 0;
        for file in files() {
            let sent =
                json!(dialect.result_messages(&[with_files(&call("a"), "", vec![file.clone()])]))
                    .to_string();
            let is_named = sent.contains(&format!("({})", file.mime_type()));
            assert!(is_named || sent.contains(file.base64().unwrap_or(&file.url())), "{sent}");
            named += usize::from(is_named);
        }
        let expected = match dialect {
            Mcp => 0,
            OpenAiResponses | Anthropic => 3,
            Gemini => 6,
            _ => 4,
        };
        assert_eq!(named, expected, "{dialect}");
    }
}

#[test]
fn no_results_are_no_messages() {
    assert!(Dialect::ALL.iter().all(|dialect| dialect.result_messages(&[]).is_empty()));
}
