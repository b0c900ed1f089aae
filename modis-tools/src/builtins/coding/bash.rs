//! `bash`: the process runner with merged streams, where a command that fails is a failed call.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::builtins::commands::{fit_to_policy, run_under_policy};
use crate::process::{Ending, Invocation, ShellPolicy};
use crate::{AnyTool, ErrorKind, ToolContext, ToolError, ToolOutput, tool, tool_group};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) fn tools(policy: Arc<ShellPolicy>) -> Vec<AnyTool> {
    let policy = Arc::new(Arc::unwrap_or_clone(policy).preferring_bash());
    let shell = policy.shell_summary();
    let form = shell.as_deref().unwrap_or("One plain command: no pipes or the like.");
    fit_to_policy(Bash { policy: policy.clone() }, &policy, &format!("{form} {}", policy.summary()))
}

struct Bash {
    policy: Arc<ShellPolicy>,
}

#[tool_group]
impl Bash {
    /// Run a shell command and return its output, stdout and stderr together. It has no stdin.
    ///
    /// # Arguments
    /// * `command` - The command line.
    /// * `workdir` - The folder to run it in. Defaults to the project's root.
    /// * `timeout` - In milliseconds. Defaults to 60000, or to the policy's limit if that is lower.
    /// * `description` - What the command does, in a few words, for the user.
    #[tool(destructive)]
    async fn bash(
        &self,
        context: &ToolContext,
        command: &str,
        workdir: Option<&str>,
        #[arg(min = 1)] timeout: Option<u64>,
        description: Option<&str>,
    ) -> Result<ToolOutput, ToolError> {
        let default = DEFAULT_TIMEOUT.min(self.policy.max_timeout());
        let timeout = timeout.map_or(default, Duration::from_millis);
        let invocation = Invocation::line(command).with_workdir(workdir);
        let invocation = invocation.with_timeout(Some(timeout)).merging_streams();
        let execution = run_under_policy(&self.policy, invocation, context).await?;

        let mut metadata: Vec<(&str, Value)> = vec![
            ("shell", self.policy.shell_program().to_string_lossy().into()),
            ("policyDecision", json!(execution.decision)),
            ("sandboxed", execution.sandboxed.into()),
            ("truncated", execution.truncated.into()),
        ];
        metadata.extend(description.map(|text| ("description", text.into())));
        let failure = match execution.ending {
            Ending::Exited(code) => {
                metadata.push(("exitCode", code.into()));
                (code != 0).then(|| (ErrorKind::custom("exit_code"), format!("exit code {code}")))
            }
            Ending::TimedOut => {
                metadata.extend([("timedOut", true.into()), ("killedTree", true.into())]);
                Some((ErrorKind::Timeout, format!("timed out after {} ms", timeout.as_millis())))
            }
            Ending::Cancelled => Some((ErrorKind::Cancelled, "the command was stopped".into())),
        };
        let metadata = metadata.into_iter();
        match failure {
            None => Ok(metadata
                .fold(ToolOutput::text(execution.stdout), |output, (key, value)| {
                    output.with_metadata(key, value)
                })),
            Some((kind, cause)) => {
                let error =
                    ToolError::new(kind, format!("{cause}\n{}", execution.stdout).trim_end());
                Err(metadata.fold(error, |error, (key, value)| error.with_metadata(key, value)))
            }
        }
    }
}
