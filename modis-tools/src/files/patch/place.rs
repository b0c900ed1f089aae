//! Finds the one place where each hunk belongs, or says why there is none.

use std::cell::LazyCell;
use std::ops::Range;

use super::parse::{Hunk, Role};
use crate::files::FileError;
use crate::files::nearest::{line_list, nearest_text};
use crate::files::root::Location;

/// An anchor that fits more lines than this narrows nothing down, and would be slow to follow.
const MAX_ANCHOR_LINES: usize = 1000;

/// New text for a range: of lines at first, of the view's bytes in the end.
type Replacement = (Range<usize>, String);

/// What the hunks do to `view`, whose every line ends in LF, in the file's order.
pub(super) fn replacements(
    location: &Location,
    view: &str,
    hunks: &[Hunk],
) -> Result<Vec<Replacement>, FileError> {
    let lines: Vec<&str> = view.split_terminator('\n').collect();
    let mut replacements = Vec::new();
    let mut previous_end = 0;
    let limits = LazyCell::new(|| limits(view, &lines, hunks));
    for (index, hunk) in hunks.iter().enumerate() {
        let start =
            place(view, &lines, hunk, previous_end, || limits[index]).map_err(|problem| {
                FileError::Conflict(format!("hunk {} for {location} {problem}", index + 1))
            })?;
        let changes = changes(hunk, start);
        previous_end = changes.last().map_or(start, |(range, _)| range.end);
        replacements.extend(changes);
    }
    replacements.sort_by_key(|(range, _)| (range.start, range.end));
    if let Some(pair) = replacements.windows(2).find(|pair| pair[0].0.end > pair[1].0.start) {
        let line = pair[1].0.start + 1;
        return Err(FileError::Conflict(format!("two hunks change line {line} of {location}")));
    }
    let mut offsets = vec![0];
    offsets.extend(memchr::memchr_iter(b'\n', view.as_bytes()).map(|end| end + 1));
    let in_bytes = |(lines, text): Replacement| (offsets[lines.start]..offsets[lines.end], text);
    Ok(replacements.into_iter().map(in_bytes).collect())
}

/// Each run of removed and added lines. Context is left out, so its bytes are never rewritten.
fn changes(hunk: &Hunk, mut line: usize) -> Vec<Replacement> {
    let mut changes = Vec::new();
    for run in hunk.lines.chunk_by(|a, b| (a.0 == Role::Context) == (b.0 == Role::Context)) {
        let start = line;
        line += run.iter().filter(|(role, _)| *role != Role::Added).count();
        if run[0].0 != Role::Context {
            let added = run.iter().filter(|(role, _)| *role == Role::Added);
            changes.push((start..line, added.flat_map(|(_, text)| [text, "\n"]).collect()));
        }
    }
    changes
}

/// How many lines there are from a hunk's start to the end of its last change.
fn reach(hunk: &Hunk) -> usize {
    changes(hunk, 0).last().map_or(0, |(range, _)| range.end)
}

/// For each hunk, the line by which its changes must end if the later hunks are to follow in order.
fn limits(view: &str, lines: &[&str], hunks: &[Hunk]) -> Vec<usize> {
    let mut limits = vec![lines.len(); hunks.len()];
    for (index, hunk) in hunks.iter().enumerate().skip(1).rev() {
        let (starts, reach) = (candidates(view, lines, hunk).unwrap_or_default(), reach(hunk));
        let latest = starts.into_iter().rfind(|start| start + reach <= limits[index]);
        // Hunks that are out of order say nothing about those before them.
        let Some(latest) = latest else { break };
        limits[index - 1] = latest;
    }
    limits
}

fn old_lines(hunk: &Hunk) -> Vec<&str> {
    let old = hunk.lines.iter().filter(|(role, _)| *role != Role::Added);
    old.map(|(_, text)| text.as_str()).collect()
}

/// Every line where the hunk could start, in order.
fn candidates(view: &str, lines: &[&str], hunk: &Hunk) -> Result<Vec<usize>, String> {
    let (old, scopes) = (old_lines(hunk), scopes(view, lines, &hunk.anchors)?);
    Ok(match old.is_empty() {
        true => insertion_points(lines, hunk, &scopes),
        false => matches(lines, &old, hunk, &scopes),
    })
}

/// The index of the line where the hunk starts. The error finishes "hunk 1 for a.txt ...".
fn place(
    view: &str,
    lines: &[&str],
    hunk: &Hunk,
    previous_end: usize,
    limit: impl FnOnce() -> usize,
) -> Result<usize, String> {
    let old = old_lines(hunk);
    let mut starts = candidates(view, lines, hunk)?;
    prefer(&mut starts, |start| start >= previous_end);
    prefer(&mut starts, |start| Some(start + 1) == hunk.line_hint);
    prefer(&mut starts, |start| lines[start..].starts_with(&old));
    if starts.len() > 1 && !hunk.anchors.is_empty() {
        let (reach, limit) = (reach(hunk), limit());
        prefer(&mut starts, |start| start + reach <= limit);
    }
    match starts[..] {
        [start] => Ok(start),
        [] => {
            let place = match hunk.anchors.last() {
                _ if hunk.at_end_of_file => " at the end of the file".to_owned(),
                Some(anchor) => format!(" under `@@ {anchor}`"),
                None => String::new(),
            };
            Err(format!("does not match{place}.{}", nearest_text(view, &old.join("\n"))))
        }
        _ => Err(format!(
            "matches at {}. Add context lines, or name the {} after `@@`.",
            line_list(starts.iter().map(|start| start + 1)),
            if hunk.anchors.is_empty() {
                "enclosing function or class"
            } else {
                "nearest block too"
            }
        )),
    }
}

