//! Tools that share state.

use std::sync::{Mutex, MutexGuard, PoisonError};

use modis_tools::{tool, tool_group};
use serde::{Deserialize, Serialize};

/// The user's notes. Tools take `&self`, so what they change is behind a lock.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Notebook(Mutex<Vec<String>>);

#[tool_group(prefix = "notes")]
impl Notebook {
    /// Add a note to the user's notebook.
    #[tool]
    fn add(&self, #[arg(min_len = 1)] text: String) -> String {
        let mut notes = self.notes();
        notes.push(text);
        format!("Saved as note {}.", notes.len())
    }

    /// List the notes, oldest first.
    #[tool(read_only)]
    fn list(&self) -> Vec<String> {
        self.notes().clone()
    }

    /// Delete every note.
    #[tool(destructive, requires_approval)]
    fn clear(&self) -> String {
        format!("Notes deleted: {}.", self.notes().drain(..).count())
    }

    fn notes(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
