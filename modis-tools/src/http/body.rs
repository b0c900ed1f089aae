//! Writes arguments as a request's body: JSON, a form, a multipart form, or raw bytes.

use std::collections::HashMap;

use base64::Engine;
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use reqwest::multipart::{Form, Part};
use serde_json::{Map, Value, json};

use super::error::refuse;
use super::parameter::{Style, join, text};
use crate::ToolError;
use crate::io::encoding;
use crate::io::net::quotable;

pub(super) const JSON: &str = "application/json";
pub(super) const FORM: &str = "application/x-www-form-urlencoded";
pub(super) const BYTES: &str = "application/octet-stream";

pub(super) struct Body {
    pub(super) format: Format,
    pub(super) media_type: String,
    /// The argument that is the whole body. Without one, the body is the object of all arguments
    /// that go nowhere else.
    pub(super) argument: Option<String>,
    /// Whether that object is sent even when it is empty.
    pub(super) required: bool,
}

pub(super) enum Format {
    Json,
    /// With the styles of the fields that state one.
    Form(HashMap<String, Style>),
    /// With the names of the fields that take files.
    Multipart(Vec<String>),
    Text,
    /// One value of [`file_schema`].
    File,
}

impl Body {
    pub(super) fn attach(
        &self,
        request: RequestBuilder,
        mut arguments: Map<String, Value>,
    ) -> Result<RequestBuilder, ToolError> {
        let value = match &self.argument {
            Some(name) => arguments.remove(name).filter(|value| !value.is_null()),
            None => (self.required || !arguments.is_empty()).then(|| arguments.into()),
        };
        let Some(value) = value else { return Ok(request) };
        let name = self.argument.as_deref().unwrap_or_default();
        let fields = || value.as_object().ok_or_else(|| refuse(name, "must be an object"));
        let bytes = match &self.format {
            Format::Json => value.to_string().into_bytes(),
            Format::Form(styles) => form(fields()?, styles).into_bytes(),
            Format::Multipart(files) => return Ok(request.multipart(multipart(fields()?, files)?)),
            Format::Text => text(&value).into_bytes(),
            Format::File => file_content(name, &value)?,
        };
        Ok(request.header(CONTENT_TYPE, &self.media_type).body(bytes))
    }
}

fn form(fields: &Map<String, Value>, styles: &HashMap<String, Style>) -> String {
    let pairs = fields
        .iter()
        .flat_map(|(name, value)| styles.get(name).copied().unwrap_or_default().pairs(name, value));
    join(&pairs.collect::<Vec<_>>(), "&")
}

fn multipart(fields: &Map<String, Value>, files: &[String]) -> Result<Form, ToolError> {
    // Servers read names as browsers write them, not in the percent-encoded `name*=` form.
    let mut form = Form::new().percent_encode_noop();
    for (name, value) in fields {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for item in items.iter().filter(|item| !item.is_null()) {
            let part = match item {
                _ if files.contains(name) => file_part(name, item)?,
                Value::Object(_) | Value::Array(_) => Part::text(text(item)).mime_str(JSON)?,
                _ => Part::text(text(item)),
            };
            form = form.part(quotable(name), part);
        }
    }
    Ok(form)
}

/// How a model gives a file. It is never read from disk.
pub(super) fn file_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "filename": {"type": "string"},
            "text": {"type": "string", "description": "The content, if it is text."},
            "base64": {"type": "string", "description": "The content, if it is binary."},
        },
    })
}

fn file_part(name: &str, file: &Value) -> Result<Part, ToolError> {
    let content = file_content(name, file)?;
    let fallback = if file["text"].is_string() { "text/plain" } else { BYTES };
    let filename = quotable(file["filename"].as_str().unwrap_or(name)).replace('/', "_");
    // Servers often check the type, which the bytes may not give away.
    let named = mime_guess::from_path(&filename).first_raw();
    let media_type = encoding::media_type(&content).or(named).unwrap_or(fallback);
    Ok(Part::bytes(content).file_name(filename).mime_str(media_type)?)
}

fn file_content(name: &str, file: &Value) -> Result<Vec<u8>, ToolError> {
    match (file["text"].as_str(), file["base64"].as_str()) {
        (Some(text), None | Some("")) => Ok(text.into()),
        (None | Some(""), Some(data)) => base64::engine::general_purpose::STANDARD
            .decode(data.split_whitespace().collect::<String>())
            .map_err(|_| refuse(name, "has invalid `base64`")),
        _ => Err(refuse(name, "takes either `text` or `base64`")),
    }
}

/// Whether a media type's essence is that of some kind of text.
pub(super) fn is_textual(essence: &str) -> bool {
    const ENDINGS: &[&str] = &["json", "jsonl", "xml", "yaml", "javascript", "graphql", "sql"];
    essence.starts_with("text/") || essence == FORM || ENDINGS.iter().any(|e| essence.ends_with(e))
}
