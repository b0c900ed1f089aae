//! Which paths a policy lets commands reach.

use std::path::{Path, PathBuf};

use super::{PolicyError, Profile, ShellPolicy, from_current_dir};
use crate::io::paths::resolve;
use crate::io::private;
use crate::process::paths::is_within;
use crate::process::protected::env_files::is_env_name;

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

    /// Each as it leads now and as it led at first, since a link on the way may have changed.
    pub(super) fn starting_at(&self, root: &Path) -> Vec<PathBuf> {
        let given = self.given.iter().map(|path| root.join(path));
        let mut paths: Vec<_> = given.chain(self.resolved.iter().cloned()).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    pub(super) fn cover(&self, resolved: &Path) -> bool {
        is_within(resolved, &self.resolved)
    }
}

impl ShellPolicy {
    /// Refuses a denied path that is written as a pattern: it would guard nothing, unnoticed.
    pub(crate) fn check_denied_paths(&self) -> Result<(), PolicyError> {
        let is_pattern = |path: &Path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().contains(['*', '?']))
                && !path.exists()
        };
        let mut paths = self.denied_paths.resolved.iter().chain(&self.protected.resolved);
        let problem = "a denied path is no pattern, so name each file or folder";
        let pattern = paths.find(|path| path.ancestors().any(is_pattern));
        pattern.map_or(Ok(()), |path| Err(PolicyError::at(path, problem)))
    }

    /// Where a path leads from the root.
    pub(super) fn locate(&self, path: &Path) -> PathBuf {
        from_current_dir(&self.root().unwrap_or(Path::new(".")).join(path))
    }

    /// Whether a command may be pointed at `resolved`.
    pub(super) fn reaches(&self, resolved: &Path) -> bool {
        let granted = self.workdirs.iter().chain(&self.readable);
        (!self.profile.confines() || is_within(resolved, granted))
            && self.why_closed(resolved).is_none()
    }

    /// Why no tool may read `resolved`, if that is so.
    pub(crate) fn why_closed(&self, resolved: &Path) -> Option<&'static str> {
        if self.denied_paths.cover(resolved) || private::is_private(resolved) {
            return Some("the host protects it");
        }
        self.is_closed_env_file(resolved)
            .then_some("env files are closed until the host opens them")
    }

    /// Whether `path` has an env file's name, and does not lead to a folder or to an opened file.
    fn is_closed_env_file(&self, path: &Path) -> bool {
        self.closes_env_files()
            && path.file_name().is_some_and(is_env_name)
            && !path.is_dir()
            && !self.readable.contains(&resolve(path))
    }

    pub(super) fn closes_env_files(&self) -> bool {
        self.profile.confines() && !self.env_files
    }

    pub(super) fn writable_folders(&self) -> impl Iterator<Item = &PathBuf> {
        let workdirs = self.workdirs.iter().filter(|_| self.profile != Profile::ReadonlyProject);
        workdirs.chain(&self.writable)
    }
}
