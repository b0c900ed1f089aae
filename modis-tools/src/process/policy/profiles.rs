//! The five policies to start from.

use std::path::Path;
use std::time::Duration;

use super::setup::SYSTEM_PROGRAMS;
use super::{GuardedPaths, PolicyError, SharedSetup, ShellPolicy, existing_folder, readonly};
use crate::process::command::DEFAULT_TIMEOUT;
use crate::process::{ResourceLimits, find_program, paths};

/// Which constructor a [`ShellPolicy`] started from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// [`ShellPolicy::trusted_local`].
    TrustedLocal,
    /// [`ShellPolicy::workspace`].
    Workspace,
    /// [`ShellPolicy::restricted`].
    Restricted,
    /// [`ShellPolicy::readonly_project`].
    ReadonlyProject,
    /// [`ShellPolicy::disabled`].
    Disabled,
}

impl Profile {
    /// Whether commands are kept to the workdirs.
    pub(super) fn confines(self) -> bool {
        matches!(self, Self::Workspace | Self::Restricted | Self::ReadonlyProject)
    }

    /// The name in a decision. On the MoDIS wire, `readonly_project` is a kind of `restricted`.
    pub(super) fn wire_name(self) -> &'static str {
        match self {
            Self::TrustedLocal => "trusted_local",
            Self::Workspace => "workspace",
            Self::Restricted | Self::ReadonlyProject => "restricted",
            Self::Disabled => "disabled",
        }
    }
}

/// Whether the kernel holds a running command to its policy.
///
/// That takes Linux 5.13 or later with Landlock enabled, on x86-64 or AArch64. Without it only a
/// command's arguments are checked, so under `workspace` and `restricted` nothing stops a program
/// from reading, writing or connecting where it likes. Each result's `sandboxed` says which held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sandbox {
    /// Check the arguments only.
    Off,
    /// Use the kernel where it can do the job, and run the command either way.
    #[default]
    Preferred,
    /// Deny every command that the kernel would not confine.
    Required,
}

impl ShellPolicy {
    /// Any command, with the host's own rights and environment.
    ///
    /// A call may ask for up to 24 hours and 1,000,000 characters.
    pub fn trusted_local() -> Self {
        Self {
            profile: Profile::TrustedLocal,
            enabled: true,
            approval: false,
            shell: true,
            shell_program: None,
            allowed_commands: None,
            denied_commands: Vec::new(),
            allowed_env_keys: None,
            denied_env_keys: Vec::new(),
            passed_env_keys: Vec::new(),
            workdirs: Vec::new(),
            readable: Vec::new(),
            writable: Vec::new(),
            protected: GuardedPaths::default(),
            denied_paths: GuardedPaths::default(),
            network: false,
            sandbox: Sandbox::default(),
            max_timeout: Duration::from_hours(24),
            max_output_chars: 1_000_000,
            limits: ResourceLimits::new(),
            setup: SharedSetup::default(),
        }
    }

    /// Denies everything.
    pub fn disabled() -> Self {
        Self { profile: Profile::Disabled, enabled: false, ..Self::trusted_local() }
    }

    /// Any command, with writes only under `root` and a private temporary folder, and no network.
    /// Only the kernel can enforce that: see [`Sandbox`].
    ///
    /// A call may ask for up to an hour and 1,000,000 characters.
    ///
    /// # Errors
    /// If `root` is not an existing folder.
    pub fn workspace(root: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let max_timeout = Duration::from_hours(1);
        Self { profile: Profile::Workspace, max_timeout, ..Self::trusted_local() }.with_root(root)
    }

    /// Only `commands`, given as `argv`, in `workdirs`, of which the first is the root. The kernel
    /// confines them as under `workspace`. What a listed program starts is its own affair.
    ///
    /// A call may ask for up to 30 seconds and 20,000 characters.
    ///
    /// # Errors
    /// If there is no workdir, or one is not an existing folder.
    pub fn restricted(
        commands: impl IntoIterator<Item = impl Into<String>>,
        workdirs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self, PolicyError> {
        let workdirs = workdirs.into_iter().map(|folder| existing_folder(folder.as_ref()));
        let policy = Self {
            profile: Profile::Restricted,
            workdirs: workdirs.collect::<Result<_, _>>()?,
            shell: false,
            max_timeout: DEFAULT_TIMEOUT,
            max_output_chars: 20_000,
            ..Self::trusted_local()
        };
        policy.root().ok_or(PolicyError::NoWorkdir)?;
        Ok(policy.with_allowed_commands(commands))
    }

    /// Only `cat`, `find`, `git`, `head`, `ls`, `pwd`, `rg`, `sed`, `tail` and `wc`, given as
    /// `argv`, on paths under `root`, and without their options that write or run a program.
    ///
    /// A call may ask for up to 30 seconds and 50,000 characters.
    ///
    /// # Errors
    /// If `root` is not an existing folder.
    pub fn readonly_project(root: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let listed = Self::restricted(readonly::COMMANDS, [root])?;
        Ok(Self { profile: Profile::ReadonlyProject, max_output_chars: 50_000, ..listed })
    }

    /// The policy for the interpreter that a host offers as a tool of its own.
    ///
    /// A list that the host wrote stays as it is. The list of `readonly_project` gains the
    /// interpreter, but only inside the sandbox, since no check of arguments can tame a program.
    pub(crate) fn admitting_interpreter(self, interpreter: &str) -> Self {
        match self.profile {
            Profile::ReadonlyProject => {
                self.with_allowed_commands([interpreter]).with_sandbox(Sandbox::Required)
            }
            _ => self,
        }
    }

    /// The policy for a tool that is called `bash`, to which models write in bash's own syntax.
    ///
    /// A list of commands allows none of that syntax, and on Windows `bash` may start another
    /// system. The sandbox stays shared, since without a list it lets any installed program run.
    #[allow(dead_code, reason = "for the coding tools")]
    pub(crate) fn preferring_bash(mut self) -> Self {
        if cfg!(unix) && self.shell_program.is_none() && self.allowed_commands.is_none() {
            let bash = Path::new("bash");
            self.shell_program =
                paths::search(bash, SYSTEM_PROGRAMS).or_else(|| find_program(bash));
        }
        self
    }

    /// Tells a model which shell reads its lines, if the policy has one.
    pub(crate) fn shell_summary(&self) -> Option<String> {
        let name = self.shell_program().file_name().unwrap_or_default();
        self.shell.then(|| format!("The shell is {}.", name.display()))
    }

    /// The rules in a few sentences, so that a model need not find them by being refused.
    pub(crate) fn summary(&self) -> String {
        let mut sentences = Vec::new();
        if let Some(commands) = &self.allowed_commands {
            sentences.push(format!("Allowed commands: {}.", commands.join(", ")));
        }
        match self.profile {
            Profile::ReadonlyProject => sentences.push("Reads the project only.".into()),
            Profile::Workspace | Profile::Restricted => {
                sentences.push("Writes only in the project and $TMPDIR.".into());
            }
            Profile::TrustedLocal | Profile::Disabled => {}
        }
        if self.profile.confines() && !self.network {
            sentences.push("No network.".into());
        }
        sentences.join(" ")
    }
}
