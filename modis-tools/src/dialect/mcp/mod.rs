//! The Model Context Protocol, from a server's side, in the forms that every revision reads.

use serde_json::{Map, Value, json};

use super::reply::ReplyBuilder;
use super::schema::Target;
use super::wire::{Format, Wire, named};
use super::{Dialect, DialectError, Reply};
use crate::{ContentPart, PartKind, ToolDefinition, ToolResult};

pub(super) static FORMAT: Format = Format {
    spelling: "mcp",
    max_tools: None,
    targets: (Target::General, Target::General),
    said: None,
    wire: &Mcp,
    #[cfg(feature = "agent")]
    api: None,
};

struct Mcp;

impl Wire for Mcp {
    fn definition(&self, tool: &ToolDefinition, parameters: Value) -> Value {
        let mut entry = named(tool, "inputSchema", parameters);
        // Before 2026-07-28, structured content could only be an object.
        if let Some(schema) = tool.output_schema().filter(|schema| schema["type"] == "object") {
            entry["outputSchema"] = schema.clone();
        }
        // A hint that a tool does not claim is left to the protocol's default, which is the cautious one.
        let hints = [
            ("readOnlyHint", tool.is_read_only()),
            ("destructiveHint", tool.is_destructive()),
            ("idempotentHint", tool.is_idempotent()),
        ];
        let claimed = hints.into_iter().filter(|(_, is_claimed)| *is_claimed);
        let annotations: Map<_, _> =
            claimed.map(|(hint, _)| (hint.to_owned(), true.into())).collect();
        if !annotations.is_empty() {
            entry["annotations"] = annotations.into();
        }
        entry
    }

    fn read_reply(&self, mut builder: ReplyBuilder<'_>, _: Value) -> Result<Reply, DialectError> {
        let request = builder.response;
        let params = match request.get("method") {
            None => request,
            Some(method) if method == "tools/call" => &request["params"],
            Some(_) => &Value::Null,
        };
        if !params["name"].is_string() {
            return Err(Dialect::Mcp.expected("a `tools/call` request with a tool's `name`"));
        }
        builder.add(&request["id"], &params["name"], &params["arguments"]);
        Ok(builder.finish(None, false))
    }

    fn result_messages(&self, results: &[ToolResult]) -> Vec<Value> {
        results.iter().map(call_result).collect()
    }
}

fn call_result(result: &ToolResult) -> Value {
    let has_text = !result.content().is_empty() || result.parts().is_empty();
    let text = has_text.then(|| json!({"type": "text", "text": result.content()}));
    let files = result.parts().iter().enumerate().map(|(index, part)| content_block(index, part));
    let mut message = json!({"resultType": "complete", "isError": !result.is_ok()});
    message["content"] = text.into_iter().chain(files).collect();
    // Clients check structured content against the output schema, which describes success only.
    if result.is_ok()
        && let Some(structured) = result.structured_content().filter(Value::is_object)
    {
        message["structuredContent"] = structured;
    }
    message
}

fn content_block(index: usize, part: &ContentPart) -> Value {
    let mime_type = part.mime_type();
    let name = part.name().map_or_else(|| format!("file-{}", index + 1), String::from);
    let Some(data) = part.base64() else {
        return json!({"type": "resource_link", "uri": part.url(), "name": name, "mimeType": mime_type});
    };
    match part.kind() {
        PartKind::Image => json!({"type": "image", "data": data, "mimeType": mime_type}),
        PartKind::Audio => json!({"type": "audio", "data": data, "mimeType": mime_type}),
        _ => {
            let uri = format!("attachment:///{}", percent_encoded(&name));
            json!({"type": "resource", "resource": {"uri": uri, "mimeType": mime_type, "blob": data}})
        }
    }
}

fn percent_encoded(name: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    name.bytes().map(encode).collect()
}
