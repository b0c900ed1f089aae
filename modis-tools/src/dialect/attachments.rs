//! Sorts a result's files into those that a provider reads and those that it would refuse.

use std::borrow::Cow;

use crate::{ContentPart, ToolResult};

/// A file of a kind that providers read.
pub(super) struct Attachment<'a> {
    pub(super) part: &'a ContentPart,
    /// The media type in the one spelling that providers take.
    pub(super) mime_type: &'static str,
}

impl Attachment<'_> {
    /// Whether this is an image, as opposed to a PDF.
    pub(super) fn is_image(&self) -> bool {
        self.mime_type.starts_with("image/")
    }

    pub(super) fn is_inline(&self) -> bool {
        self.part.base64().is_some()
    }

    /// A `data:` URL for bytes, or else the web address.
    pub(super) fn url(&self) -> String {
        match self.part.base64() {
            Some(data) => format!("data:{};base64,{data}", self.mime_type),
            None => self.part.url().into_owned(),
        }
    }

    /// OpenAI wants a name with every PDF.
    pub(super) fn file_name(&self) -> &str {
        self.part.name().unwrap_or("document.pdf")
    }
}

/// The result's text and the files that `is_read` accepts. The text names every other file, so that
/// the model knows of it.
pub(super) fn split<'a>(
    result: &'a ToolResult,
    is_read: impl Fn(&Attachment<'_>) -> bool,
) -> (Cow<'a, str>, Vec<Attachment<'a>>) {
    let mut text = Cow::Borrowed(result.content());
    let mut attachments = Vec::new();
    for part in result.parts() {
        match attachment(part).filter(&is_read) {
            Some(attachment) => attachments.push(attachment),
            None => {
                let gap = if text.is_empty() { "" } else { "\n" };
                text.to_mut().push_str(&format!("{gap}{}", mention(part)));
            }
        }
    }
    (text, attachments)
}

/// The type that a file's first bytes show, which are read here as they look in base64.
fn real_type(base64: &str) -> Option<&'static str> {
    let starts = [
        ("iVBORw0KGg", "image/png"),
        ("/9j/", "image/jpeg"),
        ("R0lGOD", "image/gif"),
        ("JVBERi0", "application/pdf"),
    ];
    let is_webp = base64.starts_with("UklGR") && base64.get(12..16) == Some("RUJQ");
    let found = starts.into_iter().find(|(start, _)| base64.starts_with(start));
    found.map(|(_, mime_type)| mime_type).or(is_webp.then_some("image/webp"))
}

/// A provider refuses a whole request over one file that is not of its stated type.
pub(super) fn attachment(part: &ContentPart) -> Option<Attachment<'_>> {
    let essence = part.mime_type().split(';').next()?.trim().to_ascii_lowercase();
    let mime_type = match part.base64().and_then(real_type).unwrap_or(&essence) {
        "image/png" => "image/png",
        "image/jpeg" | "image/jpg" => "image/jpeg",
        "image/webp" => "image/webp",
        "image/gif" => "image/gif",
        "application/pdf" => "application/pdf",
        _ => return None,
    };
    let is_reachable = match part.base64() {
        Some(data) => !data.is_empty(),
        None => ["https://", "http://"].iter().any(|scheme| part.url().starts_with(scheme)),
    };
    is_reachable.then_some(Attachment { part, mime_type })
}

fn mention(part: &ContentPart) -> String {
    let name = part.name().map(|name| format!(" {name}")).unwrap_or_default();
    let address = Some(part).filter(|part| part.base64().is_none()).map(ContentPart::url);
    let address = address.filter(|url| !url.starts_with("data:")).map(|url| format!(" at {url}"));
    let (kind, address) = (part.mime_type(), address.unwrap_or_default());
    format!(
        "[The tool also returned the file{name} ({kind}){address}, which cannot be shown here.]"
    )
}
