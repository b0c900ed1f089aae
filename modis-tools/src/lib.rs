//! Tools for language models.
#![warn(missing_docs)]

pub mod builtins;
mod dialect;
#[cfg(any(feature = "files", feature = "skills"))]
mod encoding;
#[cfg(feature = "files")]
pub mod files;
#[cfg(feature = "process")]
pub mod process;
#[cfg(feature = "skills")]
pub mod skills;
