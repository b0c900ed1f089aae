//! What the model is shown of a page and of a crawl.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::io::text::first_chars;
use crate::web::after_chars;
use crate::web::browser::{Chromium, Crawl, Rendered, Snapshot};
use crate::{ToolError, ToolOutput};

/// A heading, the text from `cursor` on, the controls and any notes.
pub(super) fn page(
    snapshot: &Snapshot,
    cursor: usize,
    max_chars: usize,
    chromium: &Chromium,
) -> Result<ToolOutput, ToolError> {
    let (page, Rendered { status, controls, control_count, .. }) = snapshot;
    page.position(cursor)?;
    let main_chars = page.markdown().chars().count();
    let rest = after_chars(if cursor < main_chars { page.markdown() } else { page.text() }, cursor);
    let shown = first_chars(rest, max_chars);

    let mut text = format!("Title: {}\nURL: {}\n", page.title(), page.url());
    if *status >= 400 {
        writeln!(text, "Status: HTTP {status}")?;
    }
    write!(text, "\n{}", if rest.is_empty() { "[The page has no text.]" } else { shown })?;
    if shown.len() < rest.len() {
        write!(
            text,
            "\n[There is more. Go on with get_content and cursor={}.]",
            cursor + max_chars
        )?;
    } else if cursor < main_chars && !page.rest().is_empty() {
        write!(text, "\n[For the rest of the page, use get_content and cursor={main_chars}.]")?;
    }
    if cursor == 0 && !controls.is_empty() {
        write!(text, "\n\nControls:\n- {}", controls.join("\n- "))?;
        if *control_count > controls.len() {
            write!(
                text,
                "\n[There are {control_count} in all. Give get_content a selector for those of one element.]"
            )?;
        }
    }
    Ok(ToolOutput::text(with_notes(text, chromium))
        .with_metadata("url", page.url())
        .with_metadata("title", page.title())
        .with_metadata("status", *status)
        .with_metadata("snapshotId", page.snapshot_id()))
}

pub(super) fn with_notes(text: String, chromium: &Chromium) -> String {
    chromium.take_notes().iter().fold(text, |text, note| format!("{text}\nNote: {note}"))
}

/// The pages share `max_chars` equally.
pub(super) fn crawl(crawl: &Crawl, notes: Vec<String>, max_chars: usize) -> Value {
    let share = max_chars / crawl.pages.len().max(1);
    let pages = crawl.pages.iter().map(|(page, depth)| {
        let content = first_chars(page.markdown(), share);
        let truncated = content.len() < page.markdown().len();
        json!({ "url": page.url(), "title": page.title(), "depth": depth, "content": content, "truncated": truncated })
    });
    let skipped = crawl
        .skipped
        .iter()
        .map(|(url, error)| json!({ "url": url.as_str(), "reason": error.to_string() }));
    json!({
        "pages": pages.collect::<Value>(),
        "skipped": skipped.collect::<Value>(),
        "unvisited": crawl.queue.len(),
        "notes": notes,
    })
}
