//! What a host lets commands do.
//!
//! This file holds the settings, and `profiles` their five starting points. `judge` applies them
//! to an `invocation` and gives a `decision`, with the help of `reach` (which paths are open),
//! `programs` (which file a name means), `script` (what a shell line runs), `wildcards` (which
//! paths a word means) and `readonly` (which arguments only read). An allowed command's `execution`
//! takes place in its `conversation`, which also holds the `jobs`. `setup` prepares the environment,
//! the private folders and the `sandbox`, in which `git` and `toolchains` keep ordinary work
//! possible. `summary` words the rules for a model, and `coding` answers the coding tools.

#[cfg(feature = "files")]
mod coding;
mod conversation;
mod decision;
mod error;
mod execution;
mod git;
mod invocation;
mod jobs;
mod judge;
mod profiles;
mod programs;
mod reach;
mod readonly;
mod sandbox;
mod script;
mod setup;
mod summary;
mod toolchains;
mod wildcards;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use self::conversation::Conversation;
pub(crate) use self::decision::{Decision, Refusal};
pub use self::error::PolicyError;
pub(crate) use self::execution::{Execution, Prepared};
pub(crate) use self::invocation::Invocation;
use self::profiles::Profile;
use self::reach::GuardedPaths;
pub use self::sandbox::{Sandbox, SandboxLevel};
use self::setup::SharedSetup;
use super::hosts::AllowedHost;
use super::{ResourceLimits, platform};
use crate::io::paths::{expand_home, resolve};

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
/// Under the middle three, commands start from a minimal environment. Each
/// [`Session`](crate::Session) gets its own `HOME`, `TMPDIR` and sandbox, which the policy's clones
/// share, and which go when the session is dropped.
///
/// In each path that a policy is given, a leading `~` is the user's home.
#[derive(Clone, Debug)]
#[must_use]
pub struct ShellPolicy {
    profile: Profile,
    approval: bool,
    /// `None` until the host says.
    shell: Option<bool>,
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
    hosts: Vec<AllowedHost>,
    env_files: bool,
    sandbox: Sandbox,
    max_timeout: Duration,
    max_output_chars: usize,
    limits: ResourceLimits,
    setup: SharedSetup,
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

    /// Keeps commands and the file tools from changing a path and all below it, whether or not it
    /// exists yet. For commands that takes the kernel's sandbox.
    ///
    /// A relative path starts at the root, also at one that is set later.
    pub fn deny_edit(self, path: impl AsRef<Path>) -> Self {
        let given = expand_home(path.as_ref());
        let resolved = self.locate(&given);
        self.changing(|it| it.protected.add(&given, resolved))
    }

    /// Closes a path and all below it to commands and the file tools.
    ///
    /// It is not a pattern. With one such as `*.pem`, here or in [`deny_edit`](Self::deny_edit),
    /// every command and file tool is denied with that reason, and a toolkit fails to build.
    ///
    /// **Below [`SandboxLevel::Namespaces`], a command can still read one** that lies inside the
    /// root or another granted folder, unless `readonly_project` finds it among the arguments.
    ///
    /// A relative path starts at the root, also at one that is set later.
    pub fn deny_path(self, path: impl AsRef<Path>) -> Self {
        let given = expand_home(path.as_ref());
        let resolved = self.locate(&given);
        self.changing(|it| it.denied_paths.add(&given, resolved))
    }

    /// Adds to the list of allowed commands, outside which nothing runs. `trusted_local` and
    /// `workspace` have no list, so there this starts one, even if `names` is empty.
    ///
    /// A name means the program on the host's `PATH`, never a namesake in the root. A path means
    /// that file, and starts at the root if it is relative. Under `readonly_project`, only the
    /// kernel keeps an added command from writing: its arguments are not checked.
    pub fn allow_commands(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.changing(|it| extend(it.allowed_commands.get_or_insert_default(), names))
    }

    /// Refuses commands by their file names. This catches a mistake, not an evasion: any allowed
    /// program can start another.
    pub fn deny_commands(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.changing(|it| extend(&mut it.denied_commands, names))
    }

    /// Sets whether a command may be a shell line, rather than only `argv`. The default is yes
    /// for `trusted_local` and `workspace`, and for the `bash` tool under `readonly_project`.
    ///
    /// With a list of allowed commands, a line may hold only those, joined by `|`, `&&`, `||`, `;`
    /// or line breaks. It may use quotes, wildcards, `2>&1`, `>/dev/null` and `2>/dev/null`, and no
    /// other syntax. On Windows, it is one plain command.
    pub fn with_shell(self, allowed: bool) -> Self {
        self.changing(|it| it.shell = Some(allowed))
    }

    /// Sets the shell that runs a line. The default is `/bin/sh`, or `cmd.exe` on Windows.
    /// On Unix the `bash` tool defaults to an installed bash, unless commands are listed.
    pub fn with_shell_program(self, program: impl Into<PathBuf>) -> Self {
        self.changing(|it| it.shell_program = Some(program.into()))
    }

    /// Adds to the list of environment variables that a call may set, and starts it if there is
    /// none. Without that list a call may set any, or none if commands are listed, since
    /// `LD_PRELOAD` and its like run other code.
    pub fn allow_env_keys(self, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.changing(|it| extend(it.allowed_env_keys.get_or_insert_default(), keys))
    }

    /// Refuses a call that sets one of these environment variables.
    pub fn deny_env_keys(self, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.changing(|it| extend(&mut it.denied_env_keys, keys))
    }

    /// Adds these of the host's own variables to the minimal environment, where a command can
    /// read them. Results hide those that are named like credentials.
    pub fn allow_host_env(self, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.changing(|it| extend(&mut it.passed_env_keys, keys))
    }

