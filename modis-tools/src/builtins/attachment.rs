//! The result for a file that a model takes as a content part: an image, a PDF or audio.

use crate::{ContentPart, ToolOutput};

pub(super) fn attachment(path: &str, media_type: &str, bytes: &[u8]) -> ToolOutput {
    let name = path.rsplit(std::path::is_separator).next().unwrap_or(path);
    ToolOutput::text(format!("{path} ({media_type}, {} bytes)", bytes.len()))
        .with_part(ContentPart::from_bytes(media_type, bytes).with_name(name))
}
