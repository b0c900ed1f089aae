//! A parsed document: nodes in one vector, linked by index, so nothing recurses to drop or walk it.

use html5ever::tendril::StrTendril;
use html5ever::{Attribute, QualName, ns};

use crate::web::chars::one_line;

/// The most bytes that [`Node::line`] gives.
const MAX_LINE_BYTES: usize = 1000;
/// The most nodes that [`Node::line`] looks at.
const MAX_LINE_NODES: usize = 500;

/// A wrapper's classes are read for each of its children, so only this many bytes of them.
const MAX_CLASS_BYTES: usize = 512;

pub(super) type Id = u32;
/// Stands for "no node". Its slot takes the writes that are meant for none.
pub(super) const NONE: Id = 0;
pub(super) const DOCUMENT: Id = 1;

#[derive(Default)]
pub(super) enum Data {
    Element(QualName, Vec<Attribute>),
    Text(StrTendril),
    #[default]
    Other,
}

#[derive(Default)]
pub(super) struct Slot {
    pub(super) data: Data,
    pub(super) parent: Id,
    pub(super) first_child: Id,
    pub(super) last_child: Id,
    pub(super) previous: Id,
    next: Id,
}

pub(in crate::web) struct Tree(Vec<Slot>);

impl Tree {
    pub(super) fn new() -> Self {
        Self(vec![Slot::default(), Slot::default()])
    }

    pub(in crate::web) fn document(&self) -> Node<'_> {
        Node { tree: self, id: DOCUMENT }
    }

    /// One more than the highest [`Node::index`].
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn slot(&self, id: Id) -> &Slot {
        &self.0[id as usize]
    }

    pub(super) fn slot_mut(&mut self, id: Id) -> &mut Slot {
        &mut self.0[id as usize]
    }

    pub(super) fn create(&mut self, data: Data) -> Id {
        self.0.push(Slot { data, ..Slot::default() });
        (self.0.len() - 1) as Id
    }

    /// The child of `parent` that comes before `next`, or its last if `next` is [`NONE`].
    pub(super) fn before(&self, parent: Id, next: Id) -> Id {
        if next == NONE { self.slot(parent).last_child } else { self.slot(next).previous }
    }

    /// Moves `id` into `parent`, before `next`, or to the end if `next` is [`NONE`].
    pub(super) fn insert(&mut self, id: Id, parent: Id, next: Id) {
        self.detach(id);
        let previous = self.before(parent, next);
        self.slot_mut(id).parent = parent;
        self.join(parent, previous, id);
        self.join(parent, id, next);
    }

    pub(super) fn detach(&mut self, id: Id) {
        let Slot { parent, previous, next, .. } = *self.slot(id);
        if parent != NONE {
            self.join(parent, previous, next);
            let slot = self.slot_mut(id);
            (slot.parent, slot.previous, slot.next) = (NONE, NONE, NONE);
        }
    }

    fn join(&mut self, parent: Id, left: Id, right: Id) {
        match left {
            NONE => self.slot_mut(parent).first_child = right,
            _ => self.slot_mut(left).next = right,
        }
        match right {
            NONE => self.slot_mut(parent).last_child = left,
            _ => self.slot_mut(right).previous = left,
        }
    }
}

/// A place in a [`Tree`].
#[derive(Clone, Copy)]
pub(in crate::web) struct Node<'a> {
    tree: &'a Tree,
    id: Id,
}

impl<'a> Node<'a> {
    fn slot(self) -> &'a Slot {
        self.tree.slot(self.id)
    }

    fn at(self, id: Id) -> Option<Self> {
        (id != NONE).then_some(Self { id, ..self })
    }

    /// Where to keep something about this node, in a vector as long as the tree.
    pub(super) fn index(self) -> usize {
        self.id as usize
    }

    /// The tag's name in lower case; empty if this is no element.
    pub(in crate::web) fn name(self) -> &'a str {
        match &self.slot().data {
            Data::Element(name, _) => &name.local,
            _ => "",
        }
    }

    /// Whether this is an element of HTML, rather than of SVG or MathML.
    pub(super) fn is_html(self) -> bool {
        matches!(&self.slot().data, Data::Element(name, _) if name.ns == ns!(html))
    }

    pub(super) fn is_heading(self) -> bool {
        matches!(self.name().as_bytes(), [b'h', b'1'..=b'6'])
    }

    pub(super) fn text(self) -> Option<&'a str> {
        match &self.slot().data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let attributes = match &self.slot().data {
            Data::Element(_, attributes) => attributes.as_slice(),
            _ => &[],
        };
        attributes.iter().map(|attribute| (&*attribute.name.local, &*attribute.value))
    }

    pub(in crate::web) fn attribute(self, name: &str) -> Option<&'a str> {
        self.attributes().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub(in crate::web) fn classes(self) -> impl Iterator<Item = &'a str> {
        let classes = self.attribute("class").unwrap_or("");
        classes[..classes.floor_char_boundary(MAX_CLASS_BYTES)].split_ascii_whitespace()
    }

    pub(super) fn parent(self) -> Option<Self> {
        self.at(self.slot().parent)
    }

    /// Whether words come right before or after this node.
    pub(super) fn is_beside_text(self) -> bool {
        let neighbours = [self.slot().previous, self.slot().next].map(|id| self.at(id)?.text());
        neighbours.into_iter().flatten().any(|text| !text.trim_ascii().is_empty())
    }

    pub(super) fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.at(self.slot().first_child), |node| node.at(node.slot().next))
    }

    /// Everything inside this node, in document order.
    pub(in crate::web) fn descendants(self) -> impl Iterator<Item = Self> {
        self.descendants_where(|_| true)
    }

    /// The descendants that `keeps` accepts, without looking inside the others.
    pub(super) fn descendants_where(
        self,
        keeps: impl Fn(Self) -> bool,
    ) -> impl Iterator<Item = Self> {
        let mut upcoming = self.at(self.slot().first_child);
        std::iter::from_fn(move || {
            loop {
                let node = upcoming?;
                let is_kept = keeps(node);
                let inside = node.at(node.slot().first_child).filter(|_| is_kept);
                upcoming = inside.or_else(|| node.after(self));
                if is_kept {
                    return Some(node);
                }
            }
        })
    }

    /// The first node within `root` that follows this one and all inside it.
    fn after(mut self, root: Self) -> Option<Self> {
        while self.id != root.id {
            match self.at(self.slot().next) {
                None => self = self.parent()?,
                next => return next,
            }
        }
        None
    }

    pub(super) fn find(self, name: &str) -> Option<Self> {
        self.descendants().find(|node| node.name() == name)
    }

    /// The start of the text inside, on one line: for titles, labels and captions.
    pub(in crate::web) fn line(self) -> String {
        let mut text = String::new();
        let inside = self.descendants_where(|node| !matches!(node.name(), "script" | "style"));
        for node in inside.take(MAX_LINE_NODES) {
            let is_gap = matches!(node.name(), "br" | "p" | "div" | "li");
            let piece = node.text().unwrap_or(if is_gap { " " } else { "" });
            text.push_str(&piece[..piece.floor_char_boundary(MAX_LINE_BYTES - text.len())]);
        }
        one_line(&text)
    }
}
