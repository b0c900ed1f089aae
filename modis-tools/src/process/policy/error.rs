//! Why a policy could not be made.

use std::io;
use std::path::{Path, PathBuf};

/// Why a [`ShellPolicy`](super::ShellPolicy) could not be made: a path does not exist, cannot be
/// reached or is not the folder that it has to be, there is no folder to work in, or a name
/// makes no sense.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct PolicyError(pub(super) Problem);

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("cannot use {} in a shell policy: {cause}", path.display())]
    Path { path: PathBuf, cause: io::Error },
    #[error("a restricted shell policy needs at least one workdir")]
    NoWorkdir,
    #[error("`{0}` is no host: write it as `pypi.org`, `*.crates.io` or `10.0.0.5:8080`")]
    Host(String),
    #[error("`{0}` is no sandbox setting: write `required`, `preferred` or `off`")]
    Sandbox(String),
}

impl PolicyError {
    pub(crate) fn at(path: &Path, cause: io::Error) -> Self {
        Self(Problem::Path { path: path.into(), cause })
    }
}
