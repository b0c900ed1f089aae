//! What differs between operating systems.
//!
//! Each provides a `Tree`, which is a program with everything it starts, and a `Confinement`,
//! which is the kernel's sandbox, with its `Guard`. Only `linux` has a real one; `unix` and `windows` share
//! `portable`. `posix` is what `linux` and `unix` have in common.

use std::io::{PipeReader, PipeWriter};
use std::path::PathBuf;

use super::hosts::AllowedHost;

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod portable;
#[cfg(unix)]
mod posix;
#[cfg_attr(
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")),
    path = "linux/mod.rs"
)]
#[cfg_attr(
    all(unix, not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))),
    path = "unix.rs"
)]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

#[cfg(unix)]
pub(super) use self::posix::*;
pub(super) use self::system::*;

/// The program's ends of its pipes. Without one for stdin, it reads nothing.
pub(super) struct Streams {
    pub(super) stdin: Option<PipeReader>,
    pub(super) stdout: PipeWriter,
    pub(super) stderr: PipeWriter,
}

/// All that a confined command may reach. Each folder includes what lies below it.
#[derive(Default)]
pub(super) struct Grants {
    pub(super) readable: Vec<PathBuf>,
    pub(super) writable: Vec<PathBuf>,
    /// The only programs that may be executed. `None` allows every readable one.
    pub(super) programs: Option<Vec<PathBuf>>,
    /// Folders whose files may be looked for, but not read.
    pub(super) shown: Vec<PathBuf>,
    /// Other paths by which programs reach all those, perhaps through links.
    pub(super) routes: Vec<PathBuf>,
    /// Folders that call for a new sandbox if they are replaced.
    pub(super) anchors: Vec<PathBuf>,
    /// Whether the host's own network is open. If not, only `hosts` are.
    pub(super) network: bool,
    pub(super) hosts: Vec<AllowedHost>,
}
