//! Writes arguments as a request's body: JSON, a form, a multipart form, or raw bytes.

use std::collections::HashMap;

use base64::Engine;
use percent_encoding::percent_decode_str;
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
pub(super) const MULTIPART: &str = "multipart/form-data";
pub(super) const BYTES: &str = "application/octet-stream";

pub(super) struct Body {
    pub(super) format: Format,
    pub(super) media_type: String,
    /// The argument that is the whole body. Without one, the body is the object of all arguments
    /// that go nowhere else.
    pub(super) argument: Option<String>,
    /// Whether that object is sent even when it is empty.
    pub(super) required: bool,
    /// What is sent in place of this body, if the call has its argument.
    pub(super) upload: Option<Box<Body>>,
}

pub(super) enum Format {
    Json,
    Form(Encoding),
    Multipart(Encoding),
    Text,
    /// One value of [`file_schema`].
    File,
}

/// How the fields of a form are written.
#[derive(Default)]
pub(super) struct Encoding {
    /// For a field that has neither a style nor a media type.
    pub(super) usual: Style,
    pub(super) styles: HashMap<String, Style>,
    pub(super) media_types: HashMap<String, String>,
    /// The fields that take files.
    pub(super) files: Vec<String>,
}

impl Encoding {
    fn style(&self, name: &str) -> Style {
        let unstyled = if self.media_types.contains_key(name) { Style::Plain } else { self.usual };
        self.styles.get(name).copied().unwrap_or(unstyled)
    }
}

impl Body {
    /// This body or its upload, whichever the `arguments` that are no parameters give.
    pub(super) fn chosen(&self, arguments: &mut Map<String, Value>) -> Result<&Self, ToolError> {
        let Some(upload) = &self.upload else { return Ok(self) };
        let name = upload.argument.as_deref().unwrap_or_default();
        if arguments.get(name).is_none_or(Value::is_null) {
            arguments.remove(name);
            return Ok(self);
        }
        match arguments.iter().find(|(other, value)| *other != name && !value.is_null()) {
            Some((other, _)) => {
                Err(refuse(other, &format!("cannot go with `{name}`, which is the whole body")))
            }
            None => Ok(upload),
        }
    }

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
            Format::Form(encoding) => form(fields()?, encoding).into_bytes(),
            Format::Multipart(encoding) => {
                return Ok(request.multipart(multipart(fields()?, encoding)?));
            }
            Format::Text => text(&value).into_bytes(),
            Format::File => file_content(name, &value)?,
        };
        Ok(request.header(CONTENT_TYPE, &self.media_type).body(bytes))
    }
}

fn form(fields: &Map<String, Value>, encoding: &Encoding) -> String {
    let pairs = fields.iter().flat_map(|(name, value)| encoding.style(name).pairs(name, value));
    join(&pairs.collect::<Vec<_>>(), "&")
}

fn multipart(fields: &Map<String, Value>, encoding: &Encoding) -> Result<Form, ToolError> {
    // Servers read names as browsers write them, not in the percent-encoded `name*=` form.
    let mut form = Form::new().percent_encode_noop();
    // A server that streams an upload must know what it is for before it starts.
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_by_key(|(name, _)| encoding.files.contains(name));
    for (name, value) in fields {
        let (style, stated) = (encoding.style(name), encoding.media_types.get(name));
        let is_whole = stated.is_some_and(|media_type| media_type.ends_with("json"));
        let items = value.as_array().filter(|_| !is_whole || encoding.files.contains(name));
        let items = items.map_or(std::slice::from_ref(value), Vec::as_slice);
        let is_file = |item: &Value| encoding.files.contains(name) && is_a_file(item);
        if style != Style::Plain && !items.iter().any(is_file) {
            let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
            for (name, value) in style.pairs(name, value) {
                form = form.text(quotable(&decoded(&name)), decoded(&value));
            }
            continue;
        }
        let brackets = if style == Style::Brackets && value.is_array() { "[]" } else { "" };
        for item in items.iter().filter(|item| !item.is_null()) {
            let part = match (item, stated) {
                _ if is_file(item) => file_part(name, item, stated.map(String::as_str))?,
                (_, Some(stated)) => Part::text(text(item)).mime_str(stated)?,
                (Value::Object(_) | Value::Array(_), _) => Part::text(text(item)).mime_str(JSON)?,
                _ => Part::text(text(item)),
            };
            form = form.part(quotable(name) + brackets, part);
        }
    }
    Ok(form)
}

/// False for whatever else a field takes in place of a file, such as a URL or an earlier upload.
fn is_a_file(value: &Value) -> bool {
    let is_known = |key: &String| matches!(key.as_str(), "base64" | "filename" | "text");
    value.as_object().is_some_and(|fields| fields.keys().all(is_known))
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

fn file_part(name: &str, file: &Value, stated: Option<&str>) -> Result<Part, ToolError> {
    let content = file_content(name, file)?;
    let fallback = if file["text"].is_string() { "text/plain" } else { BYTES };
    let filename = quotable(file["filename"].as_str().unwrap_or(name)).replace('/', "_");
    // Servers often check the type, which the bytes may not give away.
    let named = mime_guess::from_path(&filename).first_raw();
    let media_type = encoding::media_type(&content)
        .or(stated.filter(|own| *own != BYTES))
        .or(named)
        .unwrap_or(fallback);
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

pub(super) fn is_json(essence: &str) -> bool {
    essence.ends_with("/json") || essence.ends_with("+json")
}

/// Whether a media type's essence is that of some kind of text.
pub(super) fn is_textual(essence: &str) -> bool {
    const ENDINGS: &[&str] = &["json", "jsonl", "xml", "yaml", "javascript", "graphql", "sql"];
    essence.starts_with("text/") || essence == FORM || ENDINGS.iter().any(|e| essence.ends_with(e))
}
