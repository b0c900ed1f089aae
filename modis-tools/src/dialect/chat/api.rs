//! Requests to Chat Completions, which the text dialect makes too.

use serde_json::{Value, json};

use crate::dialect::ToolChoice;
use crate::dialect::api::stream::{Assembler, Fields};
use crate::dialect::api::vendor::{Cloud, OPENAI};
use crate::dialect::api::{Api, Layout, Operation, Options, suggest};

pub(in crate::dialect) struct ChatApi {
    pub(in crate::dialect) has_calls_in_text: bool,
}

impl Api for ChatApi {
    fn layout(&self) -> &'static Layout {
        &Layout {
            vendor: &OPENAI,
            history: "messages",
            identity: ["id", "model"],
            stop_reason: &["choices", "0", "finish_reason"],
            usage: "usage",
            tokens: [
                &[&["prompt_tokens"]],
                &[&["prompt_tokens_details", "cached_tokens"]],
                &[&["prompt_tokens_details", "cache_write_tokens"]],
                &[&["completion_tokens"]],
            ],
        }
    }

    fn operation(&self, _: &Options<'_>) -> Operation {
        (vec!["chat".into(), "completions".into()], None)
    }

    fn add_fields(&self, fields: &mut Fields, options: &Options<'_>) {
        suggest(fields, "model", Some(options.model));
        // OpenAI's reasoning models refuse the older name, and other models ignore or refuse the newer.
        let is_azure =
            options.cloud == Some(Cloud::Azure) && !options.model.to_lowercase().contains("stral");
        let name = if options.host == OPENAI.host || is_azure {
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        suggest(fields, name, options.max_output_tokens);
        if options.is_streamed {
            suggest(fields, "stream", Some(true));
            suggest(fields, "stream_options", Some(json!({"include_usage": true})));
        }
    }

    fn tool_choice(&self, choice: &ToolChoice) -> Option<(&'static str, Value)> {
        let choice = match choice {
            ToolChoice::Auto => return None,
            ToolChoice::None => json!("none"),
            ToolChoice::Required => json!("required"),
            ToolChoice::Tool(name) => json!({"type": "function", "function": {"name": name}}),
        };
        Some(("tool_choice", choice))
    }

    fn system_field(&self, _: &str, _: &Fields) -> Option<(&'static str, Value)> {
        None
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::new(super::stream::Completion::new(self.has_calls_in_text))
    }
}
