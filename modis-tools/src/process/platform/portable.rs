//! What the systems without a kernel sandbox share.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use crate::process::Command;
use crate::process::folders::PrivateFolders;
use crate::process::notices::Notices;
use crate::process::platform::{Grants, Streams};
use crate::process::protected::Protection;

/// A sandbox, of which there is none here.
#[derive(Debug)]
pub(crate) enum Confinement {}

impl Confinement {
    pub(crate) fn is_supported() -> bool {
        false
    }

    pub(crate) fn has_namespaces() -> bool {
        false
    }

    pub(in crate::process) fn new(_: &Grants, _: Option<&Arc<PrivateFolders>>) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn variables(&self) -> Vec<(&'static str, String)> {
        match *self {}
    }

    pub(in crate::process) fn notices(&self) -> Arc<Notices> {
        match *self {}
    }

    pub(crate) fn is_intact(&self) -> bool {
        match *self {}
    }
}

/// What keeps the protected paths in a sandbox.
#[derive(Clone)]
pub(crate) struct Guard;

impl Guard {
    pub(crate) fn of(_root: &Path) -> Self {
        Self
    }

    pub(crate) fn is_quiet(&self) -> bool {
        true
    }

    pub(in crate::process) fn watch(
        &self,
        sandbox: &Arc<Confinement>,
        _: &Arc<Protection>,
    ) -> io::Result<Watch> {
        match **sandbox {}
    }
}

pub(crate) enum Watch {}

impl Watch {
    pub(crate) fn is_quiet(&self) -> bool {
        match *self {}
    }

    pub(crate) fn check(&self) {
        match *self {}
    }

    pub(crate) fn end(&self) {
        match *self {}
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
