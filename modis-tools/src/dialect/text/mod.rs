//! Tools for a model with no tool API: a list in the prompt, calls in the text, results in tags.
//!
//! [`blocks`] finds the calls in the text and [`members`] takes each one apart. Arguments are handed
//! on as the model wrote them, so the registry repairs or refuses them like any others.

mod blocks;
mod members;

use serde_json::{Value, json};

use super::chat;
use super::reply::ReplyBuilder;
use super::schema::Target;
use super::wire::{Format, Wire, named};
use super::{Dialect, DialectError, Reply, attachments};
use crate::{ToolDefinition, ToolResult};
use blocks::Found;

const CALL_FORMAT: &str = r#"{"name": "tool_name", "arguments": {"parameter": "value"}}"#;

fn prompt(entries: &[Value]) -> String {
    if entries.is_empty() {
        return String::new();
    }
    let tools: Vec<String> = entries.iter().map(Value::to_string).collect();
    format!(
        "You can call these tools:\n<tools>\n{}\n</tools>\n\n\
         To call one, write a block like this and end your turn:\n\
         <tool_call>\n{CALL_FORMAT}\n</tool_call>\n\
         Its result comes back in a <tool_result> or <tool_error> block.",
        tools.join("\n")
    )
}

pub(super) static FORMAT: Format = Format {
    spelling: "text",
    max_tools: None,
    targets: (Target::General, Target::General),
    said: None,
    wire: &Text,
    #[cfg(feature = "agent")]
    api: Some(&chat::api::ChatApi { has_calls_in_text: true }),
};

struct Text;

impl Wire for Text {
    fn definition(&self, tool: &ToolDefinition, parameters: Value) -> Value {
        named(tool, "parameters", parameters)
    }

    fn tools(&self, definitions: Vec<Value>) -> Value {
        prompt(&definitions).into()
    }

    fn read_reply(&self, mut builder: ReplyBuilder<'_>, _: Value) -> Result<Reply, DialectError> {
        let response = builder.response;
        let text = match (response, &response["choices"][0]["message"]) {
            (Value::String(text), _) => text.clone(),
            (_, Value::Object(message)) => chat::text_in(message),
            _ => return Err(Dialect::Text.expected("a string or `choices[0].message`")),
        };
        let (stop_reason, is_cut_off) = chat::ending(response);
        let scan = blocks::scan(&text);
        for found in &scan.found {
            add_call(&mut builder, found);
        }
        let mut reply = builder.finish(stop_reason, is_cut_off || scan.is_cut_off);
        reply.text = scan.prose.trim().to_owned();
        reply.messages = vec![json!({"role": "assistant", "content": text})];
        Ok(reply)
    }

    /// One Chat Completions user message.
    fn result_messages(&self, results: &[ToolResult]) -> Vec<Value> {
        let (mut blocks, mut files) = (Vec::new(), Vec::new());
        for result in results {
            let (text, attached) = attachments::split(result, chat::is_read);
            let tag = if result.is_ok() { "tool_result" } else { "tool_error" };
            let name = result.call().name().replace(['"', '<', '>'], "_");
            // A fetched page must not be able to end its own block and speak as the user.
            let text = text.replace("</tool_", r"<\/tool_");
            blocks.push(format!("<{tag} name=\"{name}\">\n{text}\n</{tag}>"));
            files.extend(chat::labelled_parts(result, &attached));
        }
        let text = blocks.join("\n");
        if files.is_empty() {
            return vec![json!({"role": "user", "content": text})];
        }
        files.insert(0, json!({"type": "text", "text": text}));
        vec![json!({"role": "user", "content": files})]
    }
}

fn add_call(builder: &mut ReplyBuilder<'_>, found: &Found<'_>) {
    let (mut names, mut arguments, mut is_readable) = (Vec::new(), Vec::new(), found.is_whole);
    for (key, value) in members::members(found.text) {
        match members::unquoted(key) {
            "name" => names.push(members::unquoted(value)),
            "arguments" | "parameters" if !value.is_empty() => arguments.push(value),
            "id" | "type" => {}
            // It may be an argument in the wrong place, which running the call would lose.
            _ => is_readable = false,
        }
    }
    if let (true, [name], [] | [_]) = (is_readable, names.as_slice(), arguments.as_slice()) {
        builder.add(&Value::Null, &(*name).into(), &arguments.pop().into());
    } else {
        let reason = format!("The call cannot be read. Write it as {CALL_FORMAT}.");
        builder.add_refused(names.first().copied(), found.text, &reason);
    }
}
