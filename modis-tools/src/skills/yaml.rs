//! YAML as a tree of text. Nothing becomes a number or a boolean, so `1.10` stays `1.10`.
//!
//! An alias shares its anchor's node, and is charged for what it would expand to.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, StructureStyle};

use super::document::indent;

const MAX_ALIASES: usize = 100;
/// How much text all aliases together may stand for.
const MAX_ALIAS_BYTES: usize = 64 * 1024;
const MAX_DEPTH: usize = 32;

const COMMENT: &str = "` #` starts a comment in YAML; quote the description to keep it whole";
const FIRST_WORD: &str =
    "YAML drops a first word that starts with `!` or `&`; quote the description";
const ESCAPE: &str = "YAML reads a backslash as an escape; put the description in single quotes";

#[derive(Debug)]
pub(super) enum YamlError {
    /// Not YAML. Lines count from one.
    Invalid { line: usize, message: String },
    /// Over a limit, which the text names. Never rescued.
    OverBudget(String),
}

#[derive(Clone, Default)]
pub(super) struct Node<'a> {
    /// A scalar's value, or a collection as it was written.
    text: Cow<'a, str>,
    pub(super) shape: Shape<'a>,
    /// A warning that YAML took part of the scalar for syntax, which was probably meant as text.
    pub(super) loss: Option<&'static str>,
}

#[derive(Clone, Default)]
pub(super) enum Shape<'a> {
    #[default]
    Scalar,
    List(Rc<[Node<'a>]>),
    Map(Rc<[Entry<'a>]>),
}

pub(super) type Entry<'a> = (Cow<'a, str>, Node<'a>);

impl<'a> Node<'a> {
    pub(super) fn new(text: impl Into<Cow<'a, str>>, shape: Shape<'a>) -> Self {
        Self { text: text.into(), shape, loss: None }
    }

    pub(super) fn is_scalar(&self) -> bool {
        matches!(self.shape, Shape::Scalar)
    }

    /// The value as trimmed text. A collection reads as it was written, so `[file]` is `[file]`.
    pub(super) fn to_text(&self) -> String {
        if self.is_scalar() {
            return self.text.trim().to_owned();
        }
        let margin = indent(&self.text);
        let dedented =
            self.text.lines().map(|line| line.get(margin.min(indent(line))..).unwrap_or(line));
        dedented.collect::<Vec<_>>().join("\n").trim().to_owned()
    }
}

/// A parsed document.
pub(super) struct Yaml<'a> {
    pub(super) root: Node<'a>,
    /// Whether it has flow style, anchors or tags, which the reference validator refuses.
    pub(super) has_extended_syntax: bool,
}

pub(super) fn parse(source: &str) -> Result<Yaml<'_>, YamlError> {
    let mut reader = Reader {
        source,
        parser: Parser::new_from_str(source),
        anchors: HashMap::new(),
        aliases: 0,
        alias_bytes: 0,
        has_extended_syntax: false,
    };
    let mut root = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) => break,
            (event, _) if !event.is_node() => {}
            (event, span) if root.is_none() => root = Some(reader.node(event, span, 0)?),
            (_, span) => return Err(invalid(&span, "a second document starts here")),
        }
    }
    Ok(Yaml { root: root.unwrap_or_default(), has_extended_syntax: reader.has_extended_syntax })
}

