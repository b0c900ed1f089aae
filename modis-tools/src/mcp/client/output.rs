//! A server's result as a tool's output.

use rmcp::model::ServerResult;
use serde_json::Value;

use crate::io::net::Secrets;
use crate::{ContentPart, ErrorKind, ToolError, ToolOutput};

/// Reads the result as plain JSON, so that a block of an unknown kind does not cost the others.
pub(super) fn read(result: ServerResult, secrets: &Secrets) -> Result<ToolOutput, ToolError> {
    let Value::Object(mut result) = serde_json::to_value(result)? else {
        return Err("The MCP server's answer is not a tool's result.".into());
    };
    if result.get("resultType").is_some_and(|kind| kind != "complete") {
        return Err("The MCP server's answer is of a kind that this client does not take.".into());
    }
    let mut structured = result.remove("structuredContent").filter(|value| !value.is_null());
    structured.iter_mut().for_each(|value| secrets.hide_in(value));

    let (mut texts, mut parts) = (Vec::new(), Vec::new());
    for block in result.get("content").and_then(Value::as_array).into_iter().flatten() {
        match part(block) {
            Some(part) => parts.push(part),
            None => texts.push(text(block)),
        }
    }
    let text = match (texts.join("\n"), &structured) {
        (text, Some(structured)) if text.trim().is_empty() => structured.to_string(),
        (text, _) => secrets.hide(&text),
    };
    if result.get("isError") == Some(&Value::Bool(true)) {
        let message = if text.is_empty() { "It gave no reason.".to_owned() } else { text };
        let error = ToolError::new(ErrorKind::Internal, message);
        return Err(structured.into_iter().fold(error, ToolError::with_details));
    }
    let output = structured.into_iter().fold(ToolOutput::text(text), ToolOutput::with_structured);
    Ok(parts.into_iter().fold(output, ToolOutput::with_part))
}

/// An image, a sound or an embedded file.
fn part(block: &Value) -> Option<ContentPart> {
    let (holder, data) = match block["type"].as_str()? {
        "image" | "audio" => (block, "data"),
        "resource" => (&block["resource"], "blob"),
        _ => return None,
    };
    let mime_type = holder["mimeType"].as_str().unwrap_or("application/octet-stream");
    let part = ContentPart::from_base64(mime_type, holder[data].as_str()?);
    let name = holder["uri"].as_str().and_then(|uri| uri.rsplit('/').find(|name| !name.is_empty()));
    Some(name.into_iter().fold(part, ContentPart::with_name))
}

/// A link stays text: as a part, a provider would try to fetch it.
fn text(block: &Value) -> String {
    let field = |holder: &Value, key| holder[key].as_str().unwrap_or_default().to_owned();
    let resource = &block["resource"];
    match block["type"].as_str() {
        Some("text") => field(block, "text"),
        Some("resource") => format!("{}:\n{}", field(resource, "uri"), field(resource, "text")),
        Some("resource_link") => {
            let link = format!("[{}]({})", field(block, "name"), field(block, "uri"));
            format!("{link} {}", field(block, "description")).trim_end().to_owned()
        }
        _ => format!("[content of the unknown type {}]", block["type"]),
    }
}
