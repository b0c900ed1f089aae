//! A policy in words, for the descriptions of its tools.

use super::{Profile, ShellPolicy};

impl ShellPolicy {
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
