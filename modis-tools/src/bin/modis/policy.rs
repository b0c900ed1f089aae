//! The flags that adjust the policy for commands and file tools.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;

use modis_tools::process::{PolicyError, Sandbox, ShellPolicy};

#[derive(clap::Args)]
#[command(next_help_heading = "What commands may do")]
pub(crate) struct PolicyFlags {
    /// Let commands read and write this path too
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<PathBuf>,
    /// Close this path to commands and file tools
    #[arg(long, value_name = "PATH")]
    deny_path: Vec<PathBuf>,
    /// Make this path read-only to commands and file tools
    #[arg(long, value_name = "PATH")]
    deny_edit: Vec<PathBuf>,
    /// Open the .env files, which are closed by default
    #[arg(long)]
    allow_env_files: bool,
    /// Let commands reach these hosts through a proxy, such as pypi.org or *.crates.io
    #[arg(long, value_name = "HOSTS", value_delimiter = ',')]
    allow_network: Vec<String>,
    /// Let commands use this machine's whole network, its loopback too
    #[arg(long)]
    network: bool,
    /// The longest that a command or a background job may run
    #[arg(long, value_name = "SECONDS")]
    max_command_seconds: Option<NonZeroU64>,
    /// The most memory for each process of a command, on Linux
    #[arg(long, value_name = "MIB")]
    max_memory_mb: Option<NonZeroU64>,
    /// required; preferred, to run commands unconfined where the kernel has no sandbox; or off
    #[arg(long)]
    sandbox: Option<Sandbox>,
}

impl PolicyFlags {
    pub(crate) fn apply(&self, mut policy: ShellPolicy) -> Result<ShellPolicy, PolicyError> {
        type P = ShellPolicy;
        // A path may be meant from the root or from here, and a guard must not miss.
        let both = |path: &Path| [path.to_owned()].into_iter().chain(std::path::absolute(path));
        policy = self.deny_path.iter().flat_map(|it| both(it)).fold(policy, P::deny_path);
        policy = self.deny_edit.iter().flat_map(|it| both(it)).fold(policy, P::deny_edit);
        policy = self.allow_write.iter().try_fold(policy, P::allow_write)?;
        policy = self.allow_network.iter().try_fold(policy, P::allow_network)?;
        policy = self.allow_env_files.then_some(true).into_iter().fold(policy, P::with_env_files);
        policy = self.network.then_some(true).into_iter().fold(policy, P::with_network);
        let time = self.max_command_seconds.map(|seconds| Duration::from_secs(seconds.get()));
        policy = time.into_iter().fold(policy, P::with_max_timeout);
        let memory = self.max_memory_mb.map(|mebibytes| mebibytes.get().saturating_mul(1 << 20));
        policy = memory.into_iter().fold(policy, P::with_max_memory_bytes);
        Ok(self.sandbox.into_iter().fold(policy, P::with_sandbox))
    }
}
