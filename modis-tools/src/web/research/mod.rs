//! Sources that can be cited exactly, and pictures that can be looked at closely.
//!
//! A conversation's [`Library`] turns ids into pages and picture references. Its [`Gallery`] keeps
//! the pictures that were shown, for cropping, and counts them against the budget. `picture`
//! decodes and scales them.

mod gallery;
mod library;
mod picture;

pub(crate) use self::gallery::{Budget, Gallery, Original};
pub(crate) use self::library::{ImageReference, Library};
use crate::{ErrorKind, ToolError};

/// A failure of a kind that only the research tools have.
pub(crate) fn fault(kind: &'static str, message: impl Into<String>) -> ToolError {
    ToolError::new(ErrorKind::custom(kind), message)
}

/// `prefix` and the first `digits` of the SHA-256 of `text`.
fn id(prefix: &str, text: &str, digits: usize) -> String {
    format!("{prefix}{}", &super::sha256_hex(text.as_bytes())[..digits])
}

/// The error for an id that names nothing, or no longer does.
fn unknown(kind: &'static str, id: &str, advice: &str) -> ToolError {
    let id = super::first_chars(id, 100);
    fault(kind, format!("`{id}` is not known in this conversation, or is no longer kept. {advice}"))
}
