//! Plumbing that knows nothing of tools.
//!
//! `text` makes text fit to show, and `names` matches and suggests names. `runtime` is the source of
//! timers and threads. `read` reads under a limit, and `encoding` turns bytes into text. `paths` finds
//! where a path leads, and `confined` opens one within a folder. `private` lists the host's own
//! files, and `state` is where they go. `digest` hashes. `net` holds what every feature that speaks
//! HTTP shares.
#![cfg_attr(not(feature = "toolkit"), allow(dead_code, reason = "each feature uses a part"))]

#[cfg(feature = "_confined")]
pub(crate) mod confined;
#[cfg(any(feature = "embeddings", feature = "mcp", feature = "web"))]
pub(crate) mod digest;
#[cfg(feature = "_text")]
pub(crate) mod encoding;
pub(crate) mod names;
#[cfg(any(feature = "_net", feature = "process"))]
pub(crate) mod net;
#[cfg(any(feature = "_text", feature = "process"))]
pub(crate) mod paths;
#[cfg(any(feature = "_text", feature = "process"))]
pub(crate) mod private;
#[cfg(feature = "_text")]
pub(crate) mod read;
pub(crate) mod runtime;
#[cfg(any(feature = "files", feature = "mcp", feature = "sqlite"))]
pub(crate) mod state;
pub(crate) mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks without minding poison: a tool's panic is contained, and must not break later calls.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
