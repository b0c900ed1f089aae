//! The text of a SKILL.md: where its front matter is, and the form that hides how it was saved.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

pub(super) const STANDARD_KEYS: [&str; 6] =
    ["name", "description", "license", "compatibility", "allowed-tools", "metadata"];

/// A SKILL.md, cut in two.
#[derive(Default)]
pub(super) struct Document<'a> {
    /// The lines between the fences, if there are fences.
    pub(super) front_matter: Option<&'a str>,
    /// The number of the file's line that holds the opening fence.
    pub(super) fence_line: usize,
    /// Whether the file starts with `---` and both fences are exactly that.
    pub(super) has_standard_fences: bool,
    pub(super) body: &'a str,
}

const UNCLOSED: &str = "the front matter is unclosed: no `---` line ends it";

pub(super) fn split(text: &str) -> Result<Document<'_>, &'static str> {
    let mut start = skip_preamble(text);
    // Copied from a chat, the whole file is inside a block of code.
    let is_in_code_block = start.starts_with("```");
    if is_in_code_block {
        start = skip_preamble(first_line(start).1);
    }
    let (opening, inside) = first_line(start);
    if !is_fence(opening.trim_end().trim_end_matches("yaml")) {
        return Ok(Document { body: text, ..Document::default() });
    }
    let preamble = &text[..text.len() - start.len()];
    let (front_matter, closing, body) = cut_at_closing_fence(inside).ok_or(UNCLOSED)?;
    let is_standard = |fence: &str| fence.trim_end() == "---";
    Ok(Document {
        front_matter: Some(front_matter),
        fence_line: lines(preamble.trim_end_matches([' ', '\t'])).count() + 1,
        has_standard_fences: preamble.is_empty() && is_standard(opening) && is_standard(closing),
        body: if is_in_code_block { without_last_code_fence(body) } else { body },
    })
}

/// What precedes the closing fence, the fence, and what follows it. An indented fence counts,
/// unless it is part of a value that spans lines.
fn cut_at_closing_fence(text: &str) -> Option<(&str, &str, &str)> {
    let margin = indent(first_line(text).0);
    let mut rest = text;
    let mut block_scalar_indent = None;
    while !rest.is_empty() {
        let (line, after) = first_line(rest);
        let is_block_text = block_scalar_indent
            .is_some_and(|key_indent| line.trim().is_empty() || indent(line) > key_indent);
        if !is_block_text {
            let is_wrapped = || indent(line).min(indent(first_line(after).0)) > margin;
            if (is_fence(line) || line.trim_end() == "...") && !is_wrapped() {
                return Some((&text[..text.len() - rest.len()], line, after));
            }
            let last_word = line.split_whitespace().next_back();
            block_scalar_indent = last_word.is_some_and(is_block_header).then(|| indent(line));
        }
        rest = after;
    }
    None
}

/// Passes over the blank lines, repeated byte order marks and HTML comments that tools put first.
fn skip_preamble(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
        match text.strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
            Some((_, after)) => text = after,
            None => return text,
        }
    }
}

fn without_last_code_fence(body: &str) -> &str {
    body.trim_end().strip_suffix("```").map_or(body, |body| body.trim_end_matches('`'))
}

/// Three or more hyphens, or the dash that a word processor makes of them.
fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    let rest = line.trim_start_matches(['-', '–', '—']);
    line.len() - rest.len() >= 3 && (rest.trim().is_empty() || rest.starts_with(" #"))
}

/// Whether a YAML value is `|`, `>-` or the like, which makes text of the lines below it.
pub(super) fn is_block_header(value: &str) -> bool {
    let is_modifier = |c: char| c.is_ascii_digit() || matches!(c, '+' | '-');
    value.strip_prefix(['|', '>']).is_some_and(|rest| rest.chars().all(is_modifier))
}

pub(super) fn indent(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).count()
}

/// The first line and what follows it, whether lines end in LF, CRLF or CR.
fn first_line(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(text.len());
    let (line, rest) = text.split_at(end);
    let after_break = rest.strip_prefix("\r\n").or_else(|| rest.get(1..));
    (line, after_break.unwrap_or_default())
}

fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let line;
        (line, text) = (!text.is_empty()).then(|| first_line(text))?;
        Some(line)
    })
}

/// Front matter with LF line ends, composed accents and no trailing spaces.
pub(super) fn clean_front_matter(text: &str) -> String {
    rejoin(text, str::trim_end)
}

/// A whole file with LF line ends, composed accents, one final newline and no stray trailing
/// spaces. Two spaces after text are a line break in Markdown, so they stay.
pub(super) fn clean_file(text: &str) -> String {
    rejoin(text.trim_start_matches('\u{FEFF}').trim_end(), |line| match line.trim_end() {
        trimmed if !trimmed.is_empty() && line.ends_with("  ") => line,
        trimmed => trimmed,
    })
}

fn rejoin(text: &str, trim: impl Fn(&str) -> &str) -> String {
    let mut cleaned = String::with_capacity(text.len() + 1);
    for line in lines(&composed(text)) {
        cleaned.push_str(trim(line));
        cleaned.push('\n');
    }
    cleaned
}

/// The text with accents composed (NFC). macOS stores them apart from their letters.
pub(super) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

/// The text on one line and with no way to open a tag, so that it cannot end a list or a wrapper.
pub(super) fn inert(text: &str) -> String {
    one_line(text).replace('<', "&lt;").replace('>', "&gt;")
}

/// The text with each run of line breaks and control characters made one space.
pub(super) fn one_line(text: &str) -> String {
    let is_break = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    let pieces = text.split(is_break).map(str::trim).filter(|piece| !piece.is_empty());
    pieces.collect::<Vec<_>>().join(" ")
}
