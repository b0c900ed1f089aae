//! The engine behind the coding tools and file search. It is public only so that the fuzz target
//! can reach the patch parser, and is no part of the stable API.
//!
//! Everything starts at a `root`, which turns a model's path into a `Location` that the policy
//! allows and opens it without following links. From there:
//!
//! - `read` and `search` pull text through a `stream`, in constant memory. `search` prepares its
//!   `pattern` and finds its files with `walk`, under `ignore_rules`. `gaps` explains a search that
//!   found nothing, and `excerpt` shortens a long line.
//! - `edit` and `patch` load a `document`, which changes only the bytes that it is asked to, with
//!   `endings` for its lines. `nearest` and `lookalikes` explain a miss.
//! - They save through a `transaction`, which `commit` puts on disk, all or nothing, with each
//!   file's `attributes`. The `journal` upholds that across a kill.
//!
//! All of it blocks, so the tools call it on the blocking pool.
#![doc(hidden)]

mod attributes;
mod commit;
mod document;
mod edit;
mod endings;
mod error;
mod excerpt;
mod gaps;
mod ignore_rules;
mod journal;
mod lookalikes;
mod nearest;
mod patch;
mod pattern;
mod read;
mod root;
mod search;
mod stream;
mod transaction;
mod walk;

pub use self::patch::{Patch, PatchError};
pub(crate) use self::{
    edit::{edit, write},
    error::FileError,
    patch::apply_patch,
    read::{Content, Window, read},
    root::Root,
    search::{Query, Search, has_allowed_extension},
    transaction::recover,
    walk::Found,
};

/// Says whether the caller has given up, so that long work can stop.
pub(crate) type IsCancelled<'a> = &'a (dyn Fn() -> bool + Sync);
