//! An allowed command, from its place in a sandbox to what a model is told of it.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{io, mem};

use super::decision::{Action, Decision};
use super::setup::Setup;
use super::{Conversation, SandboxLevel, ShellPolicy};
use crate::io::net::Secrets;
use crate::io::{lock, runtime};
use crate::process::capture::Captured;
use crate::process::environment::Environment;
use crate::process::notices::Notices;
use crate::process::platform::Watch;
use crate::process::{Child, Command, Ending};

pub(super) const DEFAULT_OUTPUT_CHARS: usize = 20_000;

/// The bytes of JSON that a stream may take for each character that it may have. Two streams of
/// the default length then fit under the executor's default cap, whatever they hold.
const JSON_BYTES_PER_CHAR: usize = 3;
/// How often the protected paths are checked while a command runs.
const CHECK_INTERVAL: Duration = Duration::from_millis(500);
/// What programs say when they run into a mount.
const MOUNT_ERRORS: [&str; 2] = ["Read-only file system", "Device or resource busy"];
const PROTECTED: &str = "The sandbox keeps some paths as they are: all outside the project, git's \
    config and hooks, env files, and the host's own configuration and skills. For git's settings, \
    `git config --global` works.";

/// An invocation that its policy allows, perhaps subject to approval.
pub(crate) struct Authorized {
    pub(crate) decision: Decision,
    pub(super) command: Command,
    pub(super) env: BTreeMap<String, String>,
    pub(super) max_output_chars: usize,
    pub(super) has_ampersand: bool,
    pub(super) policy: ShellPolicy,
}

impl Authorized {
    pub(crate) fn approve(&mut self) {
        self.decision.action = Action::Allow;
        self.decision.reason = "Allowed by policy, and approved.".into();
    }

    /// Places the command in its conversation's sandbox, if its policy has one.
    pub(crate) async fn prepare(
        self,
        conversation: impl FnOnce() -> Arc<Conversation>,
    ) -> io::Result<Prepared> {
        let Self { decision, mut command, env, max_output_chars, has_ampersand, policy } = self;
        let level = policy.sandbox_level();
        // With the user's own settings, every `git commit` leaves a process for a moment.
        let minds_leftovers = has_ampersand || policy.profile.confines();
        let (mut setup, mut watch) = (None, None);
        if policy.profile.confines() {
            let conversation = conversation();
            let enter = |setup: Arc<Setup>| -> io::Result<_> {
                Ok((setup.watch()?.map(Arc::new), Some(setup)))
            };
            (watch, setup) = match conversation.ready(&policy) {
                Some(setup) => enter(setup)?,
                None => {
                    let build = move || enter(conversation.setup(&policy)?);
                    runtime::handle().spawn_blocking(build).await??
                }
            };
        }
        command.confinement = setup.as_ref().and_then(|setup| setup.confinement());
        command.environment = match &setup {
            Some(setup) => setup.environment.clone(),
            None => Environment::inherited().unattended(),
        };
        let command = env.into_iter().fold(command, |it, (key, value)| it.with_env(key, value));
        let notices = command.confinement.as_ref().map(|sandbox| sandbox.notices());
        let reporter = Reporter { decision, level, max_output_chars, minds_leftovers, notices };
        Ok(Prepared { command, reporter, watch, _setup: setup })
    }
}

/// A command that is ready to start.
pub(crate) struct Prepared {
    pub(super) command: Command,
    pub(super) reporter: Reporter,
    watch: Option<Arc<Watch>>,
    /// Keeps the private folders in place while the command runs.
    _setup: Option<Arc<Setup>>,
}

impl Prepared {
    pub(crate) async fn run(self, cancelled: impl Future<Output = ()>) -> io::Result<Execution> {
        let (started, output) = (Instant::now(), self.command.new_output());
        let ending = self.attend(self.command.start()?, &output, cancelled).await?;
        Ok(self.reporter.report(&output, Some(ending), started.elapsed()))
    }

