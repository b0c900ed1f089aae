//! Describes a program to run, and runs it to its end within limits on time and output.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::time::{sleep, timeout};

use super::capture::{Captured, fill};
use super::environment::Environment;
use super::platform::Confinement;
use super::{Child, ResourceLimits, paths};
use crate::io::lock;

pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_OUTPUT_BYTES: usize = 1 << 20;
/// How long a command that must stop gets to clean up before it is killed.
const STOP_GRACE: Duration = Duration::from_millis(500);
/// How long to keep reading after the end. Only a process that escaped the tree can hold a pipe
/// open for that long.
const DRAIN_WAIT: Duration = Duration::from_millis(250);

/// A program to run. It never shares our stdin or our terminal.
pub(crate) struct Command {
    program: PathBuf,
    pub(super) args: Vec<OsString>,
    /// Whether `args` are a shell's, which on Windows must reach it without quoting.
    pub(super) is_shell: bool,
    pub(super) workdir: Option<PathBuf>,
    pub(super) environment: Environment,
    pub(super) limits: ResourceLimits,
    pub(super) confinement: Option<Arc<Confinement>>,
    /// Whether stderr goes to stdout's pipe, so that the two keep their order.
    pub(super) merges_streams: bool,
    input: Option<Vec<u8>>,
    timeout: Duration,
    output_limit: usize,
}

/// How a command came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// With this code, or minus the number of the signal that ended it.
    Exited(i32),
    TimedOut,
    Cancelled,
}

impl Ending {
    /// The exit code, or -1 if we stopped the command.
    pub(crate) fn exit_code(self) -> i32 {
        match self {
            Self::Exited(code) => code,
            Self::TimedOut | Self::Cancelled => -1,
        }
    }
}

/// What a command wrote until its end.
#[derive(Debug)]
pub(crate) struct Output {
    pub(crate) stdout: Captured,
    pub(crate) stderr: Captured,
    pub(crate) ending: Ending,
}

impl Command {
    /// A bare name is looked up on the command's `PATH`; other paths start at its workdir.
    pub(crate) fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            is_shell: false,
            workdir: None,
            environment: Environment::inherited(),
            limits: ResourceLimits::new(),
            confinement: None,
            merges_streams: false,
            input: None,
            timeout: DEFAULT_TIMEOUT,
            output_limit: DEFAULT_OUTPUT_BYTES,
        }
    }

    pub(crate) fn with_args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub(crate) fn with_workdir(mut self, workdir: impl Into<PathBuf>) -> Self {
        self.workdir = Some(workdir.into());
        self
    }

    pub(crate) fn with_env(mut self, key: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.set(key, value);
        self
    }

    /// Starts again from only those of our variables that programs need in order to run.
    pub(crate) fn with_minimal_env(mut self) -> Self {
        self.environment = Environment::minimal();
        self
    }

    pub(crate) fn with_limits(mut self, limits: ResourceLimits) -> Self {
        self.limits = limits;
        self
    }

    /// Gives `run` bytes to write to stdin, which is otherwise empty.
    pub(crate) fn with_input(mut self, input: Vec<u8>) -> Self {
        self.input = Some(input);
        self
    }

    /// Limits the time that `run` takes: 30 seconds by default.
    pub(crate) fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Limits the bytes that `run` keeps whole from each stream: 1 MiB by default.
    pub(crate) fn with_output_limit(mut self, bytes: usize) -> Self {
        self.output_limit = bytes;
        self
    }

    /// Starts the program with all three streams piped, and leaves it running.
    pub(crate) fn spawn(&self) -> io::Result<Child> {
        Child::start(self, true)
    }

    /// Runs the program until it exits, its time is up or `cancelled` completes. No process of
    /// its tree is left then, nor when this future is dropped.
    pub(crate) async fn run(self, cancelled: impl Future<Output = ()>) -> io::Result<Output> {
        let output = self.new_output();
        let (ending, _) = self.attend(self.start()?, &output, cancelled).await?;
        let [stdout, stderr] = output.map(|stream| lock(&stream).take());
        Ok(Output { stdout, stderr, ending })
    }

    /// Room for stdout and stderr.
    pub(super) fn new_output(&self) -> [Mutex<Captured>; 2] {
        [(); 2].map(|()| Mutex::new(Captured::new(self.output_limit)))
    }

    pub(super) fn start(&self) -> io::Result<Child> {
        Child::start(self, self.input.is_some())
    }

    /// The rest of `run`, with output that others can read meanwhile. Also says whether the program
    /// left processes to be killed.
    pub(super) async fn attend(
        &self,
        mut child: Child,
        [stdout, stderr]: &[Mutex<Captured>; 2],
        cancelled: impl Future<Output = ()>,
    ) -> io::Result<(Ending, bool)> {
        let ending = {
            let feeding = feed(child.stdin.take(), self.input.as_deref().unwrap_or_default());
            let reading = (fill(stdout, child.stdout.take()), fill(stderr, child.stderr.take()));
            let mut piping = pin!(async { tokio::join!(feeding, reading.0, reading.1) });
            let mut ending = pin!(see_out(&mut child, self.timeout, cancelled));
            tokio::select! {
                biased;
                ending = &mut ending => {
                    let _ = timeout(DRAIN_WAIT, piping).await;
                    ending?
                }
                _ = &mut piping => ending.await?,
            }
        };
        Ok((ending, child.left_processes()))
    }

    /// The file to execute.
    pub(crate) fn locate(&self) -> io::Result<PathBuf> {
        if !paths::is_bare_name(&self.program) {
            let workdir = self.workdir.clone().unwrap_or_default();
            return std::path::absolute(workdir.join(&self.program));
        }
        paths::search(&self.program, self.environment.search_path()).ok_or_else(|| {
            let message = format!("no program named '{}' is on PATH", self.program.display());
            io::Error::new(io::ErrorKind::NotFound, message)
        })
    }
}

/// Runs `future` on this thread, with a runtime of its own. Any other runtime's thread could be the
/// very one that waits for us.
pub(super) fn block_on<F: Future>(future: F) -> io::Result<F::Output> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(future))
}

async fn feed(stdin: Option<ChildStdin>, input: &[u8]) {
    if let Some(mut stdin) = stdin {
        // A program may exit without reading its input; its exit code tells the rest.
        let _ = stdin.write_all(input).await;
        let _ = stdin.flush().await;
    }
}

async fn see_out(
    child: &mut Child,
    limit: Duration,
    cancelled: impl Future<Output = ()>,
) -> io::Result<Ending> {
    let ending = tokio::select! {
        biased;
        code = child.wait() => return code.map(Ending::Exited),
        () = cancelled => Ending::Cancelled,
        () = sleep(limit) => Ending::TimedOut,
    };
    child.stop(STOP_GRACE).await;
    Ok(ending)
}
