//! Requests to Anthropic Messages.

use serde_json::{Value, json};

use super::Anthropic;
use crate::dialect::ToolChoice;
use crate::dialect::api::deferred::Deferred;
use crate::dialect::api::stream::{Assembler, Fields};
use crate::dialect::api::vendor::{ANTHROPIC, ANTHROPIC_VERSION, Cloud};
use crate::dialect::api::{Api, Clearing, Layout, Operation, Options, suggest};

/// Thinking counts towards these. A longer reply would outlast a request that is not streamed.
const MAX_TOKENS: u32 = 21_333;
/// The most that every current model allows.
const STREAMED_MAX_TOKENS: u32 = 32_000;

impl Api for Anthropic {
    fn layout(&self) -> &'static Layout {
        &Layout {
            vendor: &ANTHROPIC,
            history: "messages",
            identity: ["id", "model"],
            stop_reason: &["stop_reason"],
            usage: "usage",
            tokens: [
                &[
                    &["input_tokens"],
                    &["cache_creation_input_tokens"],
                    &["cache_read_input_tokens"],
                ],
                &[&["cache_read_input_tokens"]],
                &[&["cache_creation_input_tokens"]],
                &[&["output_tokens"]],
            ],
        }
    }

    fn operation(&self, options: &Options<'_>) -> Operation {
        let method = if options.is_streamed { "streamRawPredict" } else { "rawPredict" };
        let path = match options.cloud {
            Some(Cloud::Vertex) => vec![
                "publishers".into(),
                "anthropic".into(),
                "models".into(),
                format!("{}:{method}", options.model),
            ],
            Some(Cloud::BedrockInvoke) => {
                vec!["model".into(), options.model.into(), "invoke".into()]
            }
            Some(Cloud::Azure | Cloud::Bedrock) | None => vec!["messages".into()],
        };
        (path, None)
    }

    fn add_fields(&self, fields: &mut Fields, options: &Options<'_>) {
        if matches!(options.cloud, Some(Cloud::Vertex | Cloud::BedrockInvoke)) {
            suggest(fields, "anthropic_version", Some(ANTHROPIC_VERSION));
        } else {
            suggest(fields, "model", Some(options.model));
        }
        let most = if options.is_streamed { STREAMED_MAX_TOKENS } else { MAX_TOKENS };
        suggest(fields, "max_tokens", options.max_output_tokens.or(Some(most)));
        suggest(fields, "stream", options.is_streamed.then_some(true));
        // InvokeModel takes this field for some models only.
        let is_cached = options.cloud != Some(Cloud::BedrockInvoke);
        suggest(fields, "cache_control", is_cached.then(|| json!({"type": "ephemeral"})));
    }

    fn tool_choice(&self, choice: &ToolChoice) -> Option<(&'static str, Value)> {
        let choice = match choice {
            ToolChoice::Auto => return None,
            ToolChoice::None => json!({"type": "none"}),
            ToolChoice::Required => json!({"type": "any"}),
            ToolChoice::Tool(name) => json!({"type": "tool", "name": name}),
        };
        Some(("tool_choice", choice))
    }

    /// The mark on the last message looks back only so far, and other conversations share this one.
    fn system_field(&self, text: &str, fields: &Fields) -> Option<(&'static str, Value)> {
        let system = match fields.get("cache_control") {
            Some(Value::Null) => text.into(),
            mark => {
                let mark = mark.cloned().unwrap_or_else(|| json!({"type": "ephemeral"}));
                json!([{"type": "text", "text": text, "cache_control": mark}])
            }
        };
        Some(("system", system))
    }

    fn clearing(&self, tokens: u64) -> Option<Clearing> {
        let edit = json!({
            "type": "clear_tool_uses_20250919",
            "trigger": {"type": "input_tokens", "value": tokens},
            "clear_at_least": {"type": "input_tokens", "value": tokens / 3},
            // Its results are all that the model knows of the tools that it has found.
            "exclude_tools": ["tools_search"],
        });
        Some(Clearing {
            field: ("context_management", json!({"edits": [edit]})),
            header: ("anthropic-beta", "context-management-2025-06-27"),
        })
    }

    fn deferred(&self) -> Option<&dyn Deferred> {
        Some(self)
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<super::stream::Message>::default()
    }
}
