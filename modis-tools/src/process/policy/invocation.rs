//! A command on its way: as a model asked for it, as a policy allowed it, and as it ran.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::decision::{Action, Decision};
use super::script;
use super::setup::Setup;
use crate::process::{Command, Ending};

pub(super) const DEFAULT_OUTPUT_CHARS: usize = 20_000;

/// The bytes of JSON that a stream may take for each character that it may have. Two streams of
/// the default length then fit under the executor's default cap, whatever they hold.
const JSON_BYTES_PER_CHAR: usize = 3;

/// What a model asked to run. None of it is trusted.
#[derive(Clone)]
pub(crate) struct Invocation {
    pub(super) form: Form,
    pub(super) workdir: Option<String>,
    pub(super) env: BTreeMap<String, String>,
    pub(super) timeout: Option<Duration>,
    pub(super) max_output_chars: Option<usize>,
    pub(super) input: Option<String>,
    pub(super) merges_streams: bool,
}

#[derive(Clone)]
pub(super) enum Form {
    Argv(Vec<String>),
    Line {
        line: String,
        /// Whether a policy without a shell refuses it, rather than split it into arguments.
        needs_shell: bool,
    },
}

impl Invocation {
    pub(crate) fn argv(argv: Vec<String>) -> Self {
        Self::new(Form::Argv(argv))
    }

    pub(crate) fn shell(line: impl Into<String>) -> Self {
        Self::new(Form::Line { line: line.into(), needs_shell: true })
    }

    /// A shell line from a tool that has no `argv`. Under a policy without a shell it still runs,
    /// if it is one plain command.
    #[cfg(feature = "files")]
    pub(crate) fn line(line: impl Into<String>) -> Self {
        Self::new(Form::Line { line: line.into(), needs_shell: false })
    }

    fn new(form: Form) -> Self {
        Self {
            form,
            workdir: None,
            env: BTreeMap::new(),
            timeout: None,
            max_output_chars: None,
            input: None,
            merges_streams: false,
        }
    }

    pub(crate) fn with_workdir(mut self, workdir: Option<&str>) -> Self {
        self.workdir = workdir.filter(|workdir| !workdir.is_empty()).map(Into::into);
        self
    }

    pub(crate) fn with_env(mut self, env: BTreeMap<String, String>) -> Self {
        self.env = env;
        self
    }

    pub(crate) fn with_timeout(mut self, timeout: Option<Duration>) -> Self {
        self.timeout = timeout;
        self
    }

    pub(crate) fn with_max_output_chars(mut self, characters: Option<usize>) -> Self {
        self.max_output_chars = characters;
        self
    }

    /// Gives an interpreter its source on stdin, where no limit on arguments applies.
    pub(crate) fn with_source(mut self, source: impl Into<String>) -> Self {
        self.input = Some(source.into());
        self
    }

    #[cfg(feature = "files")]
    pub(crate) fn merging_streams(mut self) -> Self {
        self.merges_streams = true;
        self
    }

    /// What runs, as a person should see it before approving.
    pub(crate) fn text(&self) -> String {
        match (&self.form, &self.input) {
            (_, Some(source)) => format!("{}:\n{source}", self.program()),
            (Form::Argv(argv), None) => script::join(argv),
            (Form::Line { line, .. }, None) => line.clone(),
        }
    }

    /// The first word.
    pub(crate) fn program(&self) -> &str {
        match &self.form {
            Form::Argv(argv) => argv.first().map_or("", String::as_str),
            Form::Line { line, .. } => script::loose_words(line).next().unwrap_or(""),
        }
    }
}

/// An invocation that its policy allows, perhaps subject to approval.
pub(crate) struct Authorized {
    pub(crate) decision: Decision,
    pub(super) command: Command,
    pub(super) max_output_chars: usize,
    /// Keeps the private folders in place while the command runs.
    pub(super) setup: Arc<Setup>,
}

impl Authorized {
    pub(crate) fn approve(&mut self) {
        self.decision.action = Action::Allow;
        self.decision.reason = "Allowed by policy, and approved.".into();
    }

    pub(crate) async fn run(self, cancelled: impl Future<Output = ()>) -> io::Result<Execution> {
        let output = self.command.run(cancelled).await?;
        let max_chars = self.max_output_chars;
        let max_bytes = max_chars.max(DEFAULT_OUTPUT_CHARS).saturating_mul(JSON_BYTES_PER_CHAR);
        let (stdout, cut_stdout) = output.stdout.text_for_json(max_chars, max_bytes);
        let (stderr, cut_stderr) = output.stderr.text_for_json(max_chars, max_bytes);
        Ok(Execution {
            stdout,
            stderr,
            truncated: cut_stdout || cut_stderr,
            ending: output.ending,
            duration: output.duration,
            sandboxed: self.setup.confinement.is_some(),
            decision: self.decision,
        })
    }
}

/// What came of running a command under a policy.
#[derive(Debug)]
pub(crate) struct Execution {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    pub(crate) truncated: bool,
    pub(crate) ending: Ending,
    pub(crate) duration: Duration,
    /// Whether the kernel enforced the policy.
    pub(crate) sandboxed: bool,
    pub(crate) decision: Decision,
}
