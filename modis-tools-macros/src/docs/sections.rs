//! Sorts a doc comment's lines: the description, the parameters' entries, and rustdoc's own.

use super::{Line, indent, is_fence};

const ARGUMENTS: &[&str] = &["arguments", "args", "parameters", "params"];
const RUSTDOC_ONLY: &[&str] = &["examples", "example", "errors", "panics", "safety"];

#[derive(Default)]
pub(super) struct Sections {
    pub(super) description: Vec<Line>,
    /// Each parameter's name, with at least one line.
    pub(super) entries: Vec<(String, Vec<Line>)>,
}

#[derive(Clone, Copy)]
enum Place {
    Description,
    /// Inside a section that a heading of this level opened.
    RustdocOnly(usize),
    /// In a list of parameters, whose entries have this indent once the first is seen.
    Arguments(Option<usize>),
}

pub(super) fn split(lines: &[Line]) -> Sections {
    let mut sections = Sections::default();
    let (mut place, mut fenced, mut after_blank) = (Place::Description, false, false);
    for line in lines {
        fenced ^= is_fence(&line.text);
        if let Some(opened) = (!fenced).then(|| opens(&line.text, place)).flatten() {
            place = opened;
            if matches!(place, Place::Arguments(_)) {
                continue;
            }
        }
        if let Place::Arguments(margin) = place {
            place = sections.add_to_arguments(line, margin, after_blank);
        }
        if matches!(place, Place::Description) {
            sections.description.push(line.clone());
        }
        after_blank = line.text.is_empty();
    }
    sections
}

/// The section that this line opens, if any.
fn opens(text: &str, place: Place) -> Option<Place> {
    let level = text.len() - text.trim_start_matches('#').len();
    let is_heading = level > 0 && text[level..].starts_with(' ');
    let title = text[level..].trim_end_matches(':').to_lowercase();
    match place {
        _ if is_heading && ARGUMENTS.contains(&title.trim()) => Some(Place::Arguments(None)),
        Place::RustdocOnly(outer) if !is_heading || level > outer => None,
        _ if is_heading && RUSTDOC_ONLY.contains(&title.trim()) => Some(Place::RustdocOnly(level)),
        _ if is_heading => Some(Place::Description),
        _ if text.ends_with(':') && ARGUMENTS.contains(&&*title) => Some(Place::Arguments(None)),
        _ => None,
    }
}

impl Sections {
    /// Takes a line into the list of parameters, or ends that list. Returns where we then are.
    fn add_to_arguments(&mut self, line: &Line, margin: Option<usize>, after_blank: bool) -> Place {
        let depth = indent(&line.text);
        if margin.is_none_or(|margin| depth == margin)
            && let Some((name, text)) = entry(&line.text, depth > 0 || !after_blank)
        {
            self.entries.push((name.to_owned(), vec![Line { text: text.to_owned(), ..*line }]));
            return Place::Arguments(Some(depth));
        }
        let (Some(margin), Some((_, lines))) = (margin, self.entries.last_mut()) else {
            // Prose ahead of the first entry describes the tool.
            self.description.push(line.clone());
            return Place::Arguments(None);
        };
        if line.text.is_empty() || depth > margin || (depth == margin && !after_blank) {
            lines.push(Line { text: line.text.trim_start().to_owned(), ..*line });
            return Place::Arguments(Some(margin));
        }
        self.description.push(Line { text: String::new(), ..*line });
        Place::Description
    }
}

/// Reads ``* `name` - text``, `name: text` or `name (type): text`.
///
/// Without a bullet or backticks, `Note: text` would look the same, so such a line counts only
/// when it is `in_block`: indented, or right under the line before.
fn entry(text: &str, in_block: bool) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let bulleted = ["* ", "- ", "+ "].iter().find_map(|bullet| text.strip_prefix(bullet));
    let text = bulleted.unwrap_or(text).trim_start();
    let (name, rest) = match ["**`", "`", "**"].iter().find_map(|mark| text.strip_prefix(mark)) {
        Some(marked) => {
            let (name, rest) = marked.split_once(['`', '*'])?;
            (name, rest.trim_start_matches('*'))
        }
        None if bulleted.is_some() || in_block => {
            text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_#".contains(c))?)
        }
        None => return None,
    };
    let mut rest = rest.trim_start();
    if rest.starts_with('(') {
        rest = rest.split_once(')')?.1.trim_start();
    }
    let description = match rest.strip_prefix([':', '-', '–', '—']) {
        Some(description) => description.trim_start_matches('-'),
        None if bulleted.is_some() && text.starts_with('`') => rest,
        None => return None,
    };
    let name = name.split(':').next()?.trim();
    (!name.is_empty()).then(|| (name.strip_prefix("r#").unwrap_or(name), description.trim_start()))
}