    /// Sets whether sandboxed commands share the host's whole network, with the services on its
    /// loopback. The default is no. [`allow_network`](Self::allow_network) opens less.
    pub fn with_network(self, allowed: bool) -> Self {
        self.changing(|it| it.network = allowed)
    }

    /// Lets sandboxed commands reach a host through an HTTP proxy, which refuses all others. That
    /// takes [`SandboxLevel::Namespaces`], below which the network stays off.
    ///
    /// `host` is a name or an address, `*.name` for all names below one, or `*`, each with or
    /// without `:port`. Loopback and link-local addresses are reached only if they are given as an
    /// address or as `localhost`. A `localhost:5432` or `127.0.0.1:5432` also appears at that port
    /// of the sandbox's own loopback, for clients of any protocol.
    ///
    /// # Errors
    /// If `host` is none of these.
    pub fn allow_network(self, host: impl AsRef<str>) -> Result<Self, PolicyError> {
        let (text, forms) = (host.as_ref(), "`pypi.org`, `*.crates.io` or `10.0.0.5:8080`");
        let refuse = || PolicyError(format!("`{text}` is no host: write it as {forms}"));
        let host = AllowedHost::parse(text).ok_or_else(refuse)?;
        Ok(self.changing(|it| it.hosts.push(host)))
    }

    /// Sets whether `.env`, `.env.*`, `*.env`, `.envrc` and `.envrc.*` are open like other files,
    /// under a profile that confines. The default is no, but for samples such as `.env.example` and
    /// for Go's `go.env`. [`allow_read`](Self::allow_read) on one such file opens just that one.
    pub fn with_env_files(self, open: bool) -> Self {
        self.changing(|it| it.env_files = open)
    }

    /// Sets whether each allowed command, and each change by a file tool, waits for a person's
    /// approval. The default is no. The request's data holds the `command` or the `paths`.
    pub fn with_approval(self, required: bool) -> Self {
        self.changing(|it| it.approval = required)
    }

    /// Sets the longest timeout that a call may ask for; each profile states its default. A call
    /// that asks for more is denied, and one that does not ask gets 30 seconds (60 in `bash`) or
    /// this, if less. A background job ends after this long.
    pub fn with_max_timeout(self, timeout: Duration) -> Self {
        self.changing(|it| it.max_timeout = timeout)
    }

    /// Sets the most characters of each stream that a call may ask for; each profile states its
    /// default. A call that asks for more is denied, and one that does not ask gets 20,000 or
    /// this, if less.
    ///
    /// A stream takes at most 60,000 bytes as JSON, or three for each character of a higher limit.
    /// Keep [the registry's cap](crate::ToolRegistry::set_max_content_bytes) above six times this
    /// limit plus 11 KB, since a result that it cuts is no longer JSON.
    pub fn with_max_output_chars(self, characters: usize) -> Self {
        self.changing(|it| it.max_output_chars = characters)
    }

    /// Limits the private writable memory of each process, in bytes, on Linux. There is no limit
    /// by default. Beyond it, allocations fail.
    ///
    /// Address space that is only reserved does not count, so Node.js, Go and Java still start.
    pub fn with_max_memory_bytes(self, bytes: u64) -> Self {
        self.changing(|it| it.limits = it.limits.with_memory(bytes))
    }

    /// Limits the processor time of each process, rounded up to whole seconds, on Unix. There is
    /// no limit by default. Beyond it, the process is killed.
    pub fn with_max_cpu_time(self, time: Duration) -> Self {
        self.changing(|it| it.limits = it.limits.with_cpu_time(time))
    }

    /// Limits the size of each file that a command writes, in bytes, on Unix. There is no limit by
    /// default. A write beyond it ends the process, or fails if the process ignores `SIGXFSZ`.
    pub fn with_max_file_bytes(self, bytes: u64) -> Self {
        self.changing(|it| it.limits = it.limits.with_file_size(bytes))
    }

    /// The root, with symlinks resolved. Without one, commands start in the current directory.
    pub fn root(&self) -> Option<&Path> {
        self.workdirs.first().map(PathBuf::as_path)
    }

    fn has_shell(&self) -> bool {
        self.shell
            .unwrap_or(!matches!(self.profile, Profile::Restricted | Profile::ReadonlyProject))
    }

    pub(crate) fn shell_program(&self) -> &Path {
        self.shell_program.as_deref().unwrap_or(Path::new(platform::DEFAULT_SHELL))
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.profile != Profile::Disabled
    }

    pub(crate) fn requires_approval(&self) -> bool {
        self.approval
    }

    pub(crate) fn max_timeout(&self) -> Duration {
        self.max_timeout
    }

    /// A changed policy must not go on with the sandbox that it shared with its clones.
    fn changing(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self.setup = SharedSetup::default();
        self
    }
}

fn extend(list: &mut Vec<String>, more: impl IntoIterator<Item = impl Into<String>>) {
    list.extend(more.into_iter().map(Into::into));
}

fn existing(path: &Path) -> Result<PathBuf, PolicyError> {
    expand_home(path).canonicalize().map_err(|cause| PolicyError::at(path, cause))
}

fn existing_folder(path: &Path) -> Result<PathBuf, PolicyError> {
    let folder = Some(existing(path)?).filter(|folder| folder.is_dir());
    folder.ok_or_else(|| PolicyError::at(path, "not a directory"))
}

fn from_current_dir(path: &Path) -> PathBuf {
    resolve(&std::path::absolute(path).unwrap_or_else(|_| path.into()))
}
