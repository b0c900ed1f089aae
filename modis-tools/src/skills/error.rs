//! What can go wrong in loading a folder or reading from a skill.

use std::fmt::Display;

use crate::ErrorKind;

/// A failure to open a skills folder, to find or read a skill, or to parse a mode.
///
/// A skill that cannot be loaded is not an error: it is a [`SkillSkip`](super::SkillSkip).
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct SkillError {
    /// How a tool reports it.
    pub(crate) kind: ErrorKind,
    pub(super) message: String,
}

impl SkillError {
    pub(super) fn not_found(message: String) -> Self {
        Self { kind: ErrorKind::custom("not_found"), message }
    }

    pub(super) fn invalid(message: String) -> Self {
        Self { kind: ErrorKind::InvalidArguments, message }
    }

    /// The file cannot be read, is too large, or is neither text nor media.
    pub(super) fn unreadable(path: impl Display, cause: impl Display) -> Self {
        Self { kind: ErrorKind::Internal, message: format!("cannot read {path}: {cause}") }
    }
}
