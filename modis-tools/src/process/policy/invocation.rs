//! A command as a model asked for it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::script;

/// What a model asked to run. None of it is trusted.
#[derive(Clone)]
pub(crate) struct Invocation {
    pub(crate) form: Form,
    pub(crate) workdir: Option<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) max_output_chars: Option<usize>,
    /// For an interpreter, on stdin, where no limit on arguments applies.
    pub(crate) source: Option<String>,
    pub(crate) merges_streams: bool,
}

#[derive(Clone)]
pub(crate) enum Form {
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

    /// A shell line from a tool that has no `argv` and one stream of output. Under a policy without
    /// a shell it still runs, if it is one plain command.
    pub(crate) fn merged_line(line: &str, workdir: Option<&str>, timeout: Duration) -> Self {
        let (workdir, timeout) = (workdir.map(Into::into), Some(timeout));
        let plain = Self::new(Form::Line { line: line.into(), needs_shell: false });
        Self { workdir, timeout, merges_streams: true, ..plain }
    }

    fn new(form: Form) -> Self {
        Self {
            form,
            workdir: None,
            env: BTreeMap::new(),
            timeout: None,
            max_output_chars: None,
            source: None,
            merges_streams: false,
        }
    }

    /// What runs, as a person should see it before approving.
    pub(crate) fn text(&self) -> String {
        match (&self.form, &self.source) {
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
