//! Tools whose state belongs to the conversation, and is stored with it.

use std::sync::Mutex;

use anyhow::Result;
use modis_tools::{ToolContext, tool, tool_group};

pub(crate) struct Notebook;

#[tool_group(prefix = "notes")]
impl Notebook {
    /// Add a note to the user's notebook.
    #[tool]
    fn add(context: &ToolContext, #[arg(min_len = 1)] text: String) -> Result<String> {
        with_notes(context, |notes| {
            notes.push(text);
            format!("Saved as note {}.", notes.len())
        })
    }

    /// List the notes, oldest first.
    #[tool(read_only)]
    fn list(context: &ToolContext) -> Result<Vec<String>> {
        with_notes(context, |notes| notes.clone())
    }

    /// Delete every note.
    #[tool(destructive, requires_approval)]
    fn clear(context: &ToolContext) -> Result<String> {
        with_notes(context, |notes| format!("Notes deleted: {}.", notes.drain(..).count()))
    }
}

fn with_notes<T>(context: &ToolContext, work: impl FnOnce(&mut Vec<String>) -> T) -> Result<T> {
    let notes = context.stored_state::<Mutex<Vec<String>>>("notes")?;
    Ok(work(&mut notes.lock().expect("no work on the notes panics")))
}
