//! Requests to Chat Completions, which the text dialect makes too.

use serde_json::{Value, json};

use crate::dialect::ToolChoice;
use crate::dialect::api::stream::{Assembler, Fields};
use crate::dialect::api::vendor::OPENAI;
use crate::dialect::api::{Api, Layout, Options, suggest};

pub(in crate::dialect) struct ChatApi {
    pub(in crate::dialect) has_calls_in_text: bool,
}

impl Api for ChatApi {
    fn layout(&self) -> &'static Layout {
        &Layout {
            vendor: &OPENAI,
            history: "messages",
            stream_fields: r#"{"stream": true, "stream_options": {"include_usage": true}}"#,
            call_ids: ("/choices/0/message/tool_calls", "/id"),
            usage: "usage",
            tokens: [
                &["/prompt_tokens"],
                &["/prompt_tokens_details/cached_tokens"],
                &["/completion_tokens"],
            ],
        }
    }

    fn operation(&self, _: &str, _: bool) -> (Vec<String>, Option<&'static str>) {
        (vec!["chat".into(), "completions".into()], None)
    }

    fn add_fields(&self, fields: &mut Fields, options: &Options<'_>) {
        suggest(fields, "model", Some(options.model));
        // OpenAI's reasoning models refuse the older name, and other servers ignore the newer.
        let name = if options.host == OPENAI.host { "max_completion_tokens" } else { "max_tokens" };
        suggest(fields, name, options.max_output_tokens);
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

    fn system_field(&self, _: &str) -> Option<(&'static str, Value)> {
        None
    }

    fn user_message(&self, text: String) -> Value {
        json!({"role": "user", "content": text})
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::new(super::stream::Completion::new(self.has_calls_in_text))
    }
}
