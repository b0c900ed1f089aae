//! Why a policy could not be made.

use std::fmt::Display;
use std::path::Path;

/// Why a [`ShellPolicy`](super::ShellPolicy) could not be made: a path does not exist, cannot be
/// reached or is not the folder that it has to be, there is no folder to work in, or a name
/// makes no sense.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(pub(super) String);

impl PolicyError {
    pub(crate) fn at(path: &Path, cause: impl Display) -> Self {
        Self(format!("cannot use {} in a shell policy: {cause}", path.display()))
    }
}
