//! `bash`: the process runner with merged streams, where a command that fails is a failed call.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::jobs;
use crate::builtins::commands::{LEFT_PROCESSES, fit_to_policy, run_under_policy};
use crate::process::{Ending, Execution, Invocation, SandboxLevel, ShellPolicy};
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
    /// * `background` - Return at once and leave it running, as for a server. `timeout` is not used.
    #[tool(destructive)]
    async fn bash(
        &self,
        context: &ToolContext,
        command: &str,
        workdir: Option<&str>,
        #[arg(min = 1)] timeout: Option<u64>,
        description: Option<&str>,
        #[arg(default = false)] background: bool,
    ) -> Result<ToolOutput, ToolError> {
        let limit = self.policy.max_timeout();
        let timeout = timeout.map_or(DEFAULT_TIMEOUT.min(limit), Duration::from_millis);
        let (execution, outcome) = if let Some(order) = jobs::Order::parse(command) {
            match order.carry_out(context, timeout.min(limit)).await? {
                (Some(execution), status) => (execution, Ok(status)),
                (None, list) => return Ok(ToolOutput::text(list)),
            }
        } else if background {
            let (execution, status) = jobs::start(&self.policy, command, workdir, context).await?;
            (execution, Ok(status))
        } else {
            let invocation = Invocation::merged_line(command, workdir, timeout);
            let execution = run_under_policy(&self.policy, invocation, context).await?;
            let outcome = outcome(execution.ending, timeout);
            (execution, outcome)
        };

        let mut metadata: Vec<(&str, Value)> = vec![
            ("shell", self.policy.shell_program().to_string_lossy().into()),
            ("policyDecision", json!(execution.decision)),
            ("sandboxed", (execution.level != SandboxLevel::None).into()),
            ("sandbox", execution.level.to_string().into()),
            ("truncated", execution.truncated.into()),
        ];
        metadata.extend(description.map(|text| ("description", text.into())));
        match execution.ending {
            Some(Ending::Exited(code)) => metadata.push(("exitCode", code.into())),
            Some(Ending::TimedOut) => {
                metadata.extend([("timedOut", true.into()), ("killedTree", true.into())]);
            }
            Some(Ending::Cancelled) | None => {}
        }
        let (metadata, text) = (metadata.into_iter(), with_notes(execution));
        match outcome {
            Ok(status) => Ok(metadata
                .fold(ToolOutput::text(status + &text), |output, (key, value)| {
                    output.with_metadata(key, value)
                })),
            Err((kind, cause)) => {
                let error = ToolError::new(kind, format!("{cause}\n{text}").trim_end());
                Err(metadata.fold(error, |error, (key, value)| error.with_metadata(key, value)))
            }
        }
    }
}

/// What goes before the output: nothing, or how the command failed.
fn outcome(ending: Option<Ending>, timeout: Duration) -> Result<String, (ErrorKind, String)> {
    Err(match ending {
        Some(Ending::Exited(0)) | None => return Ok(String::new()),
        Some(Ending::Exited(code)) => (ErrorKind::custom("exit_code"), format!("exit code {code}")),
        Some(Ending::TimedOut) => {
            (ErrorKind::Timeout, format!("timed out after {} ms", timeout.as_millis()))
        }
        Some(Ending::Cancelled) => (ErrorKind::Cancelled, "the command was stopped".into()),
    })
}

fn with_notes(execution: Execution) -> String {
    let (mut text, mut notes) = (execution.stdout, execution.remarks);
    if execution.left_processes {
        notes.push(format!(
            "{LEFT_PROCESSES} To keep one, run it with `background: true`, not `&`."
        ));
    }
    if text.contains(": no such job") || text.contains(": No such job") {
        notes.push("`jobs %N`, `wait %N` and `kill %N` work only as the whole command.".into());
    }
    for note in notes {
        text.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));
        text += &format!("[{note}]\n");
    }
    text
}
