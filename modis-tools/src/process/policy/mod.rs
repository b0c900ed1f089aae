//! What a host lets commands do.
//!
//! This file holds the settings. `judge` applies them to an `Invocation`, with the help of
//! `programs` (which file a name means), `script` (what a shell line runs), `wildcards` (which
//! paths a word means) and `readonly` (which arguments only read). `setup` prepares what a policy's
//! commands share: their environment, private folders and sandbox, in which `git` and `toolchains`
//! keep ordinary work possible.

mod decision;
mod files;
mod git;
mod invocation;
mod judge;
mod profiles;
mod programs;
mod readonly;
mod script;
mod setup;
mod toolchains;
mod wildcards;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use self::decision::{Decision, Refusal};
use self::files::GuardedPaths;
pub(crate) use self::invocation::{Execution, Invocation};
pub use self::profiles::{Profile, Sandbox};
use self::setup::SharedSetup;
use super::{ResourceLimits, paths, platform};

/// The rules under which a model's commands run. Nothing that a model sends can loosen them.
///
/// Start from one of five profiles, then adjust it:
///
/// | Profile | Commands | Writes | Network |
/// |---|---|---|---|
/// | [`trusted_local`](Self::trusted_local) | any | anywhere | yes |
/// | [`workspace`](Self::workspace) | any | under the root | no |
/// | [`restricted`](Self::restricted) | those listed | under the workdirs | no |
/// | [`readonly_project`](Self::readonly_project) | ten that read | none | no |
/// | [`disabled`](Self::disabled) | none | none | no |
///
/// Under the middle three, commands start from a minimal environment, and get a private `HOME`
/// and `TMPDIR`. Clones share those folders, which are removed when the last clone is dropped.
#[derive(Clone, Debug)]
pub struct ShellPolicy {
    profile: Profile,
    enabled: bool,
    approval: bool,
    shell: bool,
    /// `None` until the host chooses one.
    shell_program: Option<PathBuf>,
    /// `None` allows every command.
    allowed_commands: Option<Vec<String>>,
    denied_commands: Vec<String>,
    /// `None` allows every key, unless there is a list of commands to uphold.
    allowed_env_keys: Option<Vec<String>>,
    denied_env_keys: Vec<String>,
    passed_env_keys: Vec<String>,
    /// The root comes first. These paths and those below are resolved.
    workdirs: Vec<PathBuf>,
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    protected: GuardedPaths,
    denied_paths: GuardedPaths,
    network: bool,
    sandbox: Sandbox,
    max_timeout: Duration,
    max_output_chars: usize,
    limits: ResourceLimits,
    setup: SharedSetup,
}

/// Why a policy could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PolicyError {
    /// A path does not exist, cannot be reached, or is not the folder that it has to be.
    #[error("cannot use {} in a shell policy: {source}", path.display())]
    Path {
        /// The path as it was given.
        path: PathBuf,
        /// What is wrong with it.
        source: io::Error,
    },
    /// [`ShellPolicy::restricted`] was given no folder to work in.
    #[error("a restricted shell policy needs at least one workdir")]
    NoWorkdir,
}

impl ShellPolicy {
    /// Sets the root: the default workdir, and the folder that a confining profile confines to.
    ///
    /// # Errors
    /// If `root` is not an existing folder.
    pub fn with_root(self, root: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let root = existing_folder(root.as_ref())?;
        Ok(self.changing(|it| {
            it.protected.move_to(&root);
            it.denied_paths.move_to(&root);
            it.workdirs.splice(..it.workdirs.len().min(1), [root]);
        }))
    }

    /// Lets commands also read a file or a folder outside the root. A relative path starts at the
    /// current directory.
    ///
    /// # Errors
    /// If `path` does not exist.
    pub fn allow_read(self, path: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let path = existing(path.as_ref())?;
        Ok(self.changing(|it| it.readable.push(path)))
    }

