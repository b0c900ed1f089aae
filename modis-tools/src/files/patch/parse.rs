//! The patch format: text in, sections and hunks out. Nothing here touches a file.

use std::iter::Peekable;
use std::path::Path;
use std::str::FromStr;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";
const MOVE: &str = "*** Move to:";
const END_OF_FILE: &str = "*** End of File";

/// The text that `apply_patch` takes, parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    pub(super) sections: Vec<Section>,
}

/// Why a text is not a [`Patch`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} of the patch: {problem}")]
pub struct PatchError {
    line: usize,
    problem: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Section {
    pub(super) path: String,
    pub(super) action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Add { content: String },
    Delete,
    Update { move_to: Option<String>, hunks: Vec<Hunk> },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Hunk {
    /// The texts after `@@`, outermost first.
    pub(super) anchors: Vec<String>,
    /// The first old line's number, if the header is a unified diff's.
    pub(super) line_hint: Option<usize>,
    pub(super) lines: Vec<(Role, String)>,
    pub(super) at_end_of_file: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Context,
    Removed,
    Added,
}

/// A line of the patch with its one-based number.
type Line<'a> = (usize, &'a str);

impl Patch {
    /// Every path that the patch names, the targets of moves included, in order and as written.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.sections.iter().flat_map(|section| {
            let target = match &section.action {
                Action::Update { move_to, .. } => move_to.as_deref(),
                _ => None,
            };
            [section.path.as_str()].into_iter().chain(target)
        })
    }
}

impl FromStr for Patch {
    type Err = PatchError;

    fn from_str(text: &str) -> Result<Self, PatchError> {
        let lines: Vec<Line> = (1..).zip(text.trim_start_matches('\u{FEFF}').lines()).collect();
        let body = body(&lines)?;
        let sections = body.chunk_by(|_, next| !starts_section(next.1)).map(section);
        Ok(Self { sections: sections.collect::<Result<_, _>>()? })
    }
}

fn error(line: usize, problem: &'static str) -> PatchError {
    PatchError { line, problem }
}

fn starts_section(line: &str) -> bool {
    [ADD, DELETE, UPDATE].iter().any(|header| line.starts_with(header))
}

