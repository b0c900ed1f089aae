//! A server's result as a tool's output. Whatever it holds reaches the model.

use serde_json::{Map, Value};

use crate::io::net::Secrets;
use crate::mcp::structured::is_in_texts;
use crate::{ContentPart, ErrorKind, ToolError, ToolOutput};

/// What any result may carry, and says nothing to a model.
const ENVELOPE: [&str; 4] = ["_meta", "resultType", "ttlMs", "cacheScope"];
/// A block of an unknown kind may hold a whole video.
const MAX_UNKNOWN_CHARS: usize = 2_000;

pub(super) fn read(result: Value, secrets: &Secrets) -> Result<ToolOutput, ToolError> {
    let mut result = match result {
        Value::Object(result) => result,
        bare => Map::from_iter([("content".to_owned(), bare)]),
    };
    result.retain(|key, field| !field.is_null() && !ENVELOPE.contains(&key.as_str()));
    let is_error = result.remove("isError").is_some_and(|flag| flag == true || flag == "true");
    let mut structured = result.remove("structuredContent");
    structured.iter_mut().for_each(|value| secrets.hide_in(value));
    let (mut texts, parts) = blocks(result.remove("content").unwrap_or_default(), secrets);

    // What is left belongs to no revision: the server has put its answer where a result goes.
    let rest = Some(Value::from(result)).filter(|rest| rest != &Value::from(Map::new()));
    for value in structured.iter().chain(&rest) {
        if texts.iter().all(|text| text.trim().is_empty()) {
            texts = vec![secrets.hide(&value.to_string())];
        } else if !is_in_texts(value, &texts) {
            texts.push(secrets.hide(&value.to_string()));
        }
    }
    let text = texts.join("\n");
    if is_error {
        let message = if text.is_empty() { "It gave no reason.".to_owned() } else { text };
        let error = ToolError::new(ErrorKind::Internal, message);
        return Err(structured.into_iter().fold(error, ToolError::with_details));
    }
    let output = structured.into_iter().fold(ToolOutput::text(text), ToolOutput::with_structured);
    Ok(parts.into_iter().fold(output, ToolOutput::with_part))
}

/// The texts and the parts in a list of blocks, or in one.
pub(super) fn blocks(content: Value, secrets: &Secrets) -> (Vec<String>, Vec<ContentPart>) {
    let blocks = match content {
        Value::Array(blocks) => blocks,
        Value::Null => Vec::new(),
        block => vec![block],
    };
    let (mut texts, mut parts) = (Vec::new(), Vec::new());
    for block in &blocks {
        match part(block) {
            Some(part) => parts.push(part),
            None => texts.push(secrets.hide(&text(block, secrets))),
        }
    }
    (texts, parts)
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
fn text(block: &Value, secrets: &Secrets) -> String {
    let shown = |value: &Value| match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    let resource = &block["resource"];
    match block["type"].as_str() {
        Some("resource") => format!("{}:\n{}", shown(&resource["uri"]), shown(&resource["text"])),
        Some("resource_link") => {
            let link = format!("[{}]({})", shown(&block["name"]), shown(&block["uri"]));
            format!("{link} {}", shown(&block["description"])).trim_end().to_owned()
        }
        Some("text") | None if block.get("text").is_some() => shown(&block["text"]),
        None => shown(block),
        Some(_) => {
            let block = secrets.quote(&block.to_string(), MAX_UNKNOWN_CHARS);
            format!("[content of an unknown kind: {block}]")
        }
    }
}
