//! Whether the kernel is to hold a command to its policy, and how far it can.

use std::fmt;
use std::str::FromStr;

use super::ShellPolicy;
use super::error::PolicyError;
use crate::process::platform::Confinement;

/// Whether the kernel holds a running command to its policy.
///
/// That takes Linux 5.13 or later with Landlock enabled, on x86-64 or AArch64. Without it only a
/// command's arguments are checked, which confines nothing under `workspace` and `restricted`. Those
/// two therefore start out as `Required`, and the other profiles as `Preferred`.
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

/// Reads `off`, `preferred` or `required`.
impl FromStr for Sandbox {
    type Err = PolicyError;

    fn from_str(name: &str) -> Result<Self, PolicyError> {
        match name {
            "off" => Ok(Self::Off),
            "preferred" => Ok(Self::Preferred),
            "required" => Ok(Self::Required),
            _ => Err(PolicyError(format!(
                "`{name}` is no sandbox setting: write `required`, `preferred` or `off`"
            ))),
        }
    }
}

/// What the kernel does to confine commands. It displays as `none`, `landlock` or `namespaces`.
///
/// A sandboxed command reads the root, added paths, system folders such as `/usr`, the parts of
/// `/etc` that libraries need, an enclosing `.git`, the folders on `PATH` with their libraries, and
/// the installations of rustup, Cargo (with its `config.toml`, but without its credentials), pyenv,
/// rbenv, nvm, Volta, asdf, mise, SDKMAN and uv. It cannot gain privileges, make device nodes, set
/// extended attributes, or use io_uring, keyrings or 32-bit system calls.
///
/// Some systems limit it further:
///
/// - Before Landlock version 9, commands in namespaces reach Unix sockets in readable folders, and
///   others have none.
/// - Before Linux 5.19, a file cannot be renamed into another folder.
/// - Inside another sandbox that listens to seccomp, changing a mode, owner or time fails.
/// - A root in `/tmp` that lies below its repository's top leaves commands only `TMPDIR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SandboxLevel {
    /// Nothing.
    None,
    /// Landlock and seccomp. A change to a protected path is undone rather than prevented.
    Landlock,
    /// Those two, inside each conversation's own namespaces.
    Namespaces,
}

impl fmt::Display for SandboxLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::None => "none",
            Self::Landlock => "landlock",
            Self::Namespaces => "namespaces",
        })
    }
}

impl ShellPolicy {
    /// Sets whether the kernel enforces the policy. See [`Sandbox`] for the default.
    pub fn with_sandbox(self, sandbox: Sandbox) -> Self {
        self.changing(|it| it.sandbox = sandbox)
    }

    /// Whether the kernel enforces this policy on this machine.
    pub fn is_sandboxed(&self) -> bool {
        self.profile.confines() && self.sandbox != Sandbox::Off && Confinement::is_supported()
    }

    /// How the kernel enforces this policy on this machine. The first call tries namespaces out.
    pub fn sandbox_level(&self) -> SandboxLevel {
        match self.is_sandboxed() {
            false => SandboxLevel::None,
            true if Confinement::has_namespaces() => SandboxLevel::Namespaces,
            true => SandboxLevel::Landlock,
        }
    }

    pub(super) fn check_sandbox(&self) -> Result<(), String> {
        if self.sandbox != Sandbox::Required || self.is_sandboxed() {
            return Ok(());
        }
        let lack = match self.profile.confines() {
            true => {
                "this system has none (it takes Linux with Landlock and seccomp). The host can let \
                 commands run unconfined with `--sandbox preferred`, or `Sandbox::Preferred`"
            }
            false => "the trusted_local profile has none",
        };
        Err(format!("The policy requires the kernel's sandbox, and {lack}."))
    }

    /// What this system cannot do of all that the policy asks.
    pub(crate) fn shortfall(&self) -> Option<&'static str> {
        let wants_one = self.profile.confines() && self.sandbox != Sandbox::Off;
        match self.sandbox_level() {
            SandboxLevel::None if wants_one && self.sandbox == Sandbox::Required => Some(
                "this system has no sandbox, so commands are denied; the sandbox setting \
                 `preferred` runs them unconfined",
            ),
            SandboxLevel::None if wants_one => {
                Some("this system has no sandbox, so only the arguments of commands are checked")
            }
            SandboxLevel::Landlock if !self.hosts.is_empty() && !self.network => {
                Some("this system refuses namespaces, so commands cannot reach the allowed hosts")
            }
            _ => None,
        }
    }
}
