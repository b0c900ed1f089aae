//! What the coding tools ask of a policy: which files they may touch, and which shell `bash` gets.

use std::path::Path;

use super::setup::SYSTEM_PROGRAMS;
use super::{Profile, ShellPolicy};
use crate::io::private;
use crate::process::paths::{self, find_program, is_within};
use crate::process::protected::repositories::UserSettings;
use crate::process::protected::{Protected, Role};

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
        } else if confined && (steers_git(&target) || steers_git(path) || names_code(&target)) {
            "it decides which programs git runs"
        } else if let Some(why) = self.why_closed(&target) {
            why
        } else if self.protected.cover(&target) || self.is_loaded(&target) {
            "the host protects it"
        } else {
            return Ok(());
        };
        Err(format!("Cannot write '{}': {objection}.", path.display()))
    }

    /// A folder of skills that holds the root cannot stay as it is.
    fn is_loaded(&self, resolved: &Path) -> bool {
        let root = || self.locate(Path::new(""));
        private::LOADED.covering(resolved).is_some_and(|loaded| !root().starts_with(loaded))
    }

    /// The policy for a tool that is called `bash`, to which models write in bash's own syntax.
    ///
    /// A list of commands allows none of that syntax, and on Windows `bash` may start another
    /// system. The sandbox stays shared, since without a list it lets any installed program run.
    pub(crate) fn preferring_bash(mut self) -> Self {
        if self.profile == Profile::ReadonlyProject && self.shell.is_none() {
            return self.with_shell(true);
        }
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

/// Whether the user, or a repository around `resolved`, keeps hooks or settings there.
fn names_code(resolved: &Path) -> bool {
    // With a `HEAD`, git takes any folder for a repository.
    if resolved.ends_with("HEAD") && !resolved.exists() {
        return true;
    }
    let (user, mut protected) = (UserSettings::read(), Protected::default());
    user.paths().for_each(|path| drop(protected.add(Path::new(""), path, Role::Fixed)));
    for folder in resolved.ancestors().skip(1) {
        protected.add_repository(&folder.join(".git"), &user);
        if folder.join("HEAD").exists() {
            protected.add_repository(folder, &user);
        }
    }
    is_within(resolved, protected.0.keys())
}
