//! What a policy says about one path.

use std::path::{Path, PathBuf};

use super::{Profile, ShellPolicy, from_current_dir};
use crate::process::paths::is_within;

/// Paths that the host has set apart. The relative ones follow the root.
#[derive(Clone, Debug, Default)]
pub(super) struct GuardedPaths {
    given: Vec<PathBuf>,
    resolved: Vec<PathBuf>,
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
    /// Whether a file tool may write `path`, which is absolute or starts at the root.
    #[allow(dead_code, reason = "for the file tools")]
    pub(crate) fn check_write(&self, path: &Path) -> Result<(), String> {
        let target = self.locate(path);
        let confined = self.profile.confines();
        let objection = if !self.enabled {
            "the policy is disabled"
        } else if self.profile == Profile::ReadonlyProject {
            "the policy is read-only"
        } else if confined && !is_within(&target, self.writable_folders()) {
            "it is outside the root"
        } else if confined && (steers_git(&target) || steers_git(path)) {
            "it decides which programs git runs"
        } else if self.protected.cover(&target) || self.denied_paths.cover(&target) {
            "the host protects it"
        } else {
            return Ok(());
        };
        Err(format!("Cannot write '{}': {objection}.", path.display()))
    }

    /// Whether the host denied `path`, which is absolute or starts at the root.
    #[allow(dead_code, reason = "for the file tools")]
    pub(crate) fn is_denied(&self, path: &Path) -> bool {
        !self.denied_paths.given.is_empty() && self.denied_paths.cover(&self.locate(path))
    }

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

/// Whether `path` is a repository's configuration or hooks, or a file that points git at others.
/// Submodules and worktrees keep theirs deeper inside `.git`.
fn steers_git(path: &Path) -> bool {
    const STEERING: [&str; 4] = ["config", "config.worktree", "hooks", "commondir"];
    let mut names = path.iter().skip_while(|name| !name.eq_ignore_ascii_case(".git"));
    names.next().is_some() && {
        let mut inside = names.peekable();
        inside.peek().is_none()
            || inside.any(|name| STEERING.iter().any(|known| name.eq_ignore_ascii_case(known)))
    }
}