    /// Sees the command to its end, with an eye on the protected paths. Also says whether it left
    /// processes to be killed.
    pub(super) async fn attend(
        &self,
        child: Child,
        output: &[Mutex<Captured>; 2],
        cancelled: impl Future<Output = ()>,
    ) -> io::Result<(Ending, bool)> {
        let running = self.command.attend(child, output, cancelled);
        let Some(watch) = &self.watch else { return running.await };
        let aside = async |step: fn(&Watch)| {
            if watch.is_quiet() {
                return step(watch);
            }
            let watch = watch.clone();
            let _ = runtime::handle().spawn_blocking(move || step(&watch)).await;
        };
        let checking = async {
            loop {
                tokio::time::sleep(CHECK_INTERVAL).await;
                aside(Watch::check).await;
            }
        };
        let Ok::<_, Infallible>(ending) = runtime::until(running, checking).await;
        aside(Watch::end).await;
        ending
    }
}

/// Makes an [`Execution`] of what a command wrote.
#[derive(Clone)]
pub(super) struct Reporter {
    decision: Decision,
    level: SandboxLevel,
    max_output_chars: usize,
    minds_leftovers: bool,
    notices: Option<Arc<Notices>>,
}

impl Reporter {
    /// Takes what is in `output`, and what the sandbox has to tell.
    pub(super) fn report(
        &self,
        output: &[Mutex<Captured>; 2],
        ending: Option<(Ending, bool)>,
        duration: Duration,
    ) -> Execution {
        let mut secrets = Secrets::held();
        let (mut breaches, mut remarks) = (Vec::new(), Vec::new());
        if let Some(notices) = &self.notices {
            secrets.include(&lock(&notices.secrets));
            breaches = mem::take(&mut *lock(&notices.breaches));
            remarks = mem::take(&mut *lock(&notices.remarks));
        }
        let max_chars = self.max_output_chars;
        let max_bytes = max_chars.max(DEFAULT_OUTPUT_CHARS).saturating_mul(JSON_BYTES_PER_CHAR);
        let [(stdout, cut_stdout), (stderr, cut_stderr)] = output.each_ref().map(|stream| {
            let captured = lock(stream).take();
            captured.without(&secrets).text_for_json(max_chars, max_bytes)
        });
        let met_a_mount = MOUNT_ERRORS.iter().any(|it| stdout.contains(it) || stderr.contains(it));
        let has_failed = matches!(ending, Some((Ending::Exited(1..), _)));
        if self.level == SandboxLevel::Namespaces && met_a_mount && has_failed {
            remarks.push(PROTECTED.into());
        }
        Execution {
            stdout,
            stderr,
            truncated: cut_stdout || cut_stderr,
            ending: ending.map(|(ending, _)| ending),
            left_processes: self.minds_leftovers
                && matches!(ending, Some((Ending::Exited(_), true))),
            duration,
            breaches,
            remarks,
            ..self.blank()
        }
    }

    /// A command that has done nothing yet.
    pub(super) fn blank(&self) -> Execution {
        Execution {
            stdout: String::new(),
            stderr: String::new(),
            truncated: false,
            ending: None,
            left_processes: false,
            duration: Duration::ZERO,
            level: self.level,
            decision: self.decision.clone(),
            breaches: Vec::new(),
            remarks: Vec::new(),
        }
    }
}

/// What came of running a command under a policy.
#[derive(Debug)]
pub(crate) struct Execution {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    pub(crate) truncated: bool,
    /// `None` for a job that still runs.
    pub(crate) ending: Option<Ending>,
    /// Whether processes were still running when the command exited, and so were killed.
    pub(crate) left_processes: bool,
    pub(crate) duration: Duration,
    pub(crate) level: SandboxLevel,
    pub(crate) decision: Decision,
    /// The protected paths that were changed, a few sentences each.
    pub(crate) breaches: Vec<String>,
    /// Why something may not have worked.
    pub(crate) remarks: Vec<String>,
}
