//! Turns a reply into a tool's output or error: text in any encoding, JSON, or a file.

use reqwest::header::{CONTENT_DISPOSITION, CONTENT_TYPE, HeaderMap, HeaderName};
use reqwest::header::{LOCATION, RETRY_AFTER};
use reqwest::{Response, StatusCode};

use super::ResultMode;
use super::body::{BYTES, is_json, is_textual};
use super::headers::Shown;
use super::transport::Transport;
use crate::call::strict::exact_value;
use crate::io::encoding;
use crate::io::net::{self, BodyError, essence};
use crate::{ContentPart, ErrorKind, ToolError, ToolOutput};

/// An error page is seldom worth more of a model's context than this.
const MAX_ERROR_CHARS: usize = 8_000;

/// Providers refuse a whole request over a part that claims one of these types falsely.
const CHECKED_TYPES: &[&str] =
    &["application/pdf", "image/gif", "image/jpeg", "image/jpg", "image/png", "image/webp"];

enum Content {
    Text(String),
    File { media_type: String, bytes: Vec<u8> },
}

pub(super) async fn read(
    response: Response,
    declared_headers: &[String],
    transport: &Transport,
) -> Result<ToolOutput, ToolError> {
    let (status, headers) = (response.status(), response.headers().clone());
    let hide = |text: &str| transport.secrets.hide(text);
    let fail = |kind, message: String| {
        let message = format!("HTTP {}: {message}", status.as_u16());
        ToolError::new(ErrorKind::custom(kind), message).with_metadata("status", status.as_u16())
    };
    let shown = Shown::of(&headers, declared_headers, &transport.secrets);
    let body = net::read_body(response, transport.options.max_response_bytes).await;
    let content = body.map(|bytes| Content::of(bytes, header(&headers, CONTENT_TYPE)));
    if !status.is_success() {
        let text = content.map_or_else(|error| error.to_string(), |content| content.describe());
        let mut reason =
            transport.secrets.quote(&explain(status, &headers, &text), MAX_ERROR_CHARS);
        if !status.is_redirection() {
            shown.append_to(&mut reason);
        }
        return Err(fail("http_error", reason));
    }
    let content = content.map_err(|error| {
        let is_large = matches!(error, BodyError::TooLarge(_));
        let kind = if is_large { "response_too_large" } else { "network_error" };
        fail(kind, format!("the server accepted the request, but {}", hide(&error.to_string())))
    })?;
    let (text, mode) = (hide(&content.describe()), transport.options.result_mode);
    let is_json = mode == ResultMode::Json || is_json(&essence(header(&headers, CONTENT_TYPE)));
    let value = is_json.then(|| exact_value(&text)).flatten();
    let mut text = match mode {
        ResultMode::StatusAndText => format!("{}\n{text}", status.as_u16()),
        // No text at all leaves a model unsure whether the call worked.
        _ if text.trim().is_empty() => format!("HTTP {}", status.as_u16()),
        ResultMode::Json if value.is_some() => compact(&text),
        _ => text,
    };
    shown.append_to(&mut text);
    let mut output = value.into_iter().fold(ToolOutput::text(text), ToolOutput::with_structured);
    if let Some(headers) = shown.to_value() {
        output = output.with_metadata("headers", headers);
    }
    if let Content::File { media_type, bytes } = content {
        let part = ContentPart::from_bytes(media_type, bytes);
        output =
            output.with_part(match attribute(header(&headers, CONTENT_DISPOSITION), "filename") {
                Some(name) => part.with_name(hide(name.rsplit(['/', '\\']).next().unwrap_or(name))),
                None => part,
            });
    }
    Ok(output.with_metadata("status", status.as_u16()))
}

impl Content {
    fn of(bytes: Vec<u8>, content_type: &str) -> Self {
        if let Some(media_type) = encoding::media_type(&bytes) {
            return Self::File { media_type: media_type.into(), bytes };
        }
        let declared = essence(content_type);
        let text = match is_textual(&declared) {
            true => encoding::decode_stated(&bytes, encoding::charset(content_type)).ok(),
            false => str::from_utf8(&bytes).ok().filter(|text| !has_controls(text)).map(Into::into),
        };
        match text {
            Some(text) => Self::Text(text.into_owned()),
            None if declared.is_empty() || CHECKED_TYPES.contains(&declared.as_str()) => {
                Self::File { media_type: BYTES.into(), bytes }
            }
            None => Self::File { media_type: declared, bytes },
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::File { media_type, bytes } => {
                let cause = if is_textual(media_type) { " that are not UTF-8" } else { "" };
                format!("{media_type}, {} bytes{cause}", bytes.len())
            }
        }
    }
}

fn has_controls(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_control() && !c.is_ascii_whitespace() && c != '\x1b')
}

/// Valid JSON without its white space. Writing a `Value` out instead would reorder its keys and
/// round its long numbers.
fn compact(json: &str) -> String {
    let (mut in_string, mut escaped) = (false, false);
    let keep = |&c: &char| {
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        in_string || !c.is_ascii_whitespace()
    };
    json.chars().filter(keep).collect()
}

fn explain(status: StatusCode, headers: &HeaderMap, text: &str) -> String {
    let text = Some(text.trim()).filter(|text| !text.is_empty());
    let text = text.or(status.canonical_reason()).unwrap_or_default();
    match (header(headers, LOCATION), header(headers, RETRY_AFTER)) {
        (target, _) if status.is_redirection() && !target.is_empty() => {
            format!("the redirect to {target} was not followed")
        }
        (_, "") => text.to_owned(),
        (_, wait) => format!("{text} (Retry-After: {wait})"),
    }
}

fn header(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| str::from_utf8(value.as_bytes()).ok()).unwrap_or_default()
}

/// The value of `name` in a header such as `text/html; charset="utf-8"`.
fn attribute<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let mut attributes = header.split(';').filter_map(|attribute| attribute.split_once('='));
    let (_, value) = attributes.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches('"'))
}
