//! Reads front matter that is not valid YAML, one field at a time.
//!
//! A field that is valid on its own is still read as YAML, so one bad line costs no other field
//! its meaning. Any other is taken as the plain text that its author saw.

use super::document::{STANDARD_KEYS, indent, is_block_header};
use super::yaml::{self, Entry, Node, Shape, YamlError};

/// One field's lines.
struct Field<'a> {
    key: &'a str,
    /// What follows the colon on the key's line.
    inline: &'a str,
    /// The line that holds the key, and the lines below it.
    source: &'a str,
}

/// The fields of `source`, or `None` if it is not a list of fields even to a generous reader.
///
/// Only a field over the YAML budgets is an error.
pub(super) fn entries(source: &str) -> Result<Option<Vec<Entry<'_>>>, YamlError> {
    // Text may go on with a line like `Keywords: a, b`, so only a standard key can be a stray.
    let margin = margin(source);
    let at_margin = source.lines().filter(|line| indent(line) == margin).filter_map(key_and_value);
    let mut absent = STANDARD_KEYS.to_vec();
    at_margin.for_each(|(key, _)| absent.retain(|standard| *standard != key));
    let Some(fields) = fields(source, |key| absent.contains(&key)) else { return Ok(None) };
    let entry = |field| {
        let Field { key, inline, source } = field;
        let value = match as_yaml(&field)? {
            Some(value) => value,
            None if key == "metadata" && inline.is_empty() => as_map(below_key(source))?,
            None => as_text(&field),
        };
        Ok((key.into(), value))
    };
    fields.into_iter().map(entry).collect::<Result<_, _>>().map(Some)
}

/// The text that the author of the field `key` saw, of which YAML has `read` only a part. There is
/// none if the rest is plainly syntax: a comment after `# `, a standard tag, or an anchor in use.
pub(super) fn as_written(source: &str, key: &str, read: &Node<'_>) -> Option<Node<'static>> {
    let whole = as_text(fields(source, |_| false)?.iter().rfind(|field| field.key == key)?);
    let text = whole.to_text();
    let anchor = text.strip_prefix('&').and_then(|rest| rest.split_whitespace().next());
    let is_syntax = text.starts_with(&(read.to_text() + " # "))
        || text.starts_with("!!")
        || anchor.is_some_and(|anchor| source.contains(&format!("*{anchor}")));
    (!is_syntax).then_some(whole)
}

fn as_yaml<'a>(field: &Field<'a>) -> Result<Option<Node<'a>>, YamlError> {
    match yaml::parse(field.source).map(|yaml| yaml.root.shape) {
        Ok(Shape::Map(entries)) => Ok(match &*entries {
            [(key, value)] if key == field.key => Some(value.clone()),
            _ => None,
        }),
        Ok(_) | Err(YamlError::Invalid { .. }) => Ok(None),
        Err(over_budget) => Err(over_budget),
    }
}

fn as_map(source: &str) -> Result<Node<'_>, YamlError> {
    let Some(fields) = fields(source, |_| true) else {
        return Ok(Node::new(source, Shape::Scalar));
    };
    let mut entries = Vec::new();
    for field in &fields {
        entries.push((field.key.into(), as_yaml(field)?.unwrap_or_else(|| as_text(field))));
    }
    Ok(Node::new(source, Shape::Map(entries.into())))
}

/// Folds lines as YAML does: a line break is a space, and a blank line is a line break.
fn as_text(field: &Field<'_>) -> Node<'static> {
    let header = Some(field.inline).filter(|inline| is_block_header(inline));
    let keeps_breaks = header.is_some_and(|header| header.starts_with('|'));
    let mut text = if header.is_some() { String::new() } else { field.inline.to_owned() };
    let is_comment = |line: &&str| line.starts_with('#');
    for line in below_key(field.source).lines().filter(|line| !is_comment(line)).map(str::trim) {
        if line.is_empty() || keeps_breaks {
            text.push('\n');
        } else if !text.ends_with('\n') {
            text.push(' ');
        }
        text.push_str(line);
    }
    Node::new(unquoted(text.trim()).to_owned(), Shape::Scalar)
}

/// Removes quotes that wrap the whole text, as in `"Say "hi""` but not in `"a" or "b"`.
fn unquoted(text: &str) -> &str {
    let inside = |quote| {
        let inside = text.strip_prefix(quote)?.strip_suffix(quote)?;
        let after_inner_quote = inside.split_once(quote).map(|(_, after)| after);
        after_inner_quote
            .is_none_or(|after| after.starts_with(char::is_alphanumeric))
            .then_some(inside)
    };
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

fn below_key(source: &str) -> &str {
    source.split_once('\n').map_or("", |(_, below)| below)
}

fn is_content(line: &&str) -> bool {
    !line.trim().is_empty() && !line.trim().starts_with('#')
}

fn margin(source: &str) -> usize {
    source.lines().filter(is_content).map(indent).min().unwrap_or(0)
}

/// Cuts `source` at each key on its margin. A key that `may_stray` also starts a field when
/// stray spaces or a tab would hide it in the text above.
fn fields(source: &str, may_stray: impl Fn(&str) -> bool) -> Option<Vec<Field<'_>>> {
    let margin = margin(source);
    let mut fields: Vec<Field> = Vec::new();
    let (mut start, mut end, mut follows_comment) = (0, 0, false);
    for line in source.split_inclusive('\n') {
        end += line.len();
        let is_at_margin = indent(line) == margin;
        let is_below_text = fields.last().is_some_and(Field::is_plain_text);
        let starts_field = |(key, _): &(&str, &str)| {
            is_at_margin || fields.is_empty() || (is_below_text && may_stray(key))
        };
        if let Some((key, inline)) = key_and_value(line).filter(starts_field) {
            (start, follows_comment) = (end - line.len(), false);
            fields.push(Field { key, inline, source: "" });
        } else if !is_content(&line) {
            follows_comment |= line.starts_with('#');
        } else if fields.is_empty() || (is_at_margin && follows_comment && !line.starts_with('-')) {
            // Prose under a heading is the body: the closing fence is missing, and a rule stood in.
            return None;
        }
        if let Some(field) = fields.last_mut() {
            field.source = &source[start..end];
        }
    }
    (!fields.is_empty()).then_some(fields)
}

impl Field<'_> {
    fn is_plain_text(&self) -> bool {
        !self.inline.is_empty() && !is_block_header(self.inline)
    }
}

/// Cuts `key: value`. A standard key may also lack the space or have a full-width colon.
fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once([':', '：'])?;
    let key = unquoted(key.trim());
    let is_word = key.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && key.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'));
    let is_spaced = value.chars().next().is_none_or(char::is_whitespace);
    ((is_word && is_spaced) || STANDARD_KEYS.contains(&key)).then(|| (key, value.trim()))
}
