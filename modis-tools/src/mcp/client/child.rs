//! The process of a server on stdio.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStdout;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::io::lock;
use crate::io::net::Secrets;
use crate::mcp::ServerConfig;
use crate::mcp::lines::{Input, Output};
use crate::process::{Child, Command};

/// What launchers such as `npx`, `uvx` and `docker` need, beyond what every program does.
const PASSED_ON: &str = "SHELL TERM XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR \
    DISPLAY WAYLAND_DISPLAY DOCKER_HOST HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy \
    no_proxy SSL_CERT_DIR SSL_CERT_FILE NODE_EXTRA_CA_CERTS APPDATA LOCALAPPDATA HOMEDRIVE HOMEPATH \
    USERNAME PROCESSOR_ARCHITECTURE";

/// How much of the end of stderr an error quotes.
const LAST_WORDS_BYTES: usize = 1_000;
/// A longer line of stderr is read in pieces.
const MAX_LINE_BYTES: u64 = 64 << 10;
const EXIT_WAIT: Duration = Duration::from_secs(2);
const STOP_GRACE: Duration = Duration::from_secs(1);

/// A running server. Dropping it ends its whole tree of processes.
pub(super) struct ServerProcess {
    child: tokio::sync::Mutex<Child>,
    stderr: Arc<Stderr>,
}

#[derive(Default)]
struct Stderr {
    tail: Mutex<String>,
    ended: CancellationToken,
}

impl ServerProcess {
    pub(super) fn start(
        name: &str,
        program: &str,
        config: &ServerConfig,
    ) -> Result<(Self, (Input, Output)), String> {
        if let Some(workdir) = config.workdir.as_ref().filter(|workdir| !workdir.is_dir()) {
            return Err(format!("its `cwd`, {}, is not a folder", workdir.display()));
        }
        let mut child =
            command(program, config).spawn().map_err(|error| unstarted(program, &error))?;
        let (Some(stdin), Some(stdout), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("`spawn` pipes all three streams")
        };
        let stderr = Arc::new(Stderr::default());
        tokio::spawn(stderr.clone().read(errors, name.to_owned(), config.secrets.clone()));
        Ok((Self { child: child.into(), stderr }, (Box::new(stdout), Box::new(stdin))))
    }

    /// How the process ended, once its stdout has closed.
    pub(super) async fn ending(&self) -> String {
        let code = timeout(EXIT_WAIT, async { self.child.lock().await.wait().await }).await;
        let ending = match code {
            Ok(Ok(code @ 0..)) => format!("it exited with code {code}"),
            Ok(Ok(signal)) => format!("it was ended by signal {}", signal.unsigned_abs()),
            _ => return format!("it closed its stdout{}", self.last_words()),
        };
        _ = timeout(EXIT_WAIT, self.stderr.ended.cancelled()).await;
        ending + &self.last_words()
    }

    /// The end of its stderr, as a clause to add to an error.
    pub(super) fn last_words(&self) -> String {
        match lock(&self.stderr.tail).trim() {
            "" => String::new(),
            tail => format!(" (its stderr ends: {tail})"),
        }
    }

    /// Waits for the process to end of itself, as one does whose stdin is closed, and then ends it.
    pub(super) async fn stop(&self) {
        let mut child = self.child.lock().await;
        if timeout(EXIT_WAIT, child.wait()).await.is_err() {
            child.stop(STOP_GRACE).await;
        }
    }
}

fn command(program: &str, config: &ServerConfig) -> Command {
    let mut command = Command::new(program).with_args(&config.args);
    if !config.inherits_env {
        let ours =
            PASSED_ON.split_whitespace().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command =
            ours.fold(command.with_minimal_env(), |all, (name, value)| all.with_env(name, value));
    }
    command = config.env.iter().fold(command, |all, (name, value)| all.with_env(name, value));
    config.workdir.iter().fold(command, Command::with_workdir)
}

fn unstarted(program: &str, error: &io::Error) -> String {
    if error.kind() == io::ErrorKind::NotFound && program.contains(' ') {
        return format!(
            "there is no program called `{program}`; `command` is the program alone, and its arguments go in `args`"
        );
    }
    format!("`{program}` cannot be started: {error}")
}

impl Stderr {
    /// Logs each line, and keeps the last ones. A server whose stderr is not read would block on it.
    async fn read(self: Arc<Self>, stream: ChildStdout, server: String, secrets: Secrets) {
        let (mut stream, mut line) = (BufReader::new(stream), Vec::new());
        while let Ok(1..) = (&mut stream).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await {
            let text = secrets.hide(&String::from_utf8_lossy(&line));
            line.clear();
            tracing::debug!(server, "{}", text.trim_end());
            let mut tail = lock(&self.tail);
            tail.push_str(&text);
            let excess = tail.ceil_char_boundary(tail.len().saturating_sub(LAST_WORDS_BYTES));
            tail.drain(..excess);
        }
        self.ended.cancel();
    }
}
