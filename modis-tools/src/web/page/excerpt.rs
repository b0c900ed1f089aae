//! Parts of a page, by line. Lines count from 1, and characters within a line from 0.

use std::ops::Range;

use regex::Regex;

use super::{Method, Page};
use crate::io::text::{first_chars, shortened};
use crate::web::chars::{after_chars, shortened_at_start};
use crate::web::{WebError, WebErrorKind};

/// What a line costs of a window's characters beside its text: its number and its end.
const LINE_OVERHEAD: usize = 8;

/// Where an excerpt starts, and how long it may be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub(crate) line: usize,
    pub(crate) offset: usize,
    pub(crate) max_lines: usize,
    pub(crate) max_chars: usize,
}

#[derive(Debug)]
pub(crate) struct Excerpt<'a> {
    /// Each line with its number. There is at least one.
    pub(crate) lines: Vec<(usize, &'a str)>,
    /// The line and offset of the rest, if there is more.
    pub(crate) next: Option<(usize, usize)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Match {
    pub(crate) line: usize,
    /// Bytes of the page's text.
    pub(crate) range: Range<usize>,
}

impl Page {
    /// The lines without their ends. An empty page has one, which is empty.
    pub(crate) fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines().chain(self.text.is_empty().then_some(""))
    }

    pub(crate) fn line_count(&self) -> usize {
        self.lines().count()
    }

    /// The line at which the [rest](Self::rest) starts, if the page has any.
    pub(crate) fn rest_line(&self) -> Option<usize> {
        (!self.rest().is_empty()).then(|| self.line_count() + 1 - self.rest().lines().count())
    }

    /// As many whole lines as fit. Only a line that does not fit by itself is cut. A window that
    /// starts in the main content ends with it.
    pub(crate) fn window(&self, window: Window) -> Result<Excerpt<'_>, WebError> {
        let mut excerpt = Excerpt { lines: Vec::new(), next: None };
        let (mut room, mut offset) = (window.max_chars.max(1), window.offset);
        let last = Some(newlines(self.markdown()) + 1).filter(|&last| window.line <= last);
        let lines = (1..).zip(self.lines()).take(last.unwrap_or(usize::MAX));
        for (number, line) in lines.skip(window.line.saturating_sub(1)) {
            let rest = after_chars(line, offset);
            let shown = first_chars(rest, room);
            let is_cut = shown.len() < rest.len();
            if !excerpt.lines.is_empty()
                && (is_cut || room == 0 || excerpt.lines.len() >= window.max_lines)
            {
                excerpt.next = Some((number, 0));
                break;
            }
            excerpt.lines.push((number, shown));
            if is_cut {
                excerpt.next = Some((number, offset + room));
                break;
            }
            (room, offset) = (room.saturating_sub(shown.chars().count() + LINE_OVERHEAD), 0);
        }
        if excerpt.lines.is_empty() {
            let (line, count) = (window.line, self.line_count());
            let message = format!("Line {line} is past the end: the page's last is {count}.");
            return Err(WebErrorKind::InvalidQuery.because(message));
        }
        Ok(excerpt)
    }

    /// The line and offset of the character that has `cursor` others before it.
    pub(crate) fn position(&self, cursor: usize) -> Result<(usize, usize), WebError> {
        let before = first_chars(&self.text, cursor);
        if cursor > 0 && before.len() == self.text.len() {
            let length = before.chars().count();
            let message =
                format!("Cursor {cursor} is past the end: the page has {length} characters.");
            return Err(WebErrorKind::InvalidQuery.because(message));
        }
        Ok((newlines(before) + 1, before[line_start(before)..].chars().count()))
    }

    /// The inverse of [`position`](Self::position).
    pub(crate) fn cursor(&self, line: usize, offset: usize) -> usize {
        let earlier = self.text.split_inclusive('\n').take(line - 1);
        earlier.map(|line| line.chars().count()).sum::<usize>() + offset
    }

    /// Every match in the whole page that is not empty.
    pub(crate) fn matches<'a>(&'a self, pattern: &'a Regex) -> impl Iterator<Item = Match> + 'a {
        let (mut line, mut counted) = (1, 0);
        pattern.find_iter(&self.text).filter(|found| !found.is_empty()).map(move |found| {
            line += newlines(&self.text[counted..found.start()]);
            counted = found.start();
            Match { line, range: found.range() }
        })
    }

    /// The number of the PDF's page on which a match starts.
    pub(crate) fn pdf_page(&self, found: &Match) -> Option<usize> {
        let (before, rest) = self.text.split_at(found.range.start);
        let through_line = &self.text[..before.len() + rest.find('\n').unwrap_or(rest.len())];
        let number = |line: &str| line.strip_prefix("[Page ")?.strip_suffix(']')?.parse().ok();
        (self.method == Method::Pdf).then(|| through_line.lines().rev().find_map(number))?
    }

    /// The line where a match starts, with `mark` around the match, and `context` lines on each
    /// side. Lines are cut to about `max_line_chars`, keeping the match.
    pub(crate) fn surroundings(
        &self,
        found: &Match,
        context: usize,
        max_line_chars: usize,
        mark: &str,
    ) -> Vec<(usize, String)> {
        let start = found.range.start - line_start(&self.text[..found.range.start]);
        let show = |(number, line): (usize, &str)| {
            if number != found.line {
                return (number, shortened(line, max_line_chars).into_owned());
            }
            let (before, rest) = line.split_at(start.min(line.len()));
            let (matched, after) = rest.split_at(found.range.len().min(rest.len()));
            let share = if line.len() <= max_line_chars { line.len() } else { max_line_chars / 3 };
            let (before, matched) = (shortened_at_start(before, share), shortened(matched, share));
            (number, format!("{before}{mark}{matched}{mark}{}", shortened(after, share)))
        };
        let through_last = (1..).zip(self.lines()).take(found.line.saturating_add(context));
        through_last.skip((found.line - 1).saturating_sub(context)).map(show).collect()
    }
}

fn newlines(text: &str) -> usize {
    text.bytes().filter(|&byte| byte == b'\n').count()
}

/// Where the last line of `text` starts.
fn line_start(text: &str) -> usize {
    text.rfind('\n').map_or(0, |newline| newline + 1)
}
