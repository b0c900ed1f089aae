//! The background jobs of `bash`, and the three commands that tend them.
//!
//! Those commands are answered here and never reach a shell, so they work under every policy.

use std::time::Duration;

use crate::builtins::commands::{start_under_policy, unless_breached};
use crate::io::runtime::{sleep, until};
use crate::io::text::shortened;
use crate::process::{Conversation, Ending, Execution, Invocation, ShellPolicy};
use crate::{ErrorKind, ToolContext, ToolError};

const SHOWN_COMMAND_CHARS: usize = 200;

/// Starts a job, and says how to tend it.
pub(super) async fn start(
    policy: &ShellPolicy,
    line: &str,
    workdir: Option<&str>,
    context: &ToolContext,
) -> Result<(Execution, String), ToolError> {
    // With a `&` of its own, the line would end at once and take its process along.
    let bare = line.trim_end().strip_suffix('&').filter(|rest| !rest.ends_with(['&', '\\']));
    let (line, limit) = (bare.unwrap_or(line), policy.max_timeout());
    let invocation = Invocation::merged_line(line, workdir, limit);
    let conversation = context.state::<Conversation>();
    let start = |prepared| conversation.jobs.start(line, prepared);
    let (number, job) = start_under_policy(policy, invocation, context, start).await?;
    let status = format!(
        "Started job {number}, which may run for {} seconds. Call bash with just `jobs %{number}` \
         to read its new output, `wait %{number}` to wait for its end, or `kill %{number}` to stop \
         it.\n",
        limit.as_secs_f64()
    );
    Ok((job.announcement(), status))
}

pub(super) enum Order {
    List,
    WaitForAll,
    Read(u64),
    Wait(u64),
    Stop(u64),
}

impl Order {
    pub(super) fn parse(line: &str) -> Option<Self> {
        let number = |word: &str| word.strip_prefix('%')?.parse().ok();
        match line.split_whitespace().take(4).collect::<Vec<_>>()[..] {
            ["jobs"] | ["jobs", "-l"] => Some(Self::List),
            ["wait"] => Some(Self::WaitForAll),
            ["jobs", job] => number(job).map(Self::Read),
            ["wait", job] => number(job).map(Self::Wait),
            ["kill", job] | ["kill", "-9" | "-15" | "-KILL" | "-TERM", job] => {
                number(job).map(Self::Stop)
            }
            _ => None,
        }
    }

    /// The job's new output if the order is about one, and how things stand.
    pub(super) async fn carry_out(
        self,
        context: &ToolContext,
        patience: Duration,
    ) -> Result<(Option<Execution>, String), ToolError> {
        let jobs = context.state::<Conversation>().jobs.all();
        let (Self::Read(number) | Self::Wait(number) | Self::Stop(number)) = self else {
            if matches!(self, Self::WaitForAll) {
                let all_ended = async {
                    for job in jobs.values() {
                        job.ended().await;
                    }
                };
                let _ = until(all_ended, sleep(patience)).await;
            }
            let lines = jobs.iter().map(|(number, job)| {
                let state = if job.is_running() { "running" } else { "ended" };
                format!("%{number} {state}: {}\n", shortened(&job.line, SHOWN_COMMAND_CHARS))
            });
            return Ok((None, if jobs.is_empty() { "No jobs.".into() } else { lines.collect() }));
        };
        let missing = || format!("This conversation has no job {number}. `jobs` lists them.");
        let job = jobs.get(&number);
        let job = job.ok_or_else(|| ToolError::new(ErrorKind::custom("not_found"), missing()))?;
        match self {
            Self::Wait(_) => drop(until(job.ended(), sleep(patience)).await),
            Self::Stop(_) => {
                job.stop();
                job.ended().await;
            }
            Self::List | Self::WaitForAll | Self::Read(_) => {}
        }
        let execution = unless_breached(job.report())?;
        let state = match execution.ending {
            None => "is running".into(),
            Some(Ending::Exited(code)) => format!("ended with exit code {code}"),
            Some(Ending::TimedOut) => "was stopped at the policy's time limit".into(),
            Some(Ending::Cancelled) => "was stopped".into(),
        };
        Ok((Some(execution), format!("Job {number} {state}.\n")))
    }
}
