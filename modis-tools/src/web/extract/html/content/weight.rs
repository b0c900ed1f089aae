//! How much text of each sort lies in every node.

use std::ops::Index;

use crate::web::extract::html::markdown::is_block;
use crate::web::extract::html::tree::Node;

/// A block with this many bytes outside links is a sentence or more, rather than a label.
const SENTENCE: usize = 80;

/// What lies in a node. Amounts are bytes of visible text.
#[derive(Clone, Copy, Default)]
pub(super) struct Weight {
    prose: u32,
    linked: u32,
    body: u32,
    /// The prose that no block has ended yet.
    run: u32,
    pub(super) has_title: bool,
    pub(super) has_main: bool,
    pub(super) has_code: bool,
    pub(super) has_table: bool,
    /// Whether a child is text, so that the other children are part of a sentence.
    pub(super) has_own_text: bool,
    /// Whether a child is a `<p>`, so that the other children are part of a text.
    pub(super) has_own_paragraph: bool,
}

impl Weight {
    /// The text outside links.
    pub(super) fn prose(self) -> usize {
        self.prose as usize
    }

    pub(super) fn linked(self) -> usize {
        self.linked as usize
    }

    /// The prose in sentences and blocks of code, without that in labels.
    pub(super) fn body(self) -> usize {
        self.body as usize
    }

    pub(super) fn total(self) -> usize {
        self.prose() + self.linked()
    }

    pub(super) fn is_mostly_links(self) -> bool {
        self.linked > self.prose
    }

    pub(super) fn has_code_or_table(self) -> bool {
        self.has_code || self.has_table
    }

    /// Adds what `node` itself makes of the sum of its children.
    fn close(&mut self, node: Node) {
        match node.name() {
            "" => {
                self.prose = node.text().map_or(0, |text| text.trim_ascii().len() as u32);
                self.run = self.prose;
            }
            "a" if leads_away(node) => {
                self.linked += self.prose;
                (self.prose, self.body, self.run) = (0, 0, 0);
            }
            "pre" => (self.has_code, self.body, self.run) = (true, self.prose, 0),
            name => {
                self.has_table |= name == "table";
                self.has_main |= is_main(node);
                self.has_title |= name == "h1"
                    && self.total() > 0
                    && !node.ancestors().any(|outer| matches!(outer.name(), "nav" | "footer"));
                if self.run > 0 && ends_a_line(node) {
                    self.body += if self.run as usize >= SENTENCE { self.run } else { 0 };
                    self.run = 0;
                }
            }
        }
    }

    fn add(&mut self, child: Node, weight: Self) {
        self.prose += weight.prose;
        self.linked += weight.linked;
        self.body += weight.body;
        self.run += weight.run;
        self.has_title |= weight.has_title;
        self.has_main |= weight.has_main;
        self.has_code |= weight.has_code;
        self.has_table |= weight.has_table;
        self.has_own_text |= child.name().is_empty() && weight.prose > 0;
        self.has_own_paragraph |= child.name() == "p";
    }
}

pub(super) struct Weights(Vec<Weight>);

impl Weights {
    /// `nodes` are in document order, so that going backwards sums the children first.
    pub(super) fn of(nodes: &[Node], slots: usize) -> Self {
        let mut weights = vec![Weight::default(); slots];
        for &node in nodes.iter().rev() {
            weights[node.index()].close(node);
            let own = weights[node.index()];
            if let Some(parent) = node.parent() {
                weights[parent.index()].add(node, own);
            }
        }
        Self(weights)
    }

    pub(super) fn of_parent(&self, node: Node) -> Weight {
        node.parent().map_or_else(Weight::default, |parent| self[parent])
    }
}

impl Index<Node<'_>> for Weights {
    type Output = Weight;

    fn index(&self, node: Node) -> &Weight {
        &self.0[node.index()]
    }
}

pub(super) fn is_main(node: Node) -> bool {
    node.name() == "main" || node.attribute("role") == Some("main")
}

pub(super) fn ends_a_line(node: Node) -> bool {
    matches!(node.name(), "li" | "tr" | "dt" | "dd" | "body") || is_block(node)
}

/// False for an anchor, and for a heading's link to itself.
fn leads_away(link: Node) -> bool {
    let is_in_heading = || link.parent().is_some_and(Node::is_heading);
    link.attribute("href").is_some_and(|href| !(href.starts_with('#') && is_in_heading()))
}
