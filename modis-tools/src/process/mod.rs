//! Runs programs for a model, within limits that the host sets.
//!
//! A host chooses a [`ShellPolicy`] and hands it to the tools that run commands. The policy
//! judges each command's arguments first; on Linux the kernel then holds the running command to
//! the same rules (see [`Sandbox`]).
//!
//! ```
//! use std::time::Duration;
//!
//! use modis_tools::process::{ResourceLimits, Sandbox, ShellPolicy};
//!
//! let policy = ShellPolicy::workspace(".")?
//!     .with_sandbox(Sandbox::Required)
//!     .with_max_timeout(Duration::from_secs(120))
//!     .with_limits(ResourceLimits::new().with_memory(2 << 30));
//! # Ok::<(), modis_tools::process::PolicyError>(())
//! ```

// `policy` turns what a model asked for into a `Command`, or refuses it. `command` runs one to
// its end and `child` keeps one alive, both on the process tree that `platform` provides.
mod capture;
mod child;
mod command;
mod environment;
mod limits;
mod paths;
mod platform;
mod policy;

pub use self::limits::ResourceLimits;
pub use self::policy::{PolicyError, Profile, Sandbox, ShellPolicy};
#[allow(unused_imports, reason = "each feature uses its own part of the engine")]
pub(crate) use self::{
    capture::{Captured, excerpt},
    child::Child,
    command::{Command, Ending, Output},
    paths::{find_program, resolve},
    policy::{Decision, Execution, Invocation, Refusal},
};
