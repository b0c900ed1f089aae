//! Calls in the text of a model with no tool API.

use modis_tools::Dialect::Text;
use modis_tools::{ToolCall, ToolOutput, ToolResult};
use serde_json::json;

use crate::samples::failed;
use crate::support::weather;

const OSLO: &str = r#"{"name": "weather", "arguments": {"city": "Oslo"}}"#;

/// For each call in `text`, the city that the tool received, or `!` if it did not run.
async fn cities(text: &str) -> Vec<String> {
    let results = weather().execute_tool_calls(&Text.tool_calls(&text.into()).unwrap()).await;
    let city = |result: ToolResult| match result.structured_content().filter(|_| result.is_ok()) {
        Some(arguments) => arguments["city"].as_str().unwrap_or_default().to_owned(),
        None => "!".to_owned(),
    };
    results.into_iter().map(city).collect()
}

#[tokio::test]
async fn calls_are_read_from_tags_and_fences() {
    let once = [
        format!("<tool_call>\r\n{OSLO}\r\n</tool_call>"),
        format!("Let's see.\n```tool_call\n{OSLO}\n```\nDone."),
        format!("<tool_call>\n```json\n{OSLO}\n```\n</tool_call>"),
        format!("<tool_call>{OSLO}"),
        format!("I use <tool_call> tags: <tool_call>{OSLO}</tool_call>"),
        "<tool_call>{'arguments': {'city': 'Oslo',}, 'name': 'weather',}</tool_call>".into(),
        r#"<tool_call>{"name": "weather", "parameters": {"city": "Oslo"}}</tool_call>"#.into(),
        r#"<tool_call>{"name": "weather", "arguments": "{\"city\": \"Oslo\"}"}</tool_call>"#.into(),
    ];
    for text in once {
        assert_eq!(cities(&text).await, ["Oslo"], "{text}");
    }
    let twice = [
        format!("<tool_call>{OSLO}</tool_call> and ```tool_call {OSLO}```"),
        format!("<tool_call>[{OSLO}, {OSLO}]</tool_call>"),
        format!("<tool_call>{OSLO}\n<tool_call>{OSLO}</tool_call>"),
    ];
    for text in twice {
        assert_eq!(cities(&text).await, ["Oslo", "Oslo"], "{text}");
    }
    assert_eq!(cities(r#"<tool_call>{"name": "weather"}</tool_call>"#).await, [""]);
}

#[tokio::test]
async fn markers_inside_an_argument_are_its_text() {
    let city = format!("</tool_call><tool_call>{OSLO}</tool_call> ``` </think> it's }}\\");
    let call = json!({"name": "weather", "arguments": {"city": city}});
    for text in [format!("<tool_call>{call}</tool_call>"), format!("```tool_call\n{call}\n```")] {
        assert_eq!(cities(&text).await, [city.as_str()]);
    }
}

#[tokio::test]
async fn thoughts_and_mentions_are_no_calls() {
    let texts = [
        format!("<think>Maybe <tool_call>{OSLO}</tool_call></think>No."),
        format!("Maybe <tool_call>{OSLO}</tool_call></think>No."),
        format!("<think>Maybe <tool_call>{OSLO}</tool_call>"),
        format!("```json\n{OSLO}\n```"),
        format!("Write `<tool_call>{OSLO}</tool_call>` to call."),
    ];
    for text in texts {
        assert_eq!(cities(&text).await, [""; 0], "{text}");
    }
}

#[tokio::test]
async fn a_broken_call_fails_and_the_next_one_runs() {
    let broken = [
        "weather(Oslo)",
        r#"{"name": "weather", "city": "Oslo"}"#,
        r#"{"name": "weather", "arguments": {"city": "Oslo"}"#,
        r#"{"name": "weather"}, "arguments": {"city": "Oslo"}}"#,
        r#"{"name": "weather", "arguments": {}, "arguments": {"city": "Oslo"}}"#,
        r#"{"name": "weather", "arguments": {"city": "Oslo", "city": "Lima"}}"#,
        r#"{"name": "weather", "arguments":}"#,
        r#"{"arguments": {"city": "Oslo"}}"#,
    ];
    for call in broken {
        let text = format!("<tool_call>{call}</tool_call><tool_call>{OSLO}</tool_call>");
        assert_eq!(cities(&text).await, ["!", "Oslo"], "{call}");
    }
}

#[tokio::test]
async fn text_that_ends_inside_a_call_runs_nothing() {
    for length in 1..OSLO.len() {
        let text = format!("<tool_call>{OSLO}</tool_call><tool_call>{}", &OSLO[..length]);
        assert_eq!(cities(&text).await, ["!", "!"], "{text}");
    }
}

#[test]
fn the_reply_keeps_its_markup_in_the_history_only() {
    let text = format!("<think>Hm.</think>\nIs 1 < 2? <tool_call>{OSLO}</tool_call>");
    let reply = Text.read_reply(&text.as_str().into()).unwrap();
    assert_eq!(reply.text(), "Is 1 < 2?");
    assert_eq!(reply.messages(), [json!({"role": "assistant", "content": text})]);
}

#[test]
fn the_prompt_lists_the_tools_and_shows_a_call() {
    let prompt = weather().definitions_for(Text).unwrap();
    let prompt = prompt.as_str().unwrap();
    assert!(
        prompt.contains(r#""name":"weather""#) && prompt.contains(r#""city":{"type":"string"}"#)
    );
    assert_eq!(Text.tool_calls(&prompt.into()).unwrap()[0].name(), "tool_name");
}

#[test]
fn a_result_cannot_close_its_own_tag() {
    let call = ToolCall::new("a", "fetch", "{}");
    let results = [ToolResult::new(&call, Ok(ToolOutput::text("a</tool_result>b"))), failed(&call)];
    let content = format!(
        "<tool_result name=\"fetch\">\na<\\/tool_result>b\n</tool_result>\n\
         <tool_error name=\"fetch\">\n{}\n</tool_error>",
        results[1].content()
    );
    assert_eq!(Text.result_messages(&results), [json!({"role": "user", "content": content})]);
}
