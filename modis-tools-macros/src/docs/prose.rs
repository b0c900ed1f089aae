//! Rustdoc's Markdown as plain prose: wrapped lines joined, link brackets removed.

use super::{Line, indent, is_fence};

/// The labels that `[label]: target` lines define.
pub(super) fn link_labels(lines: &[Line]) -> Vec<&str> {
    lines.iter().filter_map(|line| defined_label(&line.text)).collect()
}

fn defined_label(text: &str) -> Option<&str> {
    let (label, target) = text.strip_prefix('[')?.split_once("]: ")?;
    (!target.trim().contains(' ')).then_some(label)
}

pub(super) fn plain(lines: &[Line], labels: &[&str]) -> String {
    // Each block is one line of the result, and whether it is code.
    let mut blocks: Vec<(String, bool)> = Vec::new();
    let (mut fenced, mut wrapping) = (false, false);
    for Line { text, .. } in lines {
        let is_code = fenced || is_fence(text);
        fenced ^= is_fence(text);
        let is_idle = text.is_empty() && blocks.last().is_none_or(|(last, _)| last.is_empty());
        if !is_code && (is_idle || defined_label(text).is_some()) {
            continue;
        }
        match blocks.last_mut() {
            Some((last, _)) if wrapping && !is_code && !starts_block(text) => {
                last.push(' ');
                last.push_str(text.trim_start());
            }
            _ => {
                blocks.push((text.clone(), is_code));
                let stands_alone = text.is_empty() || text.starts_with(['#', '|']);
                wrapping = !is_code && !stands_alone && (indent(text) < 4 || starts_block(text));
            }
        }
    }
    let finish = |(text, is_code): (String, _)| if is_code { text } else { unlink(&text, labels) };
    blocks.into_iter().map(finish).collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn starts_block(text: &str) -> bool {
    let text = text.trim_start();
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = after_number != text && [". ", ") "].iter().any(|m| after_number.starts_with(m));
    let marks = ["* ", "- ", "+ ", "> ", "|", "# ", "##"];
    text.is_empty() || numbered || marks.iter().any(|mark| text.starts_with(mark))
}

fn unlink(mut text: &str, labels: &[&str]) -> String {
    let mut out = String::new();
    while let Some(at) = text.find(['`', '[']) {
        out.push_str(&text[..at]);
        text = &text[at..];
        let is_index = out.ends_with(|c: char| c.is_alphanumeric() || "_]\\".contains(c));
        if let Some((shown, rest)) = link(text, labels).filter(|_| !is_index) {
            out.push_str(&shown);
            text = rest;
        } else {
            // A code span is copied whole: its brackets are code.
            let span = text.strip_prefix('`').and_then(|code| code.find('`'));
            let (copied, rest) = text.split_at(span.map_or(1, |end| end + 2));
            out.push_str(copied);
            text = rest;
        }
    }
    out + text
}

/// Reads the link that `text` starts with: what to show for it, and the text after it.
fn link<'a>(text: &'a str, labels: &[&str]) -> Option<(String, &'a str)> {
    let (label, rest) = enclosed(text, '[', ']')?;
    if let Some((target, rest)) = enclosed(rest, '(', ')') {
        if target.contains("://") {
            return Some((format!("{label} ({target})"), rest));
        }
        return (!target.contains(' ')).then(|| (label.to_owned(), rest));
    }
    let is_target = |name: &str| labels.contains(&name) || is_item(name);
    match enclosed(rest, '[', ']') {
        Some((target, rest)) if is_target(target) => Some((label.to_owned(), rest)),
        _ => is_target(label).then(|| (label.to_owned(), rest)),
    }
}

/// Whether `[name]` names a Rust item, unlike `[0, 1]` or `[optional]`.
fn is_item(name: &str) -> bool {
    if name.starts_with('`') {
        return name.ends_with('`') && name.matches('`').count() == 2;
    }
    let is_path = name.chars().all(|c| c.is_alphanumeric() || "_:()!".contains(c));
    let is_type = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    is_path && (is_type || name.contains("::") || name.ends_with("()"))
}

/// Splits `(inside)rest`, minding nested pairs.
fn enclosed(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let text = text.strip_prefix(open)?;
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}
