//! What the systems without a kernel sandbox share.

use std::io;
use std::path::Path;
use std::process::Stdio;

use crate::process::Command;
use crate::process::platform::{Grants, Streams};

/// A sandbox, of which there is none here.
#[derive(Debug)]
pub(crate) enum Confinement {}

impl Confinement {
    pub(crate) fn is_supported() -> bool {
        false
    }

    pub(crate) fn new(_grants: &Grants) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// `command` as tokio runs it, but for its arguments and its limits.
pub(super) fn prepare(
    program: &Path,
    command: &Command,
    streams: Streams,
) -> tokio::process::Command {
    let mut prepared = tokio::process::Command::new(program);
    prepared.env_clear().envs(command.environment.variables());
    prepared.stdin(streams.stdin.map_or_else(Stdio::null, Stdio::from));
    prepared.stdout(streams.stdout).stderr(streams.stderr);
    if let Some(workdir) = &command.workdir {
        prepared.current_dir(workdir);
    }
    prepared
}
