//! What a skill's front matter says, read from YAML or from the rescue.

use std::collections::BTreeMap;

use serde::Serialize;

use super::document::{Document, STANDARD_KEYS, clean_front_matter};
use super::findings::Findings;
use super::rescue;
use super::yaml::{self, Entry, Node, Shape, Yaml, YamlError};

const MAX_FRONT_MATTER_BYTES: usize = 64 * 1024;
const CURLY_QUOTES: [char; 5] = ['“', '”', '„', '‘', '’'];
const NO_BREAK_SPACE: char = '\u{A0}';

/// A missing name or description is empty.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Properties {
    pub(super) name: String,
    pub(super) description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) license: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) compatibility: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) allowed_tools: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) metadata: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) extra_fields: BTreeMap<String, String>,
}

impl Properties {
    /// Reads a document's front matter. The error says why it is malformed beyond rescue.
    pub(super) fn read(document: &Document<'_>, findings: &mut Findings) -> Result<Self, String> {
        let Some(source) = document.front_matter else {
            findings.breach("there is no front matter: the file does not start with a `---` line");
            return Ok(Self::default());
        };
        if source.len() > MAX_FRONT_MATTER_BYTES {
            let size = source.len();
            return Err(format!(
                "the front matter is {size} bytes, over the size limit of {MAX_FRONT_MATTER_BYTES}"
            ));
        }
        if !document.has_standard_fences {
            findings.quiet_breach("the front matter must come first, between two `---` lines");
        }
        let source = without_pasted_characters(clean_front_matter(source), findings);
        let parsed = yaml::parse(&source);
        if parsed.as_ref().is_ok_and(|yaml| yaml.has_extended_syntax) {
            findings.quiet_breach("the front matter uses YAML's flow style, anchors or tags");
        }
        let problem = match parsed {
            Ok(Yaml { root: Node { shape: Shape::Map(entries), .. }, .. }) => {
                return Self::from_entries(&entries, &source, findings);
            }
            Ok(yaml) if yaml.root.to_text().is_empty() => return Ok(Self::default()),
            Ok(_) => "the front matter is not a YAML mapping".to_owned(),
            Err(error @ YamlError::OverBudget(_)) => return Err(describe(error, document)),
            Err(error) => describe(error, document),
        };
        let rescued = rescue::entries(&source).map_err(|error| describe(error, document))?;
        let properties =
            rescued.and_then(|entries| Self::from_entries(&entries, &source, findings).ok());
        // A name that still holds YAML's punctuation was not understood.
        match properties.filter(|read| !read.name.contains(['[', '{', '"', '\n'])) {
            Some(properties) => {
                findings.breach(format!("{problem}; it was read field by field"));
                Ok(properties)
            }
            None => Err(problem),
        }
    }

