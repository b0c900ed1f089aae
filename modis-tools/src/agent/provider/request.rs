//! The body of a request, written from pieces that are JSON already.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Settings;
use crate::Dialect;
use crate::agent::model::write_json;
use crate::agent::{ToolChoice, Turn};

const ANTHROPIC_MAX_TOKENS: u32 = 8192;

/// What is the same in all of a provider's requests.
pub(super) struct Template {
    dialect: Dialect,
    /// The start of the body: its brace, and fields that each end in a comma.
    start: Vec<u8>,
    /// The fields that the host has set or removed.
    overridden: Vec<String>,
    /// The provider's own tools, which the host has added.
    extra_tools: Vec<Value>,
}

impl Template {
    pub(super) fn new(settings: &Settings, is_openai: bool) -> Result<Self, String> {
        let (dialect, mut fields) = (settings.dialect, settings.fields.clone());
        if let Some(name) =
            [history_field(dialect), "stream"].iter().find(|it| fields.contains_key(**it))
        {
            return Err(format!("the request field `{name}` cannot be set"));
        }
        let extra_tools = match fields.remove("tools") {
            Some(Value::Array(tools)) => tools,
            Some(_) => return Err("the request field `tools` must be a list".to_owned()),
            None => Vec::new(),
        };
        if settings.model.trim().is_empty() {
            return Err("the model's name is empty".to_owned());
        }
        if dialect != Dialect::Gemini {
            fields.entry("model").or_insert(settings.model.as_str().into());
        }
        limit_output(&mut fields, settings, is_openai);
        let mut start = vec![b'{'];
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            write_field(&mut start, name, value);
        }
        let overridden = fields.into_iter().map(|(name, _)| name).collect();
        Ok(Self { dialect, start, overridden, extra_tools })
    }

    pub(super) fn body(&self, turn: Turn<'_>, is_streamed: bool) -> Vec<u8> {
        turn.with_encoded_messages(|messages| {
            let varying = turn.offer.json.len() + turn.system_prompt().map_or(0, str::len);
            let mut body = Vec::with_capacity(self.start.len() + varying + messages.len() + 256);
            body.extend(&self.start);
            if is_streamed {
                self.write_streaming(&mut body);
            }
            self.write_tools(&mut body, turn);
            self.write_conversation(&mut body, turn, messages);
            body.push(b'}');
            body
        })
    }

    fn write(&self, body: &mut Vec<u8>, name: &str, value: &(impl Serialize + ?Sized)) {
        if !self.overridden.iter().any(|overridden| overridden == name) {
            write_field(body, name, value);
        }
    }

    fn write_streaming(&self, body: &mut Vec<u8>) {
        if self.dialect != Dialect::Gemini {
            self.write(body, "stream", &true);
        }
        if matches!(self.dialect, Dialect::OpenAiChat | Dialect::Text) {
            self.write(body, "stream_options", &json!({"include_usage": true}));
        }
    }

    /// Providers refuse an empty list of tools, and a choice without one.
    fn write_tools(&self, body: &mut Vec<u8>, turn: Turn<'_>) {
        let ours = turn.tools().as_array().map_or(&[][..], Vec::as_slice);
        if !self.extra_tools.is_empty() {
            self.write(body, "tools", &[ours, &self.extra_tools].concat());
        } else if !ours.is_empty() {
            body.extend(br#""tools":"#);
            body.extend(turn.offer.json.as_bytes());
            body.push(b',');
        }
        if let Some(choice) =
            tool_choice(self.dialect, turn.tool_choice()).filter(|_| !ours.is_empty())
        {
            let name = if self.dialect == Dialect::Gemini { "toolConfig" } else { "tool_choice" };
            self.write(body, name, &choice);
        }
    }

    fn write_conversation(&self, body: &mut Vec<u8>, turn: Turn<'_>, messages: &[u8]) {
        let with_tools = turn.tools().as_str().filter(|tools| !tools.is_empty()).map(|tools| {
            turn.system_prompt().map_or(tools.to_owned(), |system| format!("{system}\n\n{tools}"))
        });
        let mut system_message = None;
        match (with_tools.as_deref().or(turn.system_prompt()), self.dialect) {
            (None, _) => {}
            (Some(text), Dialect::OpenAiResponses) => self.write(body, "instructions", text),
            (Some(text), Dialect::Anthropic) => self.write(body, "system", text),
            (Some(text), Dialect::Gemini) => {
                self.write(body, "systemInstruction", &json!({"parts": [{"text": text}]}));
            }
            (Some(text), _) => system_message = Some(text),
        }
        write_json(body, history_field(self.dialect));
        body.extend(b":[");
        if let Some(text) = system_message {
            body.extend(br#"{"role":"system","content":"#);
            write_json(body, text);
            body.extend(b"},");
        }
        body.extend(messages);
        body.push(b']');
    }
}

fn write_field(body: &mut Vec<u8>, name: &str, value: &(impl Serialize + ?Sized)) {
    write_json(body, name);
    body.push(b':');
    write_json(body, value);
    body.push(b',');
}

fn history_field(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::OpenAiResponses => "input",
        Dialect::Gemini => "contents",
        _ => "messages",
    }
}

fn limit_output(fields: &mut Map<String, Value>, settings: &Settings, is_openai: bool) {
    let required = (settings.dialect == Dialect::Anthropic).then_some(ANTHROPIC_MAX_TOKENS);
    let Some(tokens) = settings.max_output_tokens.or(required) else { return };
    let (fields, name) = match settings.dialect {
        Dialect::Gemini => match fields.entry("generationConfig").or_insert(json!({})) {
            Value::Object(config) => (config, "maxOutputTokens"),
            _ => return,
        },
        Dialect::OpenAiResponses => (fields, "max_output_tokens"),
        // OpenAI's reasoning models refuse the older name, and other servers ignore the newer.
        Dialect::OpenAiChat | Dialect::Text if is_openai => (fields, "max_completion_tokens"),
        _ => (fields, "max_tokens"),
    };
    fields.entry(name).or_insert(tokens.into());
}

fn tool_choice(dialect: Dialect, choice: &ToolChoice) -> Option<Value> {
    let gemini = |config: Value| json!({"functionCallingConfig": config});
    Some(match (choice, dialect) {
        (ToolChoice::Auto, _) => return None,
        (ToolChoice::None, Dialect::Anthropic) => json!({"type": "none"}),
        (ToolChoice::None, Dialect::Gemini) => gemini(json!({"mode": "NONE"})),
        (ToolChoice::None, _) => json!("none"),
        (ToolChoice::Required, Dialect::Anthropic) => json!({"type": "any"}),
        (ToolChoice::Required, Dialect::Gemini) => gemini(json!({"mode": "ANY"})),
        (ToolChoice::Required, _) => json!("required"),
        (ToolChoice::Tool(name), Dialect::Anthropic) => json!({"type": "tool", "name": name}),
        (ToolChoice::Tool(name), Dialect::Gemini) => {
            gemini(json!({"mode": "ANY", "allowedFunctionNames": [name]}))
        }
        (ToolChoice::Tool(name), Dialect::OpenAiResponses) => {
            json!({"type": "function", "name": name})
        }
        (ToolChoice::Tool(name), _) => json!({"type": "function", "function": {"name": name}}),
    })
}