    /// Lets commands also read and write a file or a folder outside the root, such as a cache.
    /// A relative path starts at the current directory.
    ///
    /// # Errors
    /// If `path` does not exist.
    pub fn allow_write(self, path: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let path = existing(path.as_ref())?;
        self.changing(|it| it.writable.push(path.clone())).allow_read(path)
    }

    /// Keeps the file tools from writing a path, such as the host's own configuration. It does
    /// not stop a command: the kernel's rules cannot exempt part of a writable folder.
    ///
    /// A relative path starts at the root, also at one that is set later.
    #[must_use]
    pub fn protect(self, path: impl AsRef<Path>) -> Self {
        let resolved = self.locate(path.as_ref());
        self.changing(|it| it.protected.add(path.as_ref(), resolved))
    }

    /// Refuses a path, and all below it, as a workdir, as an argument under `readonly_project`,
    /// and to the file tools. A command that finds it by itself, as `rg --hidden` or Python code
    /// can, still reads it.
    ///
    /// A relative path starts at the root, also at one that is set later.
    #[must_use]
    pub fn deny_path(self, path: impl AsRef<Path>) -> Self {
        let resolved = self.locate(path.as_ref());
        self.changing(|it| it.denied_paths.add(path.as_ref(), resolved))
    }

    /// Allows only these commands, in place of any earlier list. An empty list allows nothing.
    ///
    /// A name means the program on the host's `PATH`, never a namesake in the root. A path means
    /// that file, and starts at the root if it is relative.
    #[must_use]
    pub fn with_allowed_commands(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.changing(|it| it.allowed_commands = Some(names.into_iter().map(Into::into).collect()))
    }

    /// Adds to the list of allowed commands, if there is one. Under `readonly_project`, only the
    /// kernel keeps a command added in this way from writing: its arguments are not checked.
    #[must_use]
    pub fn allow_command(self, name: impl Into<String>) -> Self {
        self.changing(|it| {
            if let Some(allowed) = &mut it.allowed_commands {
                allowed.push(name.into());
            }
        })
    }

    /// Refuses a command by its file name. This catches a mistake, not an evasion: any allowed
    /// program can start another.
    #[must_use]
    pub fn deny_command(self, name: impl Into<String>) -> Self {
        self.changing(|it| it.denied_commands.push(name.into()))
    }

    /// Sets whether a command may be a shell line, rather than only `argv`. The default is yes
    /// for `trusted_local` and `workspace`.
    ///
    /// With a list of allowed commands, a line may hold only those, joined by `|`, `&&`, `||`
    /// or `;`.
    #[must_use]
    pub fn with_shell(self, allowed: bool) -> Self {
        self.changing(|it| it.shell = allowed)
    }

    /// Sets the shell that runs a line. The default is `/bin/sh`, or `cmd.exe` on Windows.
    /// On Unix the `bash` tool defaults to an installed bash, unless commands are listed.
    #[must_use]
    pub fn with_shell_program(self, program: impl Into<PathBuf>) -> Self {
        self.changing(|it| it.shell_program = Some(program.into()))
    }

    /// Lets a model set only these environment variables. By default it may set any, or none if
    /// there is a list of allowed commands, since `LD_PRELOAD` and its like run other code.
    #[must_use]
    pub fn with_allowed_env_keys(self, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.changing(|it| it.allowed_env_keys = Some(keys.into_iter().map(Into::into).collect()))
    }

    /// Refuses a call that sets this environment variable.
    #[must_use]
    pub fn deny_env_key(self, key: impl Into<String>) -> Self {
        self.changing(|it| it.denied_env_keys.push(key.into()))
    }

    /// Adds one of the host's own variables to the minimal environment, where a model can read it.
    #[must_use]
    pub fn pass_env(self, key: impl Into<String>) -> Self {
        self.changing(|it| it.passed_env_keys.push(key.into()))
    }