    fn from_entries(
        entries: &[Entry<'_>],
        source: &str,
        findings: &mut Findings,
    ) -> Result<Self, String> {
        let mut properties = Self::default();
        let mut is_seen = [false; STANDARD_KEYS.len()];
        for (written, value) in entries {
            let is_meant = |key: &&str| is_spelling_of(written, key);
            let Some(index) = STANDARD_KEYS.iter().position(is_meant) else {
                findings.quiet_breach(format!("`{written}` is not a field of the specification"));
                properties.extra_fields.insert(written.to_string(), value.to_text());
                continue;
            };
            let key = STANDARD_KEYS[index];
            if written != key {
                findings.breach(format!("`{written}` was read as `{key}`"));
            }
            if std::mem::replace(&mut is_seen[index], true) {
                findings.breach(format!("`{key}` is given twice; the last one counts"));
            }
            let whole = value.loss.filter(|_| key == "description").and_then(|loss| {
                findings.warn(loss);
                rescue::as_written(source, written, value)
            });
            properties.set(key, whole.as_ref().unwrap_or(value), findings)?;
        }
        Ok(properties)
    }

    fn set(&mut self, key: &str, value: &Node<'_>, findings: &mut Findings) -> Result<(), String> {
        if key != "metadata" && !value.is_scalar() {
            findings.quiet_breach(format!("`{key}` must be text, not a list or a mapping"));
        }
        match key {
            "name" if !value.is_scalar() => return Err("`name` is a list or a mapping".into()),
            "name" => {
                self.name = value.to_text();
                if self.name.starts_with(CURLY_QUOTES) {
                    findings.breach("the name is in curly quotes, which were dropped");
                    self.name = self.name.trim_matches(CURLY_QUOTES).trim().to_owned();
                }
            }
            "description" => self.description = value.to_text().replace(NO_BREAK_SPACE, " "),
            "license" => self.license = Some(value.to_text()),
            "compatibility" => self.compatibility = Some(value.to_text()),
            "allowed-tools" => self.allowed_tools = tools(value),
            _ => self.metadata = metadata(value, findings),
        }
        Ok(())
    }
}

/// Removes what comes along, unseen, with text copied from a terminal or a web page.
fn without_pasted_characters(mut source: String, findings: &mut Findings) -> String {
    let is_control = |byte: u8| byte.is_ascii_control() && !matches!(byte, b'\n' | b'\t');
    if source.bytes().any(is_control) {
        findings.breach("the front matter has control characters, which were dropped");
        let mut pieces = source.split("\x1B[");
        let first = pieces.next().unwrap_or_default();
        let after_colour_code = pieces.map(|piece| {
            let end = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
            end.strip_prefix('m').unwrap_or(piece)
        });
        source = [first].into_iter().chain(after_colour_code).collect();
        source.retain(|c| !u8::try_from(c).is_ok_and(is_control));
    }
    if !source.is_ascii() && source.lines().any(has_no_break_space_as_syntax) {
        findings.breach("the front matter has no-break spaces, which were read as spaces");
        source = source.replace(NO_BREAK_SPACE, " ");
    }
    source
}

/// Whether one indents the line or follows its key or its list marker.
fn has_no_break_space_as_syntax(line: &str) -> bool {
    let after_key = line.split_once(':').filter(|(key, _)| !key.trim_start().contains(' '));
    line.trim_start_matches([' ', '-']).starts_with(NO_BREAK_SPACE)
        || after_key.is_some_and(|(_, value)| value.starts_with(NO_BREAK_SPACE))
}

fn describe(error: YamlError, document: &Document<'_>) -> String {
    match error {
        YamlError::Invalid { line, message } => {
            let line = line + document.fence_line;
            format!("the front matter is not valid YAML (line {line}: {message})")
        }
        YamlError::OverBudget(limit) => format!("the front matter {limit}"),
    }
}

/// Whether `written` is `key` but for letter case, odd spaces, or `_` in place of `-`.
fn is_spelling_of(written: &str, key: &str) -> bool {
    let plain = |byte: u8| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    written.trim().bytes().map(plain).eq(key.bytes())
}

fn metadata(value: &Node<'_>, findings: &mut Findings) -> BTreeMap<String, String> {
    let Shape::Map(entries) = &value.shape else {
        if !value.to_text().is_empty() {
            findings.breach("`metadata` is not a mapping, so it is left out");
        }
        return BTreeMap::new();
    };
    let mut metadata = BTreeMap::new();
    for (key, value) in entries.iter() {
        if !value.is_scalar() {
            findings.quiet_breach(format!("`metadata.{key}` must be text"));
        }
        if metadata.insert(key.to_string(), value.to_text()).is_some() {
            findings.breach(format!("`metadata.{key}` is given twice; the last one counts"));
        }
    }
    metadata
}

/// Tool names from a list, or from text with spaces or commas between them outside parentheses.
fn tools(value: &Node<'_>) -> Vec<String> {
    if let Shape::List(items) = &value.shape {
        return items.iter().map(Node::to_text).filter(|tool| !tool.is_empty()).collect();
    }
    let mut depth = 0_usize;
    let is_separator = |c: char| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (c.is_whitespace() || matches!(c, ',' | '[' | ']'))
    };
    let text = value.to_text();
    let words = text.split(is_separator).map(|word| word.trim_matches(['"', '\'']));
    words.filter(|word| !matches!(*word, "" | "-")).map(str::to_owned).collect()
}