/// Narrows `candidates` to the better ones, if there are any.
fn prefer(candidates: &mut Vec<usize>, is_better: impl Fn(usize) -> bool) {
    if candidates.iter().any(|&candidate| is_better(candidate)) {
        candidates.retain(|&candidate| is_better(candidate));
    }
}

/// A hunk that only adds goes below its anchor, or else at the end.
fn insertion_points(lines: &[&str], hunk: &Hunk, scopes: &[Range<usize>]) -> Vec<usize> {
    match hunk.line_hint {
        _ if hunk.at_end_of_file => vec![lines.len()],
        Some(line) => vec![line.min(lines.len())],
        None if hunk.anchors.is_empty() => vec![lines.len()],
        None => scopes.iter().map(|scope| scope.start + 1).collect(),
    }
}

/// Where `old` matches whole lines in one of the scopes, trailing spaces aside.
fn matches(lines: &[&str], old: &[&str], hunk: &Hunk, scopes: &[Range<usize>]) -> Vec<usize> {
    let is_match = |&start: &usize| {
        old.iter().zip(&lines[start..]).all(|(old, line)| old.trim_end() == line.trim_end())
    };
    let Some(last) = lines.len().checked_sub(old.len()) else { return Vec::new() };
    let first = if hunk.at_end_of_file { last } else { 0 };
    let is_in_scope = |start: &usize| scopes.iter().any(|scope| scope.contains(start));
    (first..=last).filter(is_match).filter(is_in_scope).collect()
}

/// The ranges of lines in which the hunk may start, each beginning at a line of its last anchor.
fn scopes(view: &str, lines: &[&str], anchors: &[String]) -> Result<Vec<Range<usize>>, String> {
    let mut scopes = Vec::from_iter(Some(0..lines.len()));
    for anchor in anchors {
        let mut found: Vec<usize> = (0..lines.len())
            .filter(|&index| has_words(lines[index], anchor))
            .filter(|index| scopes.iter().any(|scope| scope.contains(index)))
            .collect();
        prefer(&mut found, |index| lines[index].trim_start().starts_with(anchor));
        prefer(&mut found, |index| lines[index].trim() == anchor);
        if found.is_empty() {
            let nearest = nearest_text(view, anchor);
            return Err(format!("has the anchor `@@ {anchor}`, which was not found.{nearest}"));
        } else if found.len() > MAX_ANCHOR_LINES {
            return Err(format!("has the anchor `@@ {anchor}`, which fits {} lines.", found.len()));
        }
        scopes = found.into_iter().map(|start| start..block_end(lines, start)).collect();
    }
    Ok(scopes)
}

/// Whether `line` holds `words` other than as part of a longer name.
fn has_words(line: &str, words: &str) -> bool {
    line.match_indices(words).any(|(start, _)| {
        let (before, after) = (&line[..start], &line[start + words.len()..]);
        !(before.ends_with(is_name_char) && words.starts_with(is_name_char)
            || after.starts_with(is_name_char) && words.ends_with(is_name_char))
    })
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// If the line at `start` opens an indented block, the line that opens the next such block. This
/// keeps a hunk about one function out of the following one, in any language that indents.
fn block_end(lines: &[&str], start: usize) -> usize {
    let indent = |index: usize| lines[index].len() - lines[index].trim_start().len();
    let opens_block = |index: usize| {
        let next = (index + 1..lines.len()).find(|&next| !matches!(lines[next].trim(), "" | "{"));
        next.is_some_and(|next| indent(next) > indent(index))
    };
    let continues_header = |line: &str| {
        !line.starts_with(is_name_char)
            || matches!(line, "where" | "public:" | "protected:" | "private:")
            || ["else", "elif ", "except", "finally"].iter().any(|word| line.starts_with(word))
    };
    if !opens_block(start) {
        return lines.len();
    }
    let mut open_braces = 0_usize;
    for index in start + 1..lines.len() {
        let (above, line) = (lines[index - 1], lines[index].trim());
        open_braces += above.matches('{').count();
        open_braces = open_braces.saturating_sub(above.matches('}').count());
        // Outside braces, what looks like a label is a key in YAML or a target in a Makefile.
        let is_inside = continues_header(line) || (open_braces > 0 && is_label(line));
        if indent(index) <= indent(start) && !is_inside && opens_block(index) {
            return index;
        }
    }
    lines.len()
}

/// Whether `line` starts like C's `out:`, which is often written at the margin.
fn is_label(line: &str) -> bool {
    let rest = line.trim_start_matches(is_name_char).trim_start();
    rest.starts_with(':') && !rest.starts_with("::")
}
