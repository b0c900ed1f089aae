//! System prompts that are kept in files.

use std::fs::File;
use std::io;
use std::path::Path;

use super::AgentError;
use crate::io::{encoding, read::up_to};

const FILES: &[&str] =
    &["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "TOOLS.md", "HEARTBEAT.md", "MEMORY.md"];
const MAX_BYTES: usize = 2 << 20;
const CUT_NOTE: &str = "\n\n[The rest of this file, past 2 MiB, is left out.]";

/// A system prompt made by [`compose_soul`], for [`Agent::with_soul`](super::Agent::with_soul).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Soul {
    text: String,
    files: Vec<String>,
}

impl Soul {
    /// The prompt.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The names of the files that were found, in the prompt's order.
    pub fn files(&self) -> &[String] {
        &self.files
    }
}

impl From<Soul> for String {
    fn from(soul: Soul) -> Self {
        soul.text
    }
}

/// Joins those of `AGENTS.md`, `SOUL.md`, `IDENTITY.md`, `USER.md`, `TOOLS.md`, `HEARTBEAT.md` and
/// `MEMORY.md` that a folder has, each under a heading of its name. Past 2 MiB a file is cut, with a note.
///
/// # Errors
/// The folder cannot be read or has none of those files, or one of them is not readable text.
pub fn compose_soul(dir: impl AsRef<Path>) -> Result<Soul, AgentError> {
    let folder = dir.as_ref();
    folder.read_dir().map_err(|error| AgentError::Soul { path: folder.to_owned(), error })?;
    let (mut sections, mut files) = (Vec::new(), Vec::new());
    for name in FILES {
        match read(&folder.join(name)) {
            Err(AgentError::Soul { error, .. }) if error.kind() == io::ErrorKind::NotFound => {}
            text => {
                sections.push(format!("## {name}\n\n{}", text?));
                files.push(name.to_string());
            }
        }
    }
    if files.is_empty() {
        let message = format!("the folder has none of {}", FILES.join(", "));
        let error = io::Error::new(io::ErrorKind::NotFound, message);
        return Err(AgentError::Soul { path: folder.to_owned(), error });
    }
    Ok(Soul { text: sections.join("\n\n"), files })
}

pub(super) fn read(path: &Path) -> Result<String, AgentError> {
    read_text(path).map_err(|error| AgentError::Soul { path: path.to_owned(), error })
}

fn read_text(path: &Path) -> io::Result<String> {
    // Opening a named pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let (bytes, is_cut) = up_to(File::open(path)?, MAX_BYTES)?;
    let text = match encoding::decode(&bytes) {
        // The cut may have split the last character.
        Err(why) if is_cut => {
            (1..4).find_map(|n| encoding::decode(&bytes[..MAX_BYTES - n]).ok()).ok_or(why)
        }
        text => text,
    };
    let text = text.map_err(|what| io::Error::other(format!("it is {what}")))?;
    Ok(text.trim().replace("\r\n", "\n") + if is_cut { CUT_NOTE } else { "" })
}
