//! Requests to Gemini.

use serde_json::{Value, json};

use super::Gemini;
use crate::dialect::ToolChoice;
use crate::dialect::api::stream::{Assembler, Fields, fields, items};
use crate::dialect::api::vendor::{Cloud, GOOGLE};
use crate::dialect::api::{Api, Layout, Operation, Options, suggest};

impl Api for Gemini {
    fn layout(&self) -> &'static Layout {
        &Layout {
            vendor: &GOOGLE,
            history: "contents",
            identity: ["responseId", "modelVersion"],
            stop_reason: &["candidates", "0", "finishReason"],
            usage: "usageMetadata",
            tokens: [
                &[&["promptTokenCount"], &["toolUsePromptTokenCount"]],
                &[&["cachedContentTokenCount"]],
                &[],
                &[&["candidatesTokenCount"], &["thoughtsTokenCount"]],
            ],
        }
    }

    fn operation(&self, options: &Options<'_>) -> Operation {
        let method = if options.is_streamed { "streamGenerateContent" } else { "generateContent" };
        let generate = format!("{}:{method}", options.model.trim_start_matches("models/"));
        let mut path = vec!["models".into(), generate];
        if options.cloud == Some(Cloud::Vertex) {
            path.splice(..0, ["publishers".into(), "google".into()]);
        }
        (path, options.is_streamed.then_some(("alt", "sse")))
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

    fn system_field(&self, text: &str, _: &Fields) -> Option<(&'static str, Value)> {
        Some(("systemInstruction", json!({"parts": [{"text": text}]})))
    }

    fn continuation(&self, response: &Value) -> Option<(&'static str, Value)> {
        let candidate = &response["candidates"][0];
        let token = candidate.get("continuationToken").filter(|token| token.is_string())?;
        (candidate["finishReason"] == "CONTINUATION").then(|| ("continuationToken", token.clone()))
    }

    fn join(&self, mut start: Value, rest: &mut Value) {
        let take_parts = |it: &mut Value| {
            items(
                it.pointer_mut("/candidates/0/content/parts").map(Value::take).unwrap_or_default(),
            )
        };
        let parts = [take_parts(&mut start), take_parts(rest)].concat();
        let Some(Value::Object(candidate)) = rest.pointer_mut("/candidates/0") else { return };
        candidate.insert("content".into(), json!({"role": "model", "parts": parts}));
        let mut usage = fields(rest["usageMetadata"].take());
        for key in ["candidatesTokenCount", "thoughtsTokenCount"] {
            let counts = [start["usageMetadata"].get(key), usage.get(key)].into_iter().flatten();
            let total = counts.filter_map(Value::as_u64).fold(0, u64::saturating_add);
            usage.insert(key.into(), total.into());
        }
        rest["usageMetadata"] = usage.into();
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<super::stream::Candidate>::default()
    }
}