    /// Sets whether sandboxed commands may use the network. The default is no.
    #[must_use]
    pub fn with_network(self, allowed: bool) -> Self {
        self.changing(|it| it.network = allowed)
    }

    /// Sets whether the kernel enforces the policy. The default is [`Sandbox::Preferred`].
    #[must_use]
    pub fn with_sandbox(self, sandbox: Sandbox) -> Self {
        self.changing(|it| it.sandbox = sandbox)
    }

    /// Sets whether each allowed command waits for a person's approval. The default is no.
    #[must_use]
    pub fn with_approval(self, required: bool) -> Self {
        self.changing(|it| it.approval = required)
    }

    /// Sets whether anything runs at all. The default is yes, for every profile but `disabled`.
    #[must_use]
    pub fn with_enabled(self, enabled: bool) -> Self {
        self.changing(|it| it.enabled = enabled && it.profile != Profile::Disabled)
    }

    /// Sets the longest timeout that a call may ask for; each profile states its default. A call
    /// that asks for more is denied, and one that does not ask gets 30 seconds or this, if less.
    #[must_use]
    pub fn with_max_timeout(self, timeout: Duration) -> Self {
        self.changing(|it| it.max_timeout = timeout)
    }

    /// Sets the most characters of each stream that a call may ask for; each profile states its
    /// default. A call that asks for more is denied, and one that does not ask gets 20,000 or
    /// this, if less.
    #[must_use]
    pub fn with_max_output_chars(self, characters: usize) -> Self {
        self.changing(|it| it.max_output_chars = characters)
    }

    /// Sets limits on memory, processor time and file size. There are none by default.
    #[must_use]
    pub fn with_limits(self, limits: ResourceLimits) -> Self {
        self.changing(|it| it.limits = limits)
    }

    /// The profile that the policy started from.
    pub fn profile(&self) -> Profile {
        self.profile
    }

    /// The root, with symlinks resolved. Without one, commands start in the current directory.
    pub fn root(&self) -> Option<&Path> {
        self.workdirs.first().map(PathBuf::as_path)
    }

    /// The paths added with [`allow_read`](Self::allow_read) or [`allow_write`](Self::allow_write).
    pub fn readable_paths(&self) -> &[PathBuf] {
        &self.readable
    }

    /// The shell that runs a line.
    pub fn shell_program(&self) -> &Path {
        self.shell_program.as_deref().unwrap_or(Path::new(platform::DEFAULT_SHELL))
    }

    /// Whether anything runs at all.
    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Whether each command waits for approval.
    pub fn requires_approval(&self) -> bool {
        self.approval
    }

    /// Whether the kernel enforces this policy on this machine.
    pub fn is_sandboxed(&self) -> bool {
        self.profile.confines()
            && self.sandbox != Sandbox::Off
            && platform::Confinement::is_supported()
    }

    /// The longest timeout that a call may ask for.
    pub fn max_timeout(&self) -> Duration {
        self.max_timeout
    }

    /// The most characters of each stream that a call may ask for.
    pub fn max_output_chars(&self) -> usize {
        self.max_output_chars
    }

    /// A changed policy must not go on with the sandbox that it shared with its clones.
    fn changing(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self.setup = SharedSetup::default();
        self
    }
}

fn existing(path: &Path) -> Result<PathBuf, PolicyError> {
    path.canonicalize().map_err(|source| PolicyError::Path { path: path.into(), source })
}

fn existing_folder(path: &Path) -> Result<PathBuf, PolicyError> {
    let source = io::ErrorKind::NotADirectory.into();
    let folder = Some(existing(path)?).filter(|folder| folder.is_dir());
    folder.ok_or_else(|| PolicyError::Path { path: path.into(), source })
}

fn from_current_dir(path: &Path) -> PathBuf {
    paths::resolve(&std::path::absolute(path).unwrap_or_else(|_| path.into()))
}
