//! A shortcut for the front matter that most skills have: `key: value` lines, nested once at most.
//!
//! The YAML parser costs about half as much as finding and reading the file. Whatever it could read
//! in another way is left to it.

use super::yaml::{Entry, Node, Shape, is_null};

/// The mapping in `source`, or `None` if it takes the YAML parser to tell.
pub(super) fn parse(source: &str) -> Option<Node<'_>> {
    let mut entries = Vec::new();
    let mut rest = source;
    while !rest.is_empty() {
        let line;
        (line, rest) = rest.split_once('\n')?;
        entries.push(match line.strip_suffix(':') {
            Some(name) => (key(name)?.into(), indented_map(&mut rest)?),
            None => entry(line)?,
        });
    }
    (!entries.is_empty()).then(|| Node::new(source, Shape::Map(entries.into())))
}

/// Takes the lines indented by two spaces from the start of `rest`.
fn indented_map<'a>(rest: &mut &'a str) -> Option<Node<'a>> {
    let start = *rest;
    let mut entries = Vec::new();
    while let Some(indented) = rest.strip_prefix("  ") {
        let line;
        (line, *rest) = indented.split_once('\n')?;
        entries.push(entry(line)?);
    }
    let text = &start[..start.len() - rest.len()];
    (!entries.is_empty()).then(|| Node::new(text, Shape::Map(entries.into())))
}

fn entry(line: &str) -> Option<Entry<'_>> {
    let (name, value) = line.split_once(':')?;
    Some((key(name)?.into(), Node::new(scalar(value.strip_prefix(' ')?)?, Shape::Scalar)))
}

fn key(text: &str) -> Option<&str> {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
    (is_word && text.len() <= 64 && !is_null(text)).then_some(text)
}

fn scalar(text: &str) -> Option<&str> {
    let is_odd = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
    };
    if text.contains(is_odd) {
        return None;
    }
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.strip_suffix('"').filter(|inside| !inside.contains(['"', '\\']));
    }
    let is_plain = text.starts_with(char::is_alphanumeric)
        && !text.ends_with([':', ' '])
        && !text.contains(": ")
        && !text.contains('#');
    (is_plain && !is_null(text)).then_some(text)
}
