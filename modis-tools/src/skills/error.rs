//! What can go wrong in loading a folder or reading from a skill.

use std::io;
use std::path::PathBuf;

/// A failure to open a skills folder, to find or read a skill, or to parse a mode.
///
/// A skill that cannot be loaded is not an error: it is a [`SkillSkip`](super::SkillSkip).
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct SkillError(#[from] pub(crate) Failure);

/// A `hint` is a sentence that gives the nearest names.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("cannot open the skills folder {}: {cause}", path.display())]
    Folder { path: PathBuf, cause: io::Error },
    #[error("there is no skill named {name:?}.{hint}")]
    UnknownSkill { name: String, hint: String },
    #[error("the skill {skill:?} has no resource {path:?}.{hint}")]
    UnknownResource { skill: String, path: String, hint: String },
    #[error("{path:?} is not a resource: {reason}")]
    Refused { path: String, reason: &'static str },
    #[error("offset {offset} is past the end: there are {size} bytes")]
    PastTheEnd { offset: u64, size: u64 },
    /// The file cannot be read, is too large, or is neither text nor media.
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: String, cause: io::Error },
    #[error("{0:?} is not a skill mode: use tools_only, shell_only or hybrid")]
    UnknownMode(String),
}

impl SkillError {
    pub(super) fn unreadable(path: impl Into<String>, cause: io::Error) -> Self {
        Self(Failure::Unreadable { path: path.into(), cause })
    }
}
