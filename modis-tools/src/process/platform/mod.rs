//! What differs between operating systems.
//!
//! Each provides a `Tree`, which is a program with everything it starts, and a `Confinement`,
//! which is the kernel's sandbox. Only `linux` has a real one; `unix` and `windows` share
//! `portable`. `posix` is what `linux` and `unix` have in common.

use std::io::{PipeReader, PipeWriter};
use std::path::PathBuf;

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
#[cfg_attr(
    not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))),
    expect(dead_code, reason = "a system without a sandbox reads none of it")
)]
pub(super) struct Grants {
    pub(super) readable: Vec<PathBuf>,
    pub(super) writable: Vec<PathBuf>,
    /// The only programs that may be executed. `None` allows every readable one.
    pub(super) programs: Option<Vec<PathBuf>>,
    pub(super) network: bool,
}
