//! What differs between operating systems.
//!
//! Each provides a `Tree`, which is a program with everything it starts, and a `Confinement`,
//! which is the kernel's sandbox. Only `linux` has a real one; the others share `portable`.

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
#[allow(dead_code, reason = "only Linux reads the fields")]
pub(super) struct Grants {
    pub(super) readable: Vec<PathBuf>,
    pub(super) writable: Vec<PathBuf>,
    /// The only programs that may be executed. `None` allows every readable one.
    pub(super) programs: Option<Vec<PathBuf>>,
    pub(super) network: bool,
}
