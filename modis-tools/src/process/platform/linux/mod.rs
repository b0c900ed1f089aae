//! Process trees and their sandbox on Linux.
//!
//! ```text
//! host ── socket ── supervisor ── program ── descendants
//! ```
//!
//! Each program gets a supervisor: a process that adopts the program's orphans, so that none
//! escapes by `setsid` or a double fork. It kills them all when the program exits or the socket
//! closes, which it also does when the host dies.
//!
//! The supervisor shares the host's memory, as the child in `posix_spawn` does, so starting it
//! copies no page tables and executes no helper program. The price is that its code may not
//! allocate, lock, panic or touch thread-local storage, which includes `errno`.
//!
//! | Module | Runs in | Job |
//! |---|---|---|
//! | `tree`, `plan`, `stack` | host | Prepare everything, start the supervisor and wait for it |
//! | `confinement`, `ruleset`, `filter` | host | Build the Landlock rules and the seccomp filter |
//! | `namespace` | host, keeper | Give a conversation its own files, processes and network |
//! | `guard`, `proxy` | host | Keep the protected paths, and let the allowed hosts through |
//! | `supervisor`, `launch` | supervisor | Start the program, and end its tree |
//! | `attributes` | supervisor | Change modes, owners and times, which Landlock does not govern |
//! | `syscall` | both | System calls without the C library |
#![allow(unsafe_code, reason = "neither std nor a crate starts a process in this way")]

mod attributes;
mod confinement;
mod filter;
mod guard;
mod launch;
mod namespace;
mod plan;
mod proxy;
mod ruleset;
mod stack;
mod supervisor;
mod syscall;
mod tree;

pub(crate) use self::confinement::Confinement;
pub(crate) use self::guard::{Guard, Watch};
pub(crate) use self::tree::Tree;
