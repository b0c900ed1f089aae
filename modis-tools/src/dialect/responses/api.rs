//! Requests to Responses.

use serde_json::{Value, json};

use super::Responses;
use crate::dialect::ToolChoice;
use crate::dialect::api::stream::{Assembler, Fields};
use crate::dialect::api::vendor::OPENAI;
use crate::dialect::api::{Api, Layout, Options, suggest};

impl Api for Responses {
    fn layout(&self) -> &'static Layout {
        &Layout {
            vendor: &OPENAI,
            history: "input",
            stream_fields: r#"{"stream": true}"#,
            call_ids: ("/output", "/call_id"),
            usage: "usage",
            tokens: [
                &["/input_tokens"],
                &["/input_tokens_details/cached_tokens"],
                &["/output_tokens"],
            ],
        }
    }

    fn operation(&self, _: &str, _: bool) -> (Vec<String>, Option<&'static str>) {
        (vec!["responses".into()], None)
    }

    fn add_fields(&self, fields: &mut Fields, options: &Options<'_>) {
        suggest(fields, "model", Some(options.model));
        suggest(fields, "max_output_tokens", options.max_output_tokens);
    }

    fn tool_choice(&self, choice: &ToolChoice) -> Option<(&'static str, Value)> {
        let choice = match choice {
            ToolChoice::Auto => return None,
            ToolChoice::None => json!("none"),
            ToolChoice::Required => json!("required"),
            ToolChoice::Tool(name) => json!({"type": "function", "name": name}),
        };
        Some(("tool_choice", choice))
    }

    fn system_field(&self, text: &str) -> Option<(&'static str, Value)> {
        Some(("instructions", text.into()))
    }

    fn user_message(&self, text: String) -> Value {
        json!({"role": "user", "content": text})
    }

    /// Every reasoning item must be followed by what it led to.
    fn drop_unfinished(&self, messages: &mut Vec<Value>) {
        while messages.pop_if(|item| item["type"] == "reasoning").is_some() {}
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<super::stream::Response>::default()
    }
}
