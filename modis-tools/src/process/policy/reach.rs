//! Which paths a policy lets commands reach.

use std::path::{Path, PathBuf};

use super::{Profile, ShellPolicy, from_current_dir};
use crate::process::paths::is_within;

/// Paths that the host has set apart. The relative ones follow the root.
#[derive(Clone, Debug, Default)]
pub(super) struct GuardedPaths {
    given: Vec<PathBuf>,
    pub(super) resolved: Vec<PathBuf>,
}

impl GuardedPaths {
    pub(super) fn add(&mut self, given: &Path, resolved: PathBuf) {
        self.given.push(given.into());
        self.resolved.push(resolved);
    }

    pub(super) fn move_to(&mut self, root: &Path) {
        self.resolved = self.given.iter().map(|path| from_current_dir(&root.join(path))).collect();
    }

    pub(super) fn cover(&self, resolved: &Path) -> bool {
        is_within(resolved, &self.resolved)
    }
}

impl ShellPolicy {
    /// Where a path leads from the root.
    pub(super) fn locate(&self, path: &Path) -> PathBuf {
        from_current_dir(&self.root().unwrap_or(Path::new(".")).join(path))
    }

    /// Whether a command may be pointed at `resolved`.
    pub(super) fn reaches(&self, resolved: &Path) -> bool {
        let granted = self.workdirs.iter().chain(&self.readable);
        (!self.profile.confines() || is_within(resolved, granted))
            && !self.denied_paths.cover(resolved)
    }

    pub(super) fn writable_folders(&self) -> impl Iterator<Item = &PathBuf> {
        let workdirs = self.workdirs.iter().filter(|_| self.profile != Profile::ReadonlyProject);
        workdirs.chain(&self.writable)
    }
}
