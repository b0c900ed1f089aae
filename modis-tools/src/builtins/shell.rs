//! `shell.run`.

use super::commands::{Report, RunOptions, fit_to_policy, invalid, run_under_policy};
use crate::process::{Invocation, ShellPolicy};
use crate::{AnyTool, ToolContext, ToolError, ToolGroup, ToolOutput, tool, tool_group};

/// The group with `shell.run`, which runs one command under `policy`.
///
/// ```
/// use modis_tools::builtins::shell_group;
/// use modis_tools::{ToolRegistry, process::ShellPolicy};
///
/// let mut registry = ToolRegistry::new();
/// registry.include(shell_group(ShellPolicy::readonly_project(".")?))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A result's `policyDecision` has `action`, `reason`, `profile` and `metadata`. That holds
/// `command` (the program's name, up to 255 characters), `shell`, `workdir` and `envKeys`. A call
/// that is denied has the decision in `error.details` and in `metadata.policyDecision`.
pub fn shell_group(policy: ShellPolicy) -> ShellGroup {
    ShellGroup { policy }
}

/// What [`shell_group`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct ShellGroup {
    policy: ShellPolicy,
}

impl ToolGroup for ShellGroup {
    fn into_tools(self) -> Vec<AnyTool> {
        let shell = self.policy.shell_summary();
        let form = shell.as_deref().unwrap_or("Pass `argv`: there is no shell.");
        let rules = format!("{form} {}", self.policy.summary());
        fit_to_policy(Shell { policy: self.policy.clone() }, &self.policy, &rules)
    }
}

struct Shell {
    policy: ShellPolicy,
}

#[tool_group(prefix = "shell")]
impl Shell {
    /// Run a command and return its output and exit code. Give exactly one of `cmd` and `argv`.
    /// There is no stdin, and background processes end with the command.
    #[tool]
    async fn run(
        &self,
        context: &ToolContext,
        /// A line for the shell.
        cmd: Option<String>,
        /// A program and its arguments, run without a shell.
        argv: Option<Vec<String>>,
        #[arg(flatten)] options: RunOptions,
    ) -> Result<ToolOutput, ToolError> {
        // Models fill the parameter that they do not use with an empty value.
        let argv = argv.filter(|argv| !argv.is_empty());
        let invocation = match (cmd.filter(|cmd| !cmd.is_empty()), &argv) {
            (Some(cmd), None) => Invocation::shell(cmd),
            (None, Some(argv)) => Invocation::argv(argv.clone()),
            _ => return Err(invalid("Give exactly one of `cmd` and `argv`.")),
        };
        let command = invocation.text();
        let execution = run_under_policy(&self.policy, options.apply(invocation)?, context).await?;
        ToolOutput::json(&Report::new(&command, &execution).with_argv(argv))
    }
}
