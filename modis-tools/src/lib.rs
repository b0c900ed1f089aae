//! Tools for language models.
#![warn(missing_docs)]

pub mod builtins;
mod dialect;
#[cfg(feature = "files")]
pub mod files;
#[cfg(feature = "process")]
pub mod process;
#[cfg(feature = "skills")]
pub mod skills;
