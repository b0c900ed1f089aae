//! What all Unix systems share.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use rustix::process::{Resource, getrlimit};

use crate::process::ResourceLimits;

pub(crate) type Handle = std::os::fd::OwnedFd;

pub(crate) const DEFAULT_SHELL: &str = "/bin/sh";

/// The options that make `shell` run its next argument.
pub(crate) fn shell_options(_shell: &Path) -> &'static [&'static str] {
    &["-c"]
}

/// `path`, if it is a file that can be executed.
pub(crate) fn executable(path: PathBuf) -> Option<PathBuf> {
    let metadata = path.metadata().ok()?;
    (metadata.is_file() && metadata.permissions().mode() & 0o111 != 0).then_some(path)
}

pub(super) fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| -signal)).unwrap_or(-1)
}

/// The limits to set, none of them above the hard limit that we are under ourselves.
pub(super) fn rlimits(limits: ResourceLimits) -> Vec<(Resource, u64)> {
    // macOS counts the shared libraries' reservations as data, and refuses any useful limit.
    let memory = limits.memory.filter(|_| !cfg!(target_vendor = "apple"));
    let wanted = [
        (Resource::Data, memory),
        (Resource::Cpu, limits.cpu_seconds),
        (Resource::Fsize, limits.file_size),
    ];
    let lowered = |(resource, limit): (Resource, Option<u64>)| {
        Some((resource, limit?.min(getrlimit(resource).maximum.unwrap_or(u64::MAX))))
    };
    wanted.into_iter().filter_map(lowered).collect()
}