/// The lines between the markers. A code fence or a remark may surround them, a section may not.
fn body<'a>(lines: &'a [Line<'a>]) -> Result<&'a [Line<'a>], PatchError> {
    let begin = lines.iter().position(|line| line.1.trim() == BEGIN);
    let begin = begin.ok_or(error(1, "a patch starts with `*** Begin Patch`"))?;
    let end = (begin..lines.len()).find(|&index| lines[index].1.trim_end() == END);
    let end = end.ok_or(error(lines.len(), "`*** End Patch` is missing; was the text cut off?"))?;
    if let Some(stray) = lines[..begin].iter().chain(&lines[end..]).find(|l| starts_section(l.1)) {
        return Err(error(stray.0, "this section is outside the first Begin and End markers"));
    }
    let first = (begin + 1..end).find(|&index| !lines[index].1.trim().is_empty());
    Ok(&lines[first.ok_or(error(lines[end].0, "the patch has no sections"))?..end])
}

fn section(lines: &[Line]) -> Result<Section, PatchError> {
    let (number, header) = lines[0];
    let body = without_trailing_blanks(&lines[1..]);
    let (name, action) = if let Some(name) = header.strip_prefix(ADD) {
        (name, Action::Add { content: added_content(without_diff_header(body, name))? })
    } else if let Some(name) = header.strip_prefix(DELETE) {
        if let Some(line) =
            without_diff_header(body, name).iter().find(|line| !line.1.trim().is_empty())
        {
            return Err(error(line.0, "nothing may follow `*** Delete File:` in its section"));
        }
        (name, Action::Delete)
    } else if let Some(name) = header.strip_prefix(UPDATE) {
        (name, update(number, name, without_diff_header(body, name))?)
    } else {
        let problem = "expected `*** Add File:`, `*** Update File:` or `*** Delete File:`";
        return Err(error(number, problem));
    };
    Ok(Section { path: path(number, name)?, action })
}

fn path(number: usize, text: &str) -> Result<String, PatchError> {
    match text.trim() {
        "" => Err(error(number, "the path is missing")),
        path => Ok(path.to_owned()),
    }
}

/// Empty lines before the next header only space the patch out.
fn without_trailing_blanks<'a>(lines: &'a [Line<'a>]) -> &'a [Line<'a>] {
    &lines[..lines.iter().rposition(|line| !line.1.is_empty()).map_or(0, |last| last + 1)]
}

/// Passes over a unified diff's `--- a/name` and `+++ b/name`, and the lines that git puts first.
/// They must name the file, since a hunk may also replace `-- this` with `++ that`.
fn without_diff_header<'a>(lines: &'a [Line<'a>], name: &str) -> &'a [Line<'a>] {
    let is_from_git = |line: &&Line| {
        ["diff --git ", "index ", "new file mode "].iter().any(|start| line.1.starts_with(start))
    };
    let names_file = |line: &str| {
        let path = line[4..].split('\t').next().unwrap_or_default();
        Path::new(path.trim()).file_name() == Path::new(name.trim()).file_name()
    };
    match &lines[lines.iter().take_while(is_from_git).count()..] {
        [(_, old), (_, new), rest @ ..]
            if old.starts_with("--- ")
                && new.starts_with("+++ ")
                && (names_file(old) || names_file(new)) =>
        {
            rest
        }
        _ => lines,
    }
}

fn added_content(lines: &[Line]) -> Result<String, PatchError> {
    let mut content = String::new();
    for &(number, line) in lines {
        match line.strip_prefix('+') {
            Some(text) => content.extend([text, "\n"]),
            None if line.is_empty() => content.push('\n'),
            None if content.is_empty() && line.starts_with("@@") => {}
            None if line.trim_end() == END_OF_FILE || is_newline_remark(line) => {}
            None => return Err(error(number, "each line of an added file starts with `+`")),
        }
    }
    Ok(content)
}

fn is_newline_remark(line: &str) -> bool {
    line.starts_with("\\ No newline")
}

fn update(header: usize, name: &str, lines: &[Line]) -> Result<Action, PatchError> {
    let move_to = lines.first().copied().filter(|line| line.1.starts_with(MOVE));
    let lines = without_diff_header(&lines[usize::from(move_to.is_some())..], name);
    let mut lines = lines.iter().copied().peekable();
    let move_to = move_to.map(|(number, line)| path(number, &line[MOVE.len()..])).transpose()?;
    let mut hunks = Vec::new();
    while lines.peek().is_some() {
        let hunk = hunk(&mut lines)?;
        if !hunk.lines.is_empty() {
            hunks.push(hunk);
        }
    }
    let changes = hunks.iter().flat_map(|hunk| &hunk.lines).any(|line| line.0 != Role::Context);
    if !changes && move_to.is_none() {
        return Err(error(header, "this update has no line that starts with `+` or `-`"));
    }
    Ok(Action::Update { move_to, hunks })
}

fn hunk<'a>(lines: &mut Peekable<impl Iterator<Item = Line<'a>>>) -> Result<Hunk, PatchError> {
    let mut hunk = Hunk::default();
    while let Some((_, header)) = lines.next_if(|line| line.1.starts_with("@@")) {
        read_header(&header[2..], &mut hunk);
    }
    let mut body = Vec::new();
    while let Some((number, line)) = lines.next_if(|line| !line.1.starts_with("@@")) {
        if line.trim_end() == END_OF_FILE {
            hunk.at_end_of_file = true;
            break;
        } else if line.starts_with("*** ") {
            return Err(error(number, "this `***` line is unknown or out of place"));
        } else if !is_newline_remark(line) {
            body.push((number, line));
        }
    }
    hunk.lines = without_trailing_blanks(&body).iter().map(|line| hunk_line(line.1)).collect();
    Ok(hunk)
}

/// Reads what follows `@@`: nothing, an anchor, or a unified diff's `-1,3 +1,4 @@ anchor`, in
/// which dots may stand for the numbers.
fn read_header(text: &str, hunk: &mut Hunk) {
    let mut anchor = text.trim();
    if let Some((ranges, rest)) = anchor.strip_prefix('-').and_then(|text| text.split_once("@@"))
        && let Some(Ok(line)) = ranges.split([',', ' ']).next().map(str::parse)
    {
        hunk.line_hint = Some(line);
        anchor = rest;
    }
    let (first, rest) = anchor.split_once("@@").unwrap_or((anchor, ""));
    if first.contains(['.', '…']) && first.chars().all(|c| ".… -+,".contains(c)) {
        anchor = rest;
    }
    let anchor = anchor.trim_end_matches("@@").trim();
    if !anchor.is_empty() {
        hunk.anchors.push(anchor.to_owned());
    }
}

fn hunk_line(line: &str) -> (Role, String) {
    let (role, text) = match line.split_at_checked(1) {
        Some(("+", text)) => (Role::Added, text),
        Some(("-", text)) => (Role::Removed, text),
        Some((" ", text)) => (Role::Context, text),
        _ => (Role::Context, line),
    };
    (role, text.to_owned())
}
