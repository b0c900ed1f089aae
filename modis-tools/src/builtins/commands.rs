//! What the tools that run commands share: their parameters, the way through a policy, and the
//! result.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::process::{Conversation, Decision, Ending, Execution, Invocation, Prepared, Refusal};
use crate::process::{SandboxLevel, ShellPolicy, excerpt};
use crate::{AnyTool, ErrorKind, Request, ToolContext, ToolError, ToolGroup};

/// How much of a command or a source a result repeats, as JSON. The rest of its room is for output.
const MAX_ECHO_BYTES: usize = 4000;
pub(super) const LEFT_PROCESSES: &str =
    "Processes that were still running when the command ended were killed.";

// The parameters that `shell.run` and `python.run` share.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RunOptions {
    /// The folder to run in. Default: the project's root.
    workdir: Option<String>,
    /// Seconds until the command is stopped. Default: 30.
    timeout_seconds: Option<f64>,
    /// Environment variables to set.
    pub(super) env: Option<BTreeMap<String, String>>,
    /// The most characters to return from each stream. Default: 20000.
    #[schemars(range(min = 1))]
    max_output_chars: Option<usize>,
}

impl RunOptions {
    pub(super) fn apply(self, invocation: Invocation) -> Result<Invocation, ToolError> {
        if self.timeout_seconds.is_some_and(|seconds| seconds <= 0.0) {
            return Err(invalid("`timeout_seconds` must be more than 0."));
        }
        let duration = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        let Self { workdir, timeout_seconds, env, max_output_chars } = self;
        let (timeout, env) = (timeout_seconds.map(duration), env.unwrap_or_default());
        Ok(Invocation { workdir, env, timeout, max_output_chars, ..invocation })
    }
}

/// The result of `shell.run` or `python.run`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report<'a> {
    command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    argv: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shell: Option<bool>,
    stdout: &'a str,
    stderr: &'a str,
    exit_code: i32,
    duration_seconds: f64,
    timed_out: bool,
    truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    workdir: Option<&'a str>,
    sandboxed: bool,
    sandbox: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<&'a str>,
    policy_decision: &'a Decision,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
}

impl<'a> Report<'a> {
    pub(super) fn new(command: &str, execution: &'a Execution) -> Self {
        let left = execution.left_processes.then_some(LEFT_PROCESSES);
        Self {
            command: excerpt(command, MAX_ECHO_BYTES),
            argv: None,
            shell: None,
            stdout: &execution.stdout,
            stderr: &execution.stderr,
            exit_code: execution.ending.map_or(-1, Ending::exit_code),
            duration_seconds: execution.duration.as_micros() as f64 / 1e6,
            timed_out: execution.ending == Some(Ending::TimedOut),
            truncated: execution.truncated,
            workdir: execution.decision.metadata.workdir.as_deref(),
            sandboxed: execution.level != SandboxLevel::None,
            sandbox: execution.level.to_string(),
            notes: execution.remarks.iter().map(String::as_str).chain(left).collect(),
            policy_decision: &execution.decision,
            code: None,
        }
    }

    /// Without `argv`, the command was a line for the shell.
    pub(super) fn with_argv(self, argv: Option<Vec<String>>) -> Self {
        let shell = Some(argv.is_none());
        let argv = argv.filter(|argv| json!(argv).to_string().len() <= MAX_ECHO_BYTES);
        Self { argv, shell, ..self }
    }

    pub(super) fn with_code(self, code: &str) -> Self {
        Self { code: Some(excerpt(code, MAX_ECHO_BYTES)), ..self }
    }
}

/// Has the policy judge `invocation`, asks for approval if the policy requires it, and has `start`
/// run it in the conversation's sandbox.
pub(super) async fn start_under_policy<T, F: Future<Output = io::Result<T>>>(
    policy: &ShellPolicy,
    invocation: Invocation,
    context: &ToolContext,
    start: impl FnOnce(Prepared) -> F,
) -> Result<T, ToolError> {
    let question = policy.requires_approval().then(|| invocation.text());
    let program = invocation.program().to_owned();
    let mut authorized = policy.authorize(invocation).map_err(refusal_error)?;
    if let Some(command) = question {
        let data = json!({"command": command, "policyDecision": authorized.decision});
        context.ask(Request::approval(format!("Run this?\n{command}")).with_data(data))?;
        authorized.approve();
    }
    let decision = authorized.decision.clone();
    let prepared = authorized.prepare(|| context.state::<Conversation>()).await;
    let prepared = prepared.map_err(|error| format!("Cannot prepare the sandbox: {error}."))?;
    start(prepared).await.map_err(|error| {
        start_error(&program, &error).with_metadata("policyDecision", json!(decision))
    })
}

/// Runs `invocation` to its end. A cancelled call still returns what the command wrote.
pub(super) async fn run_under_policy(
    policy: &ShellPolicy,
    invocation: Invocation,
    context: &ToolContext,
) -> Result<Execution, ToolError> {
    let run = |prepared: Prepared| prepared.run(context.cancelled());
    unless_breached(start_under_policy(policy, invocation, context, run).await?)
}

/// Fails a call during which, or before which, a protected path was changed.
pub(super) fn unless_breached(execution: Execution) -> Result<Execution, ToolError> {
    let Execution { breaches, stdout, stderr, level, .. } = &execution;
    if breaches.is_empty() {
        return Ok(execution);
    }
    let message = format!("{}\n{stdout}{stderr}", breaches.join("\n"));
    let error = ToolError::new(ErrorKind::PolicyDenied, message.trim_end());
    Err(error.with_metadata("sandboxed", true).with_metadata("sandbox", level.to_string()))
}

/// The tools of `group`, with time for what `policy` allows and with `rules` told to the model.
pub(super) fn fit_to_policy(
    group: impl ToolGroup,
    policy: &ShellPolicy,
    rules: &str,
) -> Vec<AnyTool> {
    // The policy's own limit is to come before the executor's.
    let timeout = policy.max_timeout().saturating_add(Duration::from_secs(30));
    let fit = |tool: AnyTool| {
        let description = format!("{} {rules}", crate::Tool::definition(&tool).description());
        tool.with_description(description.trim_end()).with_timeout(timeout)
    };
    group.into_tools().into_iter().map(fit).collect()
}

pub(super) fn invalid(message: impl Into<String>) -> ToolError {
    ToolError::new(ErrorKind::InvalidArguments, message.into())
}

fn refusal_error(refusal: Refusal) -> ToolError {
    match refusal {
        Refusal::Denied(decision) => ToolError::new(ErrorKind::PolicyDenied, &decision.reason)
            .with_details(json!(decision))
            .with_metadata("policyDecision", json!(decision)),
        Refusal::Invalid(message) => invalid(message),
    }
}

fn start_error(program: &str, error: &io::Error) -> ToolError {
    let kind = match error.kind() {
        io::ErrorKind::NotFound => ErrorKind::custom("not_found"),
        io::ErrorKind::ArgumentListTooLong => {
            return invalid("The command is too long for the system: put it in a file.");
        }
        _ => ErrorKind::Internal,
    };
    ToolError::new(kind, format!("Cannot start '{program}': {error}."))
}
