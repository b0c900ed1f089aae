//! A toolkit's policy for commands and file tools, with the keys and flags that adjust it.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{PolicyName, ToolkitBuilder};
use crate::process::{PolicyError, ShellPolicy};

pub(super) type Adjustment =
    Box<dyn Fn(ShellPolicy) -> Result<ShellPolicy, PolicyError> + Send + Sync>;

// It is public only because the command takes the same settings as flags.
#[doc(hidden)]
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "What commands may do"))]
#[serde(default)]
pub struct PolicyKeys {
    /// Let commands read and write this path too
    #[cfg_attr(feature = "cli", arg(long, value_name = "PATH"))]
    allow_write: Vec<PathBuf>,
    /// Close this path to commands and file tools
    #[cfg_attr(feature = "cli", arg(long, value_name = "PATH"))]
    deny_path: Vec<PathBuf>,
    /// Make this path read-only to commands and file tools
    #[cfg_attr(feature = "cli", arg(long, value_name = "PATH"))]
    deny_edit: Vec<PathBuf>,
    /// Open env files such as .env, prod.env and .envrc, which are closed by default
    #[cfg_attr(feature = "cli", arg(long, num_args = 0, default_missing_value = "true"))]
    allow_env_files: Option<bool>,
    /// Let commands reach these hosts through a proxy, such as pypi.org or *.crates.io
    #[cfg_attr(feature = "cli", arg(long, value_name = "HOSTS", value_delimiter = ','))]
    allow_network: Vec<String>,
    /// Let commands use this machine's whole network, its loopback too
    #[cfg_attr(feature = "cli", arg(long, num_args = 0, default_missing_value = "true"))]
    network: Option<bool>,
    /// The longest that a command or a background job may run
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECONDS"))]
    max_command_seconds: Option<NonZeroU32>,
    /// The most memory for each process of a command, on Linux
    #[cfg_attr(feature = "cli", arg(long, value_name = "MIB"))]
    max_memory_mb: Option<NonZeroU32>,
    /// required; preferred, to run commands unconfined where the kernel has no sandbox; or off
    #[cfg_attr(feature = "cli", arg(long))]
    sandbox: Option<String>,
}

impl PolicyKeys {
    /// `locate` finds a path from where the settings were written.
    pub fn into_adjustment(mut self, locate: impl Fn(&PathBuf) -> PathBuf) -> Adjustment {
        type P = ShellPolicy;
        self.allow_write = self.allow_write.iter().map(&locate).collect();
        // A path may be meant from the root or from there, and a guard must not miss.
        for denied in [&mut self.deny_path, &mut self.deny_edit] {
            let located: Vec<_> =
                denied.iter().map(&locate).flat_map(std::path::absolute).collect();
            denied.extend(located);
        }
        Box::new(move |mut policy| {
            policy = self.deny_path.iter().fold(policy, P::deny_path);
            policy = self.deny_edit.iter().fold(policy, P::deny_edit);
            policy = self.allow_write.iter().try_fold(policy, P::allow_write)?;
            policy = self.allow_network.iter().try_fold(policy, P::allow_network)?;
            policy = self.allow_env_files.into_iter().fold(policy, P::with_env_files);
            policy = self.network.into_iter().fold(policy, P::with_network);
            let time =
                self.max_command_seconds.map(|seconds| Duration::from_secs(seconds.get().into()));
            policy = time.into_iter().fold(policy, P::with_max_timeout);
            let memory = self.max_memory_mb.map(|mebibytes| u64::from(mebibytes.get()) << 20);
            policy = memory.into_iter().fold(policy, P::with_max_memory_bytes);
            let sandbox = self.sandbox.as_deref().map(str::parse).transpose()?;
            Ok(sandbox.into_iter().fold(policy, P::with_sandbox))
        })
    }
}

impl ToolkitBuilder {
    /// Adjusts the policy once its name and its root are settled. Adjustments apply in order.
    ///
    /// ```
    /// # use modis_tools::toolkit::{PolicyName, Toolkit};
    /// let builder = Toolkit::builder()
    ///     .with_policy_name(PolicyName::Workspace)
    ///     .adjust_policy(|policy| policy.deny_path("secrets").allow_network("pypi.org"));
    /// ```
    pub fn adjust_policy(
        mut self,
        adjust: impl Fn(ShellPolicy) -> Result<ShellPolicy, PolicyError> + Send + Sync + 'static,
    ) -> Self {
        self.adjustments.push(Box::new(adjust));
        self
    }

    pub(super) fn make_policy(&self) -> Result<ShellPolicy, PolicyError> {
        let policy = match (&self.policy, self.policy_name) {
            (Some(own), _) => own.clone(),
            (None, PolicyName::ReadonlyProject) => ShellPolicy::readonly_project(self.root())?,
            (None, PolicyName::Workspace) => ShellPolicy::workspace(self.root())?,
            (None, PolicyName::TrustedLocal) => {
                ShellPolicy::trusted_local().with_root(self.root())?
            }
            (None, PolicyName::Disabled) => ShellPolicy::disabled().with_root(self.root())?,
        };
        let loaded = (self.config_files.iter())
            .chain(&self.mcp_files)
            .chain(self.api_files.iter().filter(|file| file.is_file()))
            .chain(self.media_styles.iter().filter(|style| style.is_file()));
        let policy = loaded.flat_map(std::path::absolute).fold(policy, ShellPolicy::deny_edit);
        // A skill's instructions may tell the model to run the scripts beside it.
        let skills = self.skill_folders.iter().filter(|folder| folder.exists());
        let policy =
            self.readable.iter().chain(skills).try_fold(policy, ShellPolicy::allow_read)?;
        let policy = self.adjustments.iter().try_fold(policy, |policy, adjust| adjust(policy))?;
        policy.check_denied_paths().map(|()| policy)
    }
}
