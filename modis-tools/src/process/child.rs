//! A running program with its pipes, and everything that it starts.

use std::io::{self, PipeReader, PipeWriter};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;

use super::Command;
use super::platform::{Handle, Streams, Tree};

/// How long killed processes get to disappear. Only one stuck in the kernel needs it all.
const KILL_WAIT: Duration = Duration::from_secs(1);

/// A running program. Its whole tree of processes ends when it exits or when this is dropped.
#[derive(Debug)]
pub(crate) struct Child {
    pub(crate) stdin: Option<ChildStdin>,
    pub(crate) stdout: Option<ChildStdout>,
    /// `None` when the streams are merged.
    pub(crate) stderr: Option<ChildStdout>,
    tree: Tree,
}

impl Child {
    pub(super) fn start(command: &Command, piped_stdin: bool) -> io::Result<Self> {
        let (their_stdin, stdin) = piped_stdin.then(io::pipe).transpose()?.unzip();
        let (stdout, their_stdout) = io::pipe()?;
        let (stderr, their_stderr) = if command.merges_streams {
            (None, their_stdout.try_clone()?)
        } else {
            io::pipe().map(|(reader, writer)| (Some(reader), writer))?
        };
        let streams = Streams { stdin: their_stdin, stdout: their_stdout, stderr: their_stderr };
        Ok(Self {
            stdin: stdin.map(async_writer).transpose()?,
            stdout: Some(async_reader(stdout)?),
            stderr: stderr.map(async_reader).transpose()?,
            tree: Tree::spawn(&command.locate()?, command, streams)?,
        })
    }

    /// Waits for the program to exit, and returns its code, or minus the signal that ended it.
    /// The future may be dropped and made again.
    pub(crate) async fn wait(&mut self) -> io::Result<i32> {
        self.tree.wait().await
    }

    /// Whether processes were left to kill when the program had exited.
    pub(super) fn left_processes(&self) -> bool {
        self.tree.left_processes()
    }

    /// A process that kills the program's group if we die in a way that nothing else would notice,
    /// as by the OOM killer. The caller kills it once the program has ended.
    pub(super) fn lifeline(&self) -> io::Result<Option<tokio::process::Child>> {
        let Some(group) = self.tree.loose_group() else { return Ok(None) };
        let mut shell = tokio::process::Command::new(super::platform::DEFAULT_SHELL);
        shell.args(["-c", r#"read -r line; kill -s KILL -- "-$0""#, &group.to_string()]);
        shell.env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        shell.process_group(0);
        shell.kill_on_drop(true).spawn().map(Some)
    }

    /// Asks the processes to end, which lets them remove their lock files, and kills those that
    /// are left after `grace`.
    pub(crate) async fn stop(&mut self, grace: Duration) {
        self.tree.terminate();
        if timeout(grace, self.tree.wait()).await.is_err() {
            self.tree.kill();
            let _ = timeout(KILL_WAIT, self.tree.wait()).await;
        }
    }
}

fn async_reader(pipe: PipeReader) -> io::Result<ChildStdout> {
    ChildStdout::from_std(Handle::from(pipe).into())
}

fn async_writer(pipe: PipeWriter) -> io::Result<ChildStdin> {
    ChildStdin::from_std(Handle::from(pipe).into())
}

#[cfg(all(test, unix))]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn a_long_lived_child_talks_until_it_is_stopped() {
        let mut child = Command::new("cat").spawn().unwrap();
        let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        stdin.write_u8(7).await.unwrap();
        assert_eq!(stdout.read_u8().await.unwrap(), 7);
        child.stop(Duration::from_secs(60)).await;
        assert_eq!(child.wait().await.unwrap(), -libc::SIGTERM);
    }

    #[tokio::test]
    async fn merged_streams_keep_their_order_and_an_excess_is_reported() {
        for (limit, expected) in [(6, Some(b"1\n2\n3\n".to_vec())), (5, None)] {
            let command = Command::new("sh").with_args(["-c", "echo 1; echo 2 >&2; echo 3"]);
            let mut command = command.with_output_limit(limit);
            command.merges_streams = true;
            let output = command.run(std::future::pending()).await.unwrap();
            assert_eq!(output.stdout.into_bytes(), expected);
        }
    }
}
