//! What can go wrong, worded for the model that has to act on it.

use std::fmt::Display;
use std::io;

use super::PatchError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    /// The root or the policy forbids it.
    #[error("{0}")]
    Denied(String),
    /// The arguments make no sense, whatever the files hold.
    #[error("{0}")]
    Invalid(String),
    #[error("{0} does not exist")]
    NotFound(String),
    /// The file is not of a kind or size that the operation takes.
    #[error("{0}")]
    Unsupported(String),
    /// The file does not hold what the change expects.
    #[error("{0}")]
    Conflict(String),
    #[error("{path}: {source}")]
    Io { path: String, source: io::Error },
    #[error("the call was cancelled")]
    Cancelled,
}

impl FileError {
    pub(super) fn io(path: impl Display, source: io::Error) -> Self {
        let path = path.to_string();
        match source.kind() {
            io::ErrorKind::NotFound => Self::NotFound(path),
            _ => Self::Io { path, source },
        }
    }

    pub(super) fn not_utf8(path: impl Display, problem: impl Display) -> Self {
        Self::Unsupported(format!(
            "{path} is not UTF-8: {problem}. Give read, write or edit its `encoding`, such as \
             windows-1252 or shift_jis; with utf-8, such bytes are shown as \u{FFFD}."
        ))
    }

    pub(super) fn not_text(path: impl Display, what: impl Display) -> Self {
        Self::Unsupported(format!("{path} is not readable as text: it is {what}"))
    }
}

impl From<PatchError> for FileError {
    fn from(error: PatchError) -> Self {
        Self::Invalid(error.to_string())
    }
}
