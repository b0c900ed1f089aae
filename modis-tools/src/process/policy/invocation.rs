//! A command as a model asked for it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::script;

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

    /// Whether this is a line with a `&` that puts something in the background.
    pub(super) fn has_ampersand(&self) -> bool {
        let Form::Line { line, .. } = &self.form else { return false };
        line.contains('&')
            && ["&&", ">&", "<&", "&>", "|&"]
                .iter()
                .fold(line.clone(), |rest, other| rest.replace(other, " "))
                .contains('&')
    }

    /// The first word.
    pub(crate) fn program(&self) -> &str {
        match &self.form {
            Form::Argv(argv) => argv.first().map_or("", String::as_str),
            Form::Line { line, .. } => script::loose_words(line).next().unwrap_or(""),
        }
    }
}
