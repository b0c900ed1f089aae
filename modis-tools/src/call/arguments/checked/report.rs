//! The problems and repairs found in one call's arguments, each with its path.

use std::fmt::Write;

use serde::Serialize;
use serde_json::{Value, json};

use crate::call::strict::Step;
use crate::io::text::shortened;
use crate::{ErrorKind, ToolError};

/// The most problems, and the most repairs, that are spelled out. The rest are counted.
const MAX_LISTED: usize = 50;
const MAX_MESSAGE_CHARS: usize = 1000;

/// Where a value is. Lives on the stack, and becomes text only when there is something to say.
pub(super) struct Path<'a> {
    parent: Option<&'a Path<'a>>,
    step: Move<'a>,
    /// Counts wrappers and encodings too, which the text of a path does not show.
    pub(super) depth: usize,
}

#[derive(Clone, Copy)]
enum Move<'a> {
    Key(&'a str),
    Index(usize),
    /// Into a wrapper or an encoded string.
    Unwrap,
    /// Into the list that a lone item is being put in.
    Wrap,
}

impl<'a> Path<'a> {
    pub(super) const ROOT: Self = Self { parent: None, step: Move::Unwrap, depth: 0 };

    pub(super) fn key(&'a self, key: &'a str) -> Self {
        self.then(Move::Key(key))
    }

    pub(super) fn index(&'a self, index: usize) -> Self {
        self.then(Move::Index(index))
    }

    pub(super) fn unwrapped(&'a self) -> Self {
        self.then(Move::Unwrap)
    }

    pub(super) fn wrapped(&'a self) -> Self {
        self.then(Move::Wrap)
    }

    fn then(&'a self, step: Move<'a>) -> Self {
        Self { parent: Some(self), step, depth: self.depth + 1 }
    }

    pub(super) fn is_root(&self) -> bool {
        matches!(self.step, Move::Unwrap) && self.parent.is_none_or(Path::is_root)
    }

    pub(super) fn is_wrapped(&self) -> bool {
        matches!(self.step, Move::Wrap)
    }

    fn text(&self) -> String {
        let mut text = self.parent.map(Path::text).unwrap_or_default();
        append(&mut text, self.step);
        text
    }
}

fn append(path: &mut String, step: Move) {
    let is_plain = |key: &str| {
        !key.is_empty() && !key.contains(|c: char| !c.is_alphanumeric() && !"_-…".contains(c))
    };
    let _ = match step {
        Move::Key(key) => match shortened(key, 64) {
            key if !is_plain(&key) => write!(path, "[{key:?}]"),
            key if path.is_empty() => write!(path, "{key}"),
            key => write!(path, ".{key}"),
        },
        Move::Index(index) => write!(path, "[{index}]"),
        Move::Unwrap | Move::Wrap => Ok(()),
    };
}

/// Whether a path is `outer` or below it.
fn is_within(path: &str, outer: &str) -> bool {
    let is_below = |rest: &str| outer.is_empty() || rest.is_empty() || rest.starts_with(['.', '[']);
    path.strip_prefix(outer).is_some_and(is_below)
}

pub(super) fn path_of_steps<'a>(steps: impl Iterator<Item = &'a Step>) -> String {
    let mut path = String::new();
    for step in steps {
        match step {
            Step::Key(key) => append(&mut path, Move::Key(key)),
            Step::Index(index) => append(&mut path, Move::Index(*index)),
        }
    }
    path
}

pub(super) fn path_of_pointer(pointer: &str, mut value: &Value) -> String {
    let mut path = String::new();
    for token in pointer.split('/').skip(1) {
        let key = token.replace("~1", "/").replace("~0", "~");
        let index = key.parse().ok().filter(|_| value.is_array());
        append(&mut path, index.map_or(Move::Key(&key), Move::Index));
        value = index.map_or(&value[&key], |index: usize| &value[index]);
    }
    path
}

#[derive(Clone, Serialize)]
struct Finding {
    path: String,
    message: String,
    /// Whether this is a key that the schema allows, and that is refused only for being unlisted.
    #[serde(skip)]
    is_stray: bool,
}

#[derive(Clone, Default)]
struct Findings {
    listed: Vec<Finding>,
    count: usize,
}

