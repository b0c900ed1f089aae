//! The host's side of a worker: its process, its pipes, and the time that its script has left.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

use super::messages::{GREETING, Report, WORKER_FLAG, to_line};
use super::{engine, past_limit};
use crate::io::runtime::{sleep, until};
use crate::process::{Child, Command};
use crate::{ErrorKind, ToolError};

/// The most bytes of a call's arguments, a line of the log or a returned value, as they are sent.
const MAX_REPORT_BYTES: u64 = 16 << 20;
const MAX_STARTUP: Duration = Duration::from_secs(30);
const ADVICE: &str = "must call `modis_tools::builtins::enable_scripts()` first thing in `main`";

/// Its process ends when this is dropped, or when the host dies.
pub(super) struct Worker {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    time_limit: Duration,
    time_left: Duration,
}

impl Worker {
    /// Starts `program`, or else this program again.
    pub(super) async fn start(
        program: Option<&Path>,
        time_limit: Duration,
    ) -> Result<Self, ToolError> {
        let program = match program {
            Some(program) => program.to_owned(),
            // Without the call, the new process would do all that this one does.
            None if !engine::IS_OWN_WORKER.load(Ordering::Relaxed) => {
                return Err(format!("To run scripts, this program {ADVICE}.").into());
            }
            None => own_program()?,
        };
        let command = Command::new(&program).with_args([WORKER_FLAG]).with_minimal_env();
        let loader_path = ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"];
        let variables = loader_path.iter().filter_map(|key| Some((key, std::env::var_os(key)?)));
        let command = variables.fold(command, |command, (key, value)| command.with_env(key, value));
        let mut child = command.with_env("TZ", "UTC0").spawn().map_err(|error| {
            format!("The worker for scripts, {}, did not start: {error}", program.display())
        })?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or("The worker for scripts has no pipes.")?;

        let (mut output, mut greeting) = (BufReader::new(output), [0; GREETING.len()]);
        let _ = until(output.read_exact(&mut greeting), sleep(MAX_STARTUP)).await;
        if greeting != GREETING.as_bytes() {
            return Err(ToolError::from(format!(
                "{} is no worker for scripts. It {ADVICE}, with this release of modis-tools.",
                program.display()
            )));
        }
        Ok(Self { child, input, output, time_limit, time_left: time_limit })
    }

    pub(super) async fn send(&mut self, message: &impl Serialize) -> Result<(), ToolError> {
        let line = to_line(message);
        let sending = async {
            self.input.write_all(&line).await?;
            self.input.flush().await
        };
        let sent = timed(&mut self.time_left, sending).await;
        self.check(sent)
    }

    pub(super) async fn receive(&mut self) -> Result<Report, ToolError> {
        let (mut line, mut capped) = (Vec::new(), (&mut self.output).take(MAX_REPORT_BYTES));
        let read = timed(&mut self.time_left, capped.read_until(b'\n', &mut line)).await;
        if self.check(read)? as u64 == MAX_REPORT_BYTES {
            let most = MAX_REPORT_BYTES >> 20;
            return Err(past_limit(format!("{most} MiB in one value that it passes on")));
        }
        self.check(Some(serde_json::from_slice(&line).map_err(io::Error::from)))
    }

    /// Ends the process without blocking this thread, as a drop would.
    pub(super) async fn end(mut self) {
        self.child.stop(Duration::ZERO).await;
    }

    /// Says why an exchange came to nothing.
    fn check<T>(&self, outcome: Option<io::Result<T>>) -> Result<T, ToolError> {
        let timed_out = || {
            let message =
                format!("The script timed out after computing for {:?}.", self.time_limit);
            ToolError::new(ErrorKind::Timeout, message)
        };
        let crashed = |_| ToolError::new(ErrorKind::Panic, "The script's engine crashed.");
        outcome.ok_or_else(timed_out)?.map_err(crashed)
    }
}

/// Awaits `work` on the script's time. Gives nothing if that runs out.
async fn timed<T>(time_left: &mut Duration, work: impl Future<Output = T>) -> Option<T> {
    let (started, limit) = (Instant::now(), *time_left);
    // Checked apart from the timer, which a worker that never stops talking would always beat.
    if limit.is_zero() {
        return None;
    }
    let done = until(work, async { sleep(limit).await }).await;
    *time_left = limit.saturating_sub(started.elapsed());
    done.ok()
}

fn own_program() -> io::Result<PathBuf> {
    // This name still leads to the running program after an upgrade has replaced its file.
    match cfg!(target_os = "linux") {
        true => Ok("/proc/self/exe".into()),
        false => std::env::current_exe(),
    }
}
