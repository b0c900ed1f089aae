//! What can go wrong in loading a folder or reading from a skill.

use std::io;
use std::path::PathBuf;

/// A failure to open a skills folder, or to find or read something in a skill.
///
/// A skill that cannot be loaded is not an error: it is a [`SkillSkip`](super::SkillSkip).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SkillError {
    /// A folder given to the loader is missing, unreadable or not a folder.
    #[error("cannot open the skills folder {}: {cause}", path.display())]
    #[non_exhaustive]
    Folder {
        /// The folder as it was given.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// No skill has this name.
    #[error("there is no skill named {name:?}.{hint}")]
    #[non_exhaustive]
    UnknownSkill {
        /// The name asked for.
        name: String,
        /// A sentence that gives the nearest names.
        hint: String,
    },
    /// The skill has no such file.
    #[error("the skill {skill:?} has no resource {path:?}.{hint}")]
    #[non_exhaustive]
    UnknownResource {
        /// The skill's name.
        skill: String,
        /// The path asked for.
        path: String,
        /// A sentence that gives the nearest paths.
        hint: String,
    },
    /// The path is not a resource: it leaves the skill's folder, for one.
    #[error("{path:?} is not a resource: {reason}")]
    #[non_exhaustive]
    Refused {
        /// The path asked for.
        path: String,
        /// The rule that it breaks.
        reason: &'static str,
    },
    /// A window starts beyond the end of the text.
    #[error("offset {offset} is past the end: there are {size} bytes")]
    #[non_exhaustive]
    PastTheEnd {
        /// The offset asked for.
        offset: u64,
        /// The size in bytes.
        size: u64,
    },
    /// The file cannot be read, is too large, or is neither text nor media.
    #[error("cannot read {path}: {cause}")]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: String,
        /// Why not.
        cause: io::Error,
    },
    /// The text names no [`SkillMode`](super::SkillMode).
    #[error("{0:?} is not a skill mode: use tools_only, shell_only or hybrid")]
    UnknownMode(String),
}