impl Findings {
    fn add(&mut self, path: impl FnOnce() -> String, message: impl FnOnce() -> String) {
        self.count += 1;
        if self.listed.len() < MAX_LISTED {
            let message = shortened(&message(), MAX_MESSAGE_CHARS).into_owned();
            self.listed.push(Finding { path: path(), message, is_stray: false });
        }
    }

    fn absorb(&mut self, other: &Self) {
        self.count += other.count;
        self.listed.extend(other.listed.iter().take(MAX_LISTED - self.listed.len()).cloned());
    }

    fn lines(&self) -> Vec<String> {
        let line = |Finding { path, message, .. }: &Finding| match path.as_str() {
            "" => message.clone(),
            path => format!("{path}: {message}"),
        };
        let more = self.count - self.listed.len();
        self.listed.iter().map(line).chain((more > 0).then(|| format!("and {more} more"))).collect()
    }
}

#[derive(Clone, Default)]
pub(super) struct Report {
    problems: Findings,
    repairs: Findings,
}

impl Report {
    pub(super) fn problem(&mut self, path: &Path, message: impl FnOnce() -> String) {
        self.problems.add(|| path.text(), message);
    }

    pub(super) fn unknown_key(
        &mut self,
        path: &Path,
        is_stray: bool,
        message: impl FnOnce() -> String,
    ) {
        let at = self.problems.listed.len();
        self.problem(path, message);
        if let Some(finding) = self.problems.listed.get_mut(at) {
            finding.is_stray = is_stray;
        }
    }

    /// Whether nothing is wrong but stray keys.
    pub(super) fn has_only_strays(&self) -> bool {
        let strays = self.problems.listed.iter().filter(|finding| finding.is_stray);
        strays.count() == self.problems.count && self.repairs.count == 0
    }

    /// Takes the problems of `first` that each of the `others` has too, at that path or around it.
    pub(super) fn absorb_shared(&mut self, first: &Self, others: &[&Self]) {
        for finding in &first.problems.listed {
            let covers = |other: &Finding| match finding.is_stray {
                true => other.is_stray && is_within(&finding.path, &other.path),
                false => finding.path == other.path && finding.message == other.message,
            };
            let is_shared = others.iter().all(|other| other.problems.listed.iter().any(covers));
            if is_shared && !self.problems.listed.iter().any(|known| known.path == finding.path) {
                self.problems.absorb(&Findings { listed: vec![finding.clone()], count: 1 });
            }
        }
    }

    /// The problems on one line. Those at `path` itself go without it.
    pub(super) fn summary(&self, path: &Path) -> String {
        let (own, lines) = (format!("{}: ", path.text()), self.problems.lines());
        let lines = lines.iter().take(3).map(|line| line.strip_prefix(&own).unwrap_or(line));
        lines.collect::<Vec<_>>().join(", and ")
    }

    pub(super) fn problem_at(&mut self, path: String, message: String) {
        self.problems.add(|| path, || message);
    }

    pub(super) fn repair(&mut self, path: &Path, message: impl FnOnce() -> String) {
        self.repairs.add(|| path.text(), message);
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.problems.absorb(&other.problems);
        self.repairs.absorb(&other.repairs);
    }

    pub(super) fn problem_count(&self) -> usize {
        self.problems.count
    }

    /// Whether the value was right as it came.
    pub(super) fn is_exact(&self) -> bool {
        self.problems.count == 0 && self.repairs.count == 0
    }

    /// Whether a problem is known at this path or below it.
    pub(super) fn has_problem_within(&self, path: &str) -> bool {
        self.problems.count > MAX_LISTED
            || self.problems.listed.iter().any(|found| is_within(&found.path, path))
    }

    /// The repairs, unless there are problems.
    pub(super) fn into_result(self) -> Result<Vec<String>, ToolError> {
        if self.problems.count == 0 { Ok(self.repairs.lines()) } else { Err(self.refusal()) }
    }

    pub(super) fn refusal(&self) -> ToolError {
        let message = match &self.problems.lines()[..] {
            [only] => format!("Invalid arguments: {only}"),
            lines => format!("Invalid arguments:\n- {}", lines.join("\n- ")),
        };
        ToolError::new(ErrorKind::InvalidArguments, message)
            .with_details(json!({ "problems": self.problems.listed }))
    }
}
