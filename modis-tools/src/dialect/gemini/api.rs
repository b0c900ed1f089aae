//! Requests to Gemini.

use serde_json::{Value, json};

use super::Gemini;
use crate::dialect::ToolChoice;
use crate::dialect::api::stream::{Assembler, Fields};
use crate::dialect::api::vendor::GOOGLE;
use crate::dialect::api::{Api, Layout, Options, suggest};

impl Api for Gemini {
    fn layout(&self) -> &'static Layout {
        &Layout {
            vendor: &GOOGLE,
            history: "contents",
            stream_fields: r#"{}"#,
            call_ids: ("/candidates/0/content/parts", "/functionCall/id"),
            usage: "usageMetadata",
            tokens: [
                &["/promptTokenCount", "/toolUsePromptTokenCount"],
                &["/cachedContentTokenCount"],
                &["/candidatesTokenCount", "/thoughtsTokenCount"],
            ],
        }
    }

    fn operation(&self, model: &str, is_streamed: bool) -> (Vec<String>, Option<&'static str>) {
        let method = if is_streamed { "streamGenerateContent" } else { "generateContent" };
        let generate = format!("{}:{method}", model.trim_start_matches("models/"));
        (vec!["models".into(), generate], is_streamed.then_some("alt=sse"))
    }

    fn add_fields(&self, fields: &mut Fields, options: &Options<'_>) {
        if options.max_output_tokens.is_some()
            && let Value::Object(config) = fields.entry("generationConfig").or_insert(json!({}))
        {
            suggest(config, "maxOutputTokens", options.max_output_tokens);
        }
    }

    fn tool_choice(&self, choice: &ToolChoice) -> Option<(&'static str, Value)> {
        let choice = match choice {
            ToolChoice::Auto => return None,
            ToolChoice::None => json!({"mode": "NONE"}),
            ToolChoice::Required => json!({"mode": "ANY"}),
            ToolChoice::Tool(name) => json!({"mode": "ANY", "allowedFunctionNames": [name]}),
        };
        Some(("toolConfig", json!({"functionCallingConfig": choice})))
    }

    fn system_field(&self, text: &str) -> Option<(&'static str, Value)> {
        Some(("systemInstruction", json!({"parts": [{"text": text}]})))
    }

    fn user_message(&self, text: String) -> Value {
        json!({"role": "user", "parts": [{"text": text}]})
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<super::stream::Candidate>::default()
    }
}
