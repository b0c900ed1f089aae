//! Handles for the results that were cleared or cut, and the tool that reads them from the record.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;

use super::Record;
use crate::dialect::api::messages::Role;
use crate::{Arguments, ErrorKind, ToolDefinition, ToolError, ToolOutput};

pub(in crate::agent) const NAME: &str = "recall_result";

const PAGE_BYTES: usize = 30_000;

pub(in crate::agent) static DEFINITION: LazyLock<ToolDefinition> = LazyLock::new(|| {
    let schema = json!({
        "type": "object",
        "properties": {
            "handle": {"type": "string"},
            "offset": {"type": "integer", "minimum": 0, "description": "The byte to start at."},
        },
        "required": ["handle"],
    });
    let description = "Read an earlier result again that was cleared or cut to save room.";
    ToolDefinition::new(NAME, description, schema).expect("the schema is valid")
});

#[derive(Deserialize)]
struct Wanted {
    handle: String,
    #[serde(default)]
    offset: usize,
}

/// The handle of a message's text, by the places of both.
pub(super) fn handle((at, nth): (usize, usize)) -> String {
    format!("r{at}_{nth}")
}

/// Leaves the first `bytes` of a result's text, and a note of how to read on.
pub(super) fn shorten(text: &mut String, bytes: usize, place: (usize, usize)) {
    let (handle, length) = (handle(place), text.len());
    *text = match bytes {
        0 => format!("[{length} bytes cleared. {NAME} reads them: handle {handle}]"),
        _ => page(text, 0, bytes, &handle),
    };
}

fn page(text: &str, offset: usize, bytes: usize, handle: &str) -> String {
    let (start, end) =
        (text.floor_char_boundary(offset), text.floor_char_boundary(offset.saturating_add(bytes)));
    match text.len() - end {
        0 => text[start..].to_owned(),
        left => format!(
            "{}\n[{left} more bytes. {NAME} reads on: handle {handle}, offset {end}]",
            &text[start..end]
        ),
    }
}

/// Answers a call of the tool.
pub(in crate::agent) fn read(record: Record<'_>, arguments: &str) -> Result<ToolOutput, ToolError> {
    let Wanted { handle, offset } = Arguments::new(arguments, &DEFINITION).parse()?;
    let find = || {
        let (at, nth) = handle.trim().strip_prefix('r')?.split_once('_')?;
        let at =
            at.parse().ok().filter(|at| *at < record.len() && record.role(*at) == Role::Results)?;
        let mut message = record.messages[at].clone();
        record.api.result_texts(&mut message).into_iter().nth(nth.parse().ok()?).map(std::mem::take)
    };
    let invalid = |message: String| ToolError::new(ErrorKind::InvalidArguments, message);
    let text =
        find().ok_or_else(|| invalid("No result has that handle. One looks like r4_0.".into()))?;
    if offset > text.len() {
        return Err(invalid(format!("That result has only {} bytes.", text.len())));
    }
    Ok(ToolOutput::text(page(&text, offset, PAGE_BYTES, handle.trim())))
}
