//! Requests to Responses.

use serde_json::{Value, json};

use super::Responses;
use crate::dialect::ToolChoice;
use crate::dialect::api::deferred::Deferred;
use crate::dialect::api::stream::{Assembler, Fields};
use crate::dialect::api::vendor::OPENAI;
use crate::dialect::api::{Api, Layout, Operation, Options, suggest};

impl Api for Responses {
    fn layout(&self) -> &'static Layout {
        &Layout {
            vendor: &OPENAI,
            history: "input",
            identity: ["id", "model"],
            stop_reason: &["status"],
            usage: "usage",
            tokens: [
                &[&["input_tokens"]],
                &[&["input_tokens_details", "cached_tokens"]],
                &[&["input_tokens_details", "cache_write_tokens"]],
                &[&["output_tokens"]],
            ],
        }
    }

    fn operation(&self, _: &Options<'_>) -> Operation {
        (vec!["responses".into()], None)
    }

    fn add_fields(&self, fields: &mut Fields, options: &Options<'_>) {
        suggest(fields, "model", Some(options.model));
        suggest(fields, "max_output_tokens", options.max_output_tokens);
        suggest(fields, "stream", options.is_streamed.then_some(true));
        // Every request has the whole history, so the provider need not keep it.
        let is_stateful = ["background", "conversation", "previous_response_id"]
            .iter()
            .any(|it| fields.contains_key(*it));
        suggest(fields, "store", (!is_stateful).then_some(false));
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

    fn system_field(&self, text: &str, _: &Fields) -> Option<(&'static str, Value)> {
        Some(("instructions", text.into()))
    }

    fn deferred(&self) -> Option<&dyn Deferred> {
        Some(self)
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<super::stream::Response>::default()
    }
}
