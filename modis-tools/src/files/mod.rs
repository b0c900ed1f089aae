//! The engine behind the coding tools and file search. Hosts need only [`Patch`] from it.
//!
//! Everything starts at a `Root`, which turns a model's path into a `Location` that the policy
//! allows and opens it without following links. From there:
//!
//! - `read` and `search` pull text through a `TextStream`, in constant memory, and `search` finds
//!   its files with `walk`. `gaps` explains a search that found nothing.
//! - `edit` and `patch` load a `Document`, which changes only the bytes that it is asked to, and
//!   save through a `Transaction`, which is all or nothing. `declaration` keeps the bytes in the
//!   encoding that the text names.
//!
//! All of it blocks, so the tools call it on the blocking pool.

mod attributes;
mod commit;
mod declaration;
mod document;
mod edit;
mod endings;
mod error;
mod gaps;
mod ignore_rules;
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
    walk::Found,
};

/// Says whether the caller has given up, so that long work can stop.
pub(crate) type IsCancelled<'a> = &'a (dyn Fn() -> bool + Sync);
