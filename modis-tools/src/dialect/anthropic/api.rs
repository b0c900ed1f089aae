//! Requests to Anthropic Messages.

use serde_json::{Value, json};

use super::Anthropic;
use crate::dialect::ToolChoice;
use crate::dialect::api::stream::{Assembler, Fields};
use crate::dialect::api::vendor::ANTHROPIC;
use crate::dialect::api::{Api, Layout, Options, suggest};

impl Api for Anthropic {
    fn layout(&self) -> &'static Layout {
        &Layout {
            vendor: &ANTHROPIC,
            history: "messages",
            stream_fields: r#"{"stream": true}"#,
            call_ids: ("/content", "/id"),
            usage: "usage",
            tokens: [
                &["/input_tokens", "/cache_creation_input_tokens", "/cache_read_input_tokens"],
                &["/cache_read_input_tokens"],
                &["/output_tokens"],
            ],
        }
    }

    fn operation(&self, _: &str, _: bool) -> (Vec<String>, Option<&'static str>) {
        (vec!["messages".into()], None)
    }

    fn add_fields(&self, fields: &mut Fields, options: &Options<'_>) {
        suggest(fields, "model", Some(options.model));
        suggest(fields, "max_tokens", options.max_output_tokens.or(Some(8192)));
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

    fn system_field(&self, text: &str) -> Option<(&'static str, Value)> {
        Some(("system", text.into()))
    }

    fn user_message(&self, text: String) -> Value {
        json!({"role": "user", "content": text})
    }

    /// Thinking is signed at its end, and no message may end in it.
    fn drop_unfinished(&self, messages: &mut Vec<Value>) {
        messages.retain_mut(|message| {
            let Some(Value::Array(blocks)) = message.get_mut("content") else { return true };
            while blocks.pop_if(|block| block["type"] == "thinking").is_some() {}
            !blocks.is_empty()
        });
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<super::stream::Message>::default()
    }
}
