//! Replies that look finished and are no answer.

use serde_json::Value;

use super::plan::Plan;
use crate::Reply;
use crate::dialect::api::Api;

/// How models of various families write a call, when their server has failed to read it as one.
/// Each has a `<`, a `[` or a `=`.
const MARKUP: &[&str] = &[
    "<tool_call>",
    "</tool_call>",
    "<function=",
    "<function_calls>",
    "<invoke name=",
    "[TOOL_CALLS]",
    "<|tool_call",
    "<|python_tag|>",
    "<\u{ff5c}tool\u{2581}call",
    "to=functions.",
];

/// What is wrong with a reply, for the host, and what the model is told.
pub(super) struct Reminder {
    pub(super) cause: &'static str,
    pub(super) advice: String,
}

/// The reminder for a reply without calls, if it needs one. `is_first` says that none went before.
pub(super) fn needed(
    api: &dyn Api,
    plan: &Plan,
    reply: &Reply,
    messages: &[Value],
    is_first: bool,
) -> Option<Reminder> {
    let text = reply.text();
    let has_signs = text.bytes().any(|byte| matches!(byte, b'<' | b'[' | b'='));
    // Some servers leave the reasoning in the text.
    let thought = has_signs.then(|| text.rsplit_once("</think>")).flatten();
    let said = thought.map_or(text, |(_, answer)| answer);
    let is_picture =
        |it: &Value| it["type"] == "image_generation_call" || api.drop_files(&mut it.clone());
    let (cause, advice) = if said.trim().is_empty() && !messages.iter().any(is_picture) {
        ("the model's reply is empty", "Your reply was empty. Call a tool, or write your answer.")
    } else if has_signs && has_markup(said, plan) {
        (
            "the model wrote a call as text",
            "Your call was written as text, so it did not run. Make it as a real tool call.",
        )
    } else if is_first && matches!(reply.stop_reason(), Some("tool_calls" | "tool_use")) {
        (
            "the model stopped for a call, and made none",
            "No call arrived. Make it again, or write your answer.",
        )
    } else {
        return None;
    };
    Some(Reminder { cause, advice: advice.to_owned() })
}

/// Markup in backticks, or about no tool on offer, is only being talked about.
fn has_markup(text: &str, plan: &Plan) -> bool {
    let mut prose = text.split('`').step_by(2);
    prose.any(|prose| MARKUP.iter().any(|markup| prose.contains(markup)))
        && plan.offer.definitions.iter().any(|tool| text.contains(tool.portable_name()))
}
