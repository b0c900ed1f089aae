//! Runs programs for a model, within limits that the host sets.
//!
//! A host chooses a [`ShellPolicy`] and hands it to the tools that run commands. The policy
//! judges each command's arguments first; on Linux the kernel then holds the running command to
//! the same rules (see [`Sandbox`]).
//!
//! ```
//! use std::time::Duration;
//!
//! use modis_tools::process::ShellPolicy;
//!
//! let policy = ShellPolicy::workspace(".")?
//!     .allow_network("*.crates.io")?
//!     .with_max_timeout(Duration::from_secs(120))
//!     .with_max_memory_bytes(2 << 30);
//! # Ok::<(), modis_tools::process::PolicyError>(())
//! ```
#![cfg_attr(
    not(all(
        feature = "full",
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    allow(dead_code, reason = "each feature, and each system, uses a part")
)]

// `policy` turns what a model asked for into a `Command`, or refuses it. `command` runs one to
// its end and `child` keeps one alive, both on the process tree that `platform` provides.
// `environment`, `folders`, `hosts`, `limits` and `paths` are what a command starts with, and
// `protected` is what it must leave alone. `capture` is what is kept of its output, and `notices`
// what its sandbox adds to that.
mod capture;
mod child;
mod command;
mod environment;
mod folders;
mod hosts;
mod limits;
mod notices;
mod paths;
mod platform;
mod policy;
mod protected;

pub use self::policy::{PolicyError, Sandbox, SandboxLevel, ShellPolicy};
pub(crate) use self::{
    capture::excerpt,
    child::Child,
    command::{Command, Ending},
    limits::ResourceLimits,
    paths::find_program,
    policy::{Conversation, Decision, Execution, Invocation, Prepared, Refusal},
};
