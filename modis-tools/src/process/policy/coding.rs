//! What the coding tools ask of a policy: which files they may touch, and which shell `bash` gets.

use std::path::Path;

use super::setup::SYSTEM_PROGRAMS;
use super::{Profile, ShellPolicy};
use crate::io::private;
use crate::process::paths::{self, find_program, is_within};

impl ShellPolicy {
    /// Whether a file tool may write `path`, which is absolute or starts at the root.
    pub(crate) fn check_write(&self, path: &Path) -> Result<(), String> {
        let target = self.locate(path);
        let confined = self.profile.confines();
        let objection = if !self.is_enabled() {
            "the policy is disabled"
        } else if self.profile == Profile::ReadonlyProject {
            "the policy is read-only"
        } else if confined && !is_within(&target, self.writable_folders()) {
            "it is outside the root"
        } else if confined && (steers_git(&target) || steers_git(path)) {
            "it decides which programs git runs"
        } else if self.protected.cover(&target) || self.is_denied(&target) {
            "the host protects it"
        } else {
            return Ok(());
        };
        Err(format!("Cannot write '{}': {objection}.", path.display()))
    }

    /// Whether the host denied this absolute, resolved path, or keeps it for itself.
    pub(crate) fn is_denied(&self, resolved: &Path) -> bool {
        self.denied_paths.cover(resolved) || private::is_private(resolved)
    }

    /// The policy for a tool that is called `bash`, to which models write in bash's own syntax.
    ///
    /// A list of commands allows none of that syntax, and on Windows `bash` may start another
    /// system. The sandbox stays shared, since without a list it lets any installed program run.
    pub(crate) fn preferring_bash(mut self) -> Self {
        if cfg!(unix) && self.shell_program.is_none() && self.allowed_commands.is_none() {
            let bash = Path::new("bash");
            self.shell_program =
                paths::search(bash, SYSTEM_PROGRAMS).or_else(|| find_program(bash));
        }
        self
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
