//! Sources that can be cited exactly, and pictures that can be looked at closely.
//!
//! A conversation's [`Library`] turns ids into pages and picture references. Its [`Gallery`] keeps
//! the pictures that were shown, for cropping, and counts them against the `budget`. `picture`
//! decodes and scales them.

mod budget;
mod gallery;
mod library;
mod picture;

pub(crate) use self::budget::Budget;
pub(crate) use self::gallery::{Gallery, Original};
pub(crate) use self::library::{ImageReference, Library};
use super::fault;
use crate::ToolError;
use crate::io::text::first_chars;

/// `prefix` and the first `digits` of the SHA-256 of `text`.
fn id(prefix: &str, text: &str, digits: usize) -> String {
    format!("{prefix}{}", &crate::io::digest::sha256_hex(text.as_bytes())[..digits])
}

/// The error for an id that names nothing, or no longer does.
fn unknown(kind: &'static str, id: &str, advice: &str) -> ToolError {
    let id = first_chars(id, 100);
    fault(kind, format!("`{id}` is not known in this conversation, or is no longer kept. {advice}"))
}
