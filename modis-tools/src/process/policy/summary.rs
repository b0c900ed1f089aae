//! A policy in words, for the descriptions of its tools.

use super::{Profile, SandboxLevel, ShellPolicy};

impl ShellPolicy {
    /// Tells a model which shell reads its lines, if the policy has one.
    pub(crate) fn shell_summary(&self) -> Option<String> {
        let name = self.shell_program().file_name().unwrap_or_default();
        self.has_shell().then(|| format!("The shell is {}.", name.display()))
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
            let hosts: Vec<_> = self.hosts.iter().map(ToString::to_string).collect();
            sentences.push(match self.sandbox_level() {
                SandboxLevel::Namespaces if !hosts.is_empty() => {
                    format!("No network but localhost and, by HTTP, {}.", hosts.join(", "))
                }
                SandboxLevel::Namespaces if self.allowed_commands.is_none() => {
                    "No network but its own localhost.".into()
                }
                _ => "No network.".into(),
            });
        }
        sentences.join(" ")
    }
}
