//! Runs html5ever into a [`Tree`], with limits on depth, size and time.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};
use std::time::{Duration, Instant};

use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, Tracer, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{BufferQueue, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use html5ever::{Attribute, QualName, TokenizerResult};

use super::tree::{DOCUMENT, Data, Id, NONE, Tree};
use crate::web::{WebError, WebErrorKind};

/// Deeper tags are ignored and their text is kept. The standard's algorithm looks through all
/// open elements at most tags, so without a limit it takes quadratic time.
const MAX_OPEN_ELEMENTS: usize = 256;
/// The most elements and attributes. Misnested formatting is copied, so few bytes can make many.
const MAX_PARTS: usize = 2_000_000;
/// A long attribute counts as several parts.
const BYTES_PER_PART: usize = 64;
/// An element keeps no more, since finding one means looking through them.
const MAX_ATTRIBUTES: usize = 128;
const TIMEOUT: Duration = Duration::from_secs(20);
/// How much is parsed between looks at the clock.
const CHUNK_BYTES: usize = 16 * 1024;

/// Whether a browser has run the page's scripts, which decides what `<noscript>` means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::web) enum Scripts {
    Off,
    Ran,
}

pub(in crate::web) fn parse(mut html: &str, scripts: Scripts) -> Result<Tree, WebError> {
    let sink = Sink { tree: RefCell::new(Tree::new()), parts: Cell::new(0) };
    let options =
        TreeBuilderOpts { scripting_enabled: scripts == Scripts::Ran, ..Default::default() };
    let limiter = Limiter { builder: TreeBuilder::new(sink, options), room: Cell::new(0) };
    let tokenizer = Tokenizer::new(limiter, Default::default());
    let (input, start) = (BufferQueue::default(), Instant::now());
    while !html.is_empty() {
        let (chunk, rest) = html.split_at(html.floor_char_boundary(CHUNK_BYTES));
        input.push_back(chunk.into());
        while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
        if tokenizer.sink.is_full() {
            let message = format!("The page has over {MAX_PARTS} elements and attributes.");
            return Err(WebErrorKind::TooLarge.because(message));
        }
        if start.elapsed() > TIMEOUT {
            return Err(WebErrorKind::Timeout.because(format!("Parsing took over {TIMEOUT:?}.")));
        }
        html = rest;
    }
    tokenizer.end();
    Ok(tokenizer.sink.builder.sink.finish())
}

/// Stands between the tokenizer and the tree builder, and holds back what is over a limit.
struct Limiter {
    builder: TreeBuilder<Id, Sink>,
    /// How many more tags can open before the open elements need counting again.
    room: Cell<usize>,
}

impl Limiter {
    fn is_full(&self) -> bool {
        self.builder.sink.parts.get() > MAX_PARTS
    }

    fn can_open(&self) -> bool {
        if self.room.get() == 0 {
            let open = Counter(Cell::new(0));
            self.builder.trace_handles(&open);
            self.room.set(MAX_OPEN_ELEMENTS.saturating_sub(open.0.get()));
        }
        self.room.replace(self.room.get().saturating_sub(1)) > 0
    }
}

impl TokenSink for Limiter {
    type Handle = Id;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Id> {
        match token {
            _ if self.is_full() => TokenSinkResult::Continue,
            // A script's tag always passes: without it, its code would be read as text.
            Token::TagToken(tag)
                if tag.kind == TagKind::StartTag
                    && !self.can_open()
                    && (!matches!(&*tag.name, "script" | "style")
                        || self.adjusted_current_node_present_but_not_in_html_namespace()) =>
            {
                self.builder.process_token(Token::CharacterTokens(" ".into()), line)
            }
            token => self.builder.process_token(token, line),
        }
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

struct Counter(Cell<usize>);

impl Tracer for Counter {
    type Handle = Id;

    fn trace_handle(&self, _: &Id) {
        self.0.update(|count| count + 1);
    }
}

struct Sink {
    tree: RefCell<Tree>,
    parts: Cell<usize>,
}

impl Sink {
    fn insert(&self, child: NodeOrText<Id>, parent: Id, next: Id) {
        let mut tree = self.tree.borrow_mut();
        let id = match child {
            NodeOrText::AppendNode(id) => id,
            NodeOrText::AppendText(text) => {
                let previous = tree.before(parent, next);
                if let Data::Text(earlier) = &mut tree.slot_mut(previous).data {
                    return earlier.push_tendril(&text);
                }
                tree.create(Data::Text(text))
            }
        };
        // Comments are given no node.
        if id != NONE {
            tree.insert(id, parent, next);
        }
    }

    fn parent(&self, id: Id) -> Id {
        self.tree.borrow().slot(id).parent
    }
}

impl TreeSink for Sink {
    type Handle = Id;
    type Output = Tree;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Tree {
        self.tree.into_inner()
    }

    fn get_document(&self) -> Id {
        DOCUMENT
    }

    fn elem_name<'a>(&'a self, id: &'a Id) -> Ref<'a, QualName> {
        Ref::map(self.tree.borrow(), |tree| match &tree.slot(*id).data {
            Data::Element(name, _) => name,
            _ => unreachable!("the tree builder asks only for the names of elements"),
        })
    }

    fn create_element(
        &self,
        name: QualName,
        mut attributes: Vec<Attribute>,
        _: ElementFlags,
    ) -> Id {
        let cost = |attribute: &Attribute| 1 + attribute.value.len() / BYTES_PER_PART;
        self.parts.update(|parts| parts + 1 + attributes.iter().map(cost).sum::<usize>());
        attributes.truncate(MAX_ATTRIBUTES);
        self.tree.borrow_mut().create(Data::Element(name, attributes))
    }

    fn create_comment(&self, _: StrTendril) -> Id {
        NONE
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Id {
        NONE
    }

    fn append(&self, parent: &Id, child: NodeOrText<Id>) {
        self.insert(child, *parent, NONE);
    }

    fn append_before_sibling(&self, sibling: &Id, child: NodeOrText<Id>) {
        self.insert(child, self.parent(*sibling), *sibling);
    }

    fn append_based_on_parent_node(&self, element: &Id, fallback: &Id, child: NodeOrText<Id>) {
        match self.parent(*element) {
            NONE => self.append(fallback, child),
            _ => self.append_before_sibling(element, child),
        }
    }

    fn get_template_contents(&self, template: &Id) -> Id {
        *template
    }

    fn same_node(&self, a: &Id, b: &Id) -> bool {
        a == b
    }

    fn remove_from_parent(&self, id: &Id) {
        self.tree.borrow_mut().detach(*id);
    }

    fn reparent_children(&self, from: &Id, to: &Id) {
        let mut tree = self.tree.borrow_mut();
        while let child @ 1.. = tree.slot(*from).first_child {
            tree.insert(child, *to, NONE);
        }
    }

    fn allow_declarative_shadow_roots(&self, _: &Id) -> bool {
        false
    }

    fn add_attrs_if_missing(&self, _: &Id, _: Vec<Attribute>) {}

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn set_quirks_mode(&self, _: QuirksMode) {}
}
