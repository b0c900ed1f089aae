//! The five policies to start from.

use std::path::Path;
use std::time::Duration;

use super::error::PolicyError;
use super::{GuardedPaths, Sandbox, SharedSetup, ShellPolicy, existing_folder, readonly};
use crate::process::ResourceLimits;
use crate::process::command::DEFAULT_TIMEOUT;

/// Which constructor a [`ShellPolicy`] started from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Profile {
    TrustedLocal,
    Workspace,
    Restricted,
    ReadonlyProject,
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

impl ShellPolicy {
    /// Any command, with the host's own rights and environment.
    ///
    /// A call may ask for up to 24 hours and 1,000,000 characters.
    pub fn trusted_local() -> Self {
        Self {
            profile: Profile::TrustedLocal,
            approval: false,
            shell: None,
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
            hosts: Vec::new(),
            env_files: false,
            sandbox: Sandbox::default(),
            max_timeout: Duration::from_hours(24),
            max_output_chars: 1_000_000,
            limits: ResourceLimits::new(),
            setup: SharedSetup::default(),
        }
    }

    /// Denies everything.
    pub fn disabled() -> Self {
        Self { profile: Profile::Disabled, ..Self::trusted_local() }
    }

    /// Any command, with writes only under `root` and a private temporary folder, and no network.
    /// Only the kernel can enforce that, so where it cannot, commands are denied: see [`Sandbox`].
    ///
    /// A call may ask for up to an hour and 1,000,000 characters.
    ///
    /// # Errors
    /// If `root` is not an existing folder.
    pub fn workspace(root: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let max_timeout = Duration::from_hours(1);
        let (profile, sandbox) = (Profile::Workspace, Sandbox::Required);
        Self { profile, sandbox, max_timeout, ..Self::trusted_local() }.with_root(root)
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
            sandbox: Sandbox::Required,
            max_timeout: DEFAULT_TIMEOUT,
            max_output_chars: 20_000,
            ..Self::trusted_local()
        };
        let lack = "a restricted shell policy needs at least one workdir";
        policy.root().ok_or_else(|| PolicyError(lack.into()))?;
        Ok(policy.allow_commands(commands))
    }

    /// Only `cat`, `find`, `git`, `head`, `ls`, `pwd`, `rg`, `sed`, `tail` and `wc`, given as
    /// `argv`, on paths under `root`, and without their options that write or run a program.
    ///
    /// A call may ask for up to 30 seconds and 50,000 characters. Decisions report the profile as
    /// `restricted`, as MoDIS does.
    ///
    /// Each path must lead under the root or an [`allow_read`](Self::allow_read) path. Except for
    /// git, options come from a list of harmless ones, so a rare or abbreviated one is refused by
    /// name. The policy expands `*`, `?` and `[a-z]` itself, to at most 2,000 paths a word; named
    /// classes and names that are not UTF-8 do not match.
    ///
    /// | Command | Refused |
    /// |---|---|
    /// | `wc`, `ls` | `wc --files0-from`, `ls -L` |
    /// | `find` | `-delete`, `-exec`, `-ok`, `-fprint`, `-fls`, `-L`, `-follow` and their like |
    /// | `rg` | `--pre`, `--hostname-bin`, `-z`, `-L`; without a sandbox, `--iglob` |
    /// | `sed` | `-i`, `-f`, the commands `e`, `r`, `R`, `w`, `W`, and the flags `e` and `w` |
    /// | `git` | `-c`, `--git-dir`, `--output`, `--ext-diff`, `--no-index` and their like |
    ///
    /// Git may run `blame`, `cat-file`, `check-ignore`, `count-objects`, `describe`, `diff`,
    /// `diff-tree`, `for-each-ref`, `grep`, `log`, `ls-files`, `ls-tree`, `merge-base`, `name-rev`,
    /// `rev-list`, `rev-parse`, `shortlog`, `show`, `show-ref`, `status` and `version`, and the
    /// listing forms of `branch`, `tag`, `stash`, `reflog` and `remote`. The repository's file
    /// monitor, hooks and diff programs are switched off.
    ///
    /// The sandbox executes only these ten programs and the shell, unless the host adds a command
    /// or one is a script. Without it, git still runs the repository's `clean` filters, and its
    /// text conversions for `status -v`.
    ///
    /// # Errors
    /// If `root` is not an existing folder.
    pub fn readonly_project(root: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let listed = Self::restricted(readonly::COMMANDS, [root])?;
        let (profile, sandbox) = (Profile::ReadonlyProject, Sandbox::Preferred);
        Ok(Self { profile, sandbox, max_output_chars: 50_000, ..listed })
    }

    /// The policy for the interpreter that a host offers as a tool of its own.
    ///
    /// A list that the host wrote stays as it is. The list of `readonly_project` gains the
    /// interpreter, but only inside the sandbox, since no check of arguments can tame a program.
    pub(crate) fn admitting_interpreter(self, interpreter: &str) -> Self {
        match self.profile {
            Profile::ReadonlyProject => {
                let allowed_commands = Some(vec![interpreter.into()]);
                Self { allowed_commands, ..self }.with_sandbox(Sandbox::Required)
            }
            _ => self,
        }
    }
}