struct Reader<'a> {
    source: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// Each anchor's node, and its size in bytes with the aliases in it expanded.
    anchors: HashMap<usize, (Node<'a>, usize)>,
    aliases: usize,
    alias_bytes: usize,
    has_extended_syntax: bool,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), YamlError> {
        match self.parser.next_event() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => {
                Err(YamlError::Invalid { line: error.marker().line(), message: error.info() })
            }
            None => Err(YamlError::Invalid { line: 1, message: "it ends too soon".into() }),
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node<'a>, YamlError> {
        if depth > MAX_DEPTH {
            return Err(YamlError::OverBudget(format!("nests deeper than {MAX_DEPTH} levels")));
        }
        let anchor = event.anchor_id();
        let is_marked = anchor.is_some() || event.tag().is_some();
        self.has_extended_syntax |= is_marked;
        let alias_bytes_before = self.alias_bytes;
        let node = match event {
            Event::Scalar { value, style, .. } if is_marked => {
                Node { loss: Some(FIRST_WORD), ..self.scalar(value, style, &span) }
            }
            Event::Scalar { value, style, .. } => self.scalar(value, style, &span),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, &span)?,
            Event::SequenceStart { style, .. } => {
                let (items, text) = self.children(style, &span, depth)?;
                Node::new(text, Shape::List(items.into()))
            }
            Event::MappingStart { style, .. } => {
                let (keys_and_values, text) = self.children(style, &span, depth)?;
                Node::new(text, Shape::Map(entries(keys_and_values).into()))
            }
            _ => return Err(invalid(&span, "a value is missing")),
        };
        if let Some(anchor) = anchor {
            let size = node.text.len() + self.alias_bytes - alias_bytes_before;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        Ok(node)
    }

    fn scalar(&self, value: Cow<'a, str>, style: ScalarStyle, span: &Span) -> Node<'a> {
        let is_plain = matches!(style, ScalarStyle::Plain { .. });
        if is_plain && is_null(&value) {
            return Node::default();
        }
        let after = span.end.byte_offset().and_then(|end| self.source.get(end..));
        let range = span.start.byte_offset().zip(span.end.byte_offset());
        let written =
            range.and_then(|(start, end)| self.source.get(start..end)).unwrap_or_default();
        let has_escapes =
            matches!(style, ScalarStyle::DoubleQuoted { .. }) && written.contains('\\');
        let loss = if is_plain && after.is_some_and(|after| after.starts_with(" #")) {
            Some(COMMENT)
        } else {
            (has_escapes && has_unlikely_escape(&value)).then_some(ESCAPE)
        };
        Node { text: value, shape: Shape::Scalar, loss }
    }

    fn alias(&mut self, anchor: usize, span: &Span) -> Result<Node<'a>, YamlError> {
        let (node, size) =
            self.anchors.get(&anchor).ok_or_else(|| invalid(span, "an alias contains itself"))?;
        self.aliases += 1;
        self.alias_bytes += size;
        if self.aliases > MAX_ALIASES || self.alias_bytes > MAX_ALIAS_BYTES {
            return Err(YamlError::OverBudget(format!(
                "is over the alias budget of {MAX_ALIASES} aliases and {MAX_ALIAS_BYTES} bytes"
            )));
        }
        // An anchor that is used was meant as one.
        Ok(Node { loss: None, ..node.clone() })
    }

    /// The nodes of the collection that opens at `start`, and its source text.
    fn children(
        &mut self,
        style: StructureStyle,
        start: &Span,
        depth: usize,
    ) -> Result<(Vec<Node<'a>>, &'a str), YamlError> {
        let is_flow = matches!(style, StructureStyle::Flow);
        self.has_extended_syntax |= is_flow;
        let mut children = Vec::new();
        let end = loop {
            match self.next()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, end) => break end,
                (event, span) if event.is_node() => {
                    children.push(self.node(event, span, depth + 1)?);
                }
                _ => {}
            }
        };
        let end = if is_flow { end.end } else { end.start };
        let source = self.source;
        let text = start.start.byte_offset().zip(end.byte_offset()).and_then(|(start, end)| {
            // A block keeps its first line's margin, for `to_text` to remove from every line.
            let margin = source.get(..start)?.trim_end_matches([' ', '-']).len();
            source.get(if is_flow { start } else { margin }..end)
        });
        Ok((children, text.unwrap_or_default()))
    }
}

/// Pairs keys with values, and adds what `<<` keys merge in.
fn entries(keys_and_values: Vec<Node<'_>>) -> Vec<Entry<'_>> {
    let mut entries = Vec::with_capacity(keys_and_values.len() / 2);
    let mut merged = Vec::new();
    let mut nodes = keys_and_values.into_iter();
    while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
        match &value.shape {
            Shape::Map(defaults) if key.text == "<<" => merged.extend_from_slice(defaults),
            _ => entries.push((key.text, value)),
        }
    }
    if !merged.is_empty() {
        let mut keys: HashSet<_> = entries.iter().map(|(key, _)| key.clone()).collect();
        entries.extend(merged.into_iter().filter(|(key, _)| keys.insert(key.clone())));
    }
    entries
}

/// Whether `value` has a control character that prose does not, or a line break inside a word.
fn has_unlikely_escape(value: &str) -> bool {
    value.contains(|c: char| (c.is_control() && c != '\n') || matches!(c, '\u{2028}' | '\u{2029}'))
        || value.split('\n').skip(1).any(|line| line.starts_with(char::is_lowercase))
}

fn is_null(plain: &str) -> bool {
    matches!(plain, "~" | "null" | "Null" | "NULL")
}

fn invalid(span: &Span, message: &str) -> YamlError {
    YamlError::Invalid { line: span.start.line(), message: message.into() }
}
