//! Finds a page's main content.
//!
//! Of what has `visibility`, each node gets a `weight`. `focus` says where the content lies, and
//! `furniture` what in there serves only the site, by its markup and its `names`. `repeats` finds
//! copies. A reader loses more by a missing paragraph than by a stray menu, so no step takes the
//! title, and none but that for comments takes most of the prose.

mod focus;
mod furniture;
mod names;
mod repeats;
mod visibility;
mod weight;

use self::furniture::Judge;
use self::visibility::is_visible;
use self::weight::Weights;
use super::parse::Scripts;
use super::tree::{Node, Tree};

/// A page with fewer bytes of text comes through whole.
const SHORT_PAGE: usize = 500;
/// Bytes of prose that amount to a paragraph or two, whatever their element is called.
const SUBSTANTIAL: usize = 600;

/// The part of a tree that is to be read.
#[derive(Clone)]
pub(super) struct Content<'a> {
    pub(super) document: Node<'a>,
    left_out: Vec<bool>,
    /// Whether paragraphs were left out, such as comments, which a reader may want after all.
    pub(super) omits_prose: bool,
    /// Whether its pictures are taken to explain, as a manual's do, rather than to adorn.
    pub(super) needs_pictures: bool,
}

impl<'a> Content<'a> {
    /// All that a browser would show.
    pub(super) fn whole(tree: &'a Tree, scripts: Scripts) -> Self {
        let (document, mut left_out) = (tree.document(), vec![true; tree.len()]);
        let visible = document.descendants_where(|node| is_visible(node, scripts));
        visible.for_each(|node| left_out[node.index()] = false);
        Self { document, left_out, omits_prose: false, needs_pictures: true }
    }

    /// The part of this that is worth reading.
    pub(super) fn main(&self) -> Self {
        let mut choice = Choice::new(self.clone());
        if choice.weights[self.document].total() >= SHORT_PAGE {
            choice.make();
        }
        choice.content
    }

    /// What this shows and `part` does not, within the elements that hold it.
    pub(super) fn without(&self, part: &Self) -> Self {
        let mut left_out = vec![true; self.left_out.len()];
        let shown: Vec<_> = self.inside(self.document).collect();
        for &node in shown.iter().rev() {
            if node.text().is_some_and(|text| text.trim_ascii().is_empty()) {
                // It may be all that keeps two words apart.
                left_out[node.index()] = false;
            } else if !part.shows(node) || !left_out[node.index()] {
                node.parent().into_iter().chain([node]).for_each(|n| left_out[n.index()] = false);
            }
        }
        Self { left_out, ..*self }
    }

    pub(super) fn shows(&self, node: Node) -> bool {
        !self.left_out[node.index()]
    }

    /// What is shown inside `node`, in document order.
    pub(super) fn inside(&self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        node.descendants_where(|node| self.shows(node))
    }
}

/// Content that is being narrowed down, with the weights of what is left.
struct Choice<'a> {
    content: Content<'a>,
    shown: Vec<Node<'a>>,
    weights: Weights,
}

impl<'a> Choice<'a> {
    fn new(content: Content<'a>) -> Self {
        let shown: Vec<_> = content.inside(content.document).collect();
        Self { weights: Weights::of(&shown, content.left_out.len()), shown, content }
    }

    fn make(&mut self) {
        let document = self.content.document;
        self.leave_out_overlays();
        let sentences = self.weights[document].body();
        let main = focus::main(document, &self.shown, &self.weights);
        if let Some(main) = main {
            let headline = focus::headline_before(main, &self.shown, &self.weights);
            self.keep_only(&headline.into_iter().chain([main]).collect::<Vec<_>>());
        }
        let (root, in_main) = (main.unwrap_or(document), main.is_some());
        self.leave_out_furniture(root, in_main);
        self.leave_out_comments(root, in_main);

        // In a manual, lists of links and repeated notes are content, and so is a last short part.
        let weight = self.weights[root];
        self.content.needs_pictures = weight.has_code;
        if !weight.has_code && weight.body() * 3 > weight.total() * 2 {
            let judge = self.judge(root, in_main);
            self.leave_out(self.outermost(root, |node| judge.is_link_list(node)));
        }
        if !(weight.has_code && in_main) {
            self.leave_out(focus::margins(root, &self.weights));
        }
        self.content.omits_prose = sentences > self.weights[document].body() + 2 * SUBSTANTIAL;
        if !weight.has_code {
            self.leave_out(repeats::find(&self.shown, &self.weights, self.content.left_out.len()));
        }
    }

    /// A request for consent can be many times as long as the page under it.
    fn leave_out_overlays(&mut self) {
        let document = self.content.document;
        let overlays = self.outermost(document, |node| {
            !self.weights[node].has_main && furniture::is_overlay(node)
        });
        let covered: usize = overlays.iter().map(|&node| self.weights[node].total()).sum();
        if self.weights[document].total() >= covered + SHORT_PAGE {
            self.leave_out(overlays);
        }
    }

    fn leave_out_furniture(&mut self, root: Node<'a>, in_main: bool) {
        let judge = self.judge(root, in_main);
        let spare = self.outermost(root, |node| judge.is_marked(node) || judge.is_named(node));
        let (mut marked, mut named): (Vec<_>, Vec<_>) =
            spare.into_iter().partition(|&node| judge.is_marked(node));
        // A restaurant's page may be nothing but elements called "menu-item", and a quiz nothing
        // but forms.
        let prose = |nodes: &[Node]| nodes.iter().map(|&n| self.weights[n].prose()).sum::<usize>();
        if prose(&named) * 4 > judge.whole.prose() * 3 {
            named.retain(|&node| self.weights[node].is_mostly_links());
        }
        marked.append(&mut named);
        let spared: usize = marked.iter().map(|&node| self.weights[node].total()).sum();
        if judge.whole.total() < spared + SHORT_PAGE / 5 {
            marked.retain(|&node| self.weights[node].is_mostly_links());
        }
        self.leave_out(marked);
    }

    /// Comments go only where they follow an article.
    fn leave_out_comments(&mut self, root: Node<'a>, in_main: bool) {
        let judge = self.judge(root, in_main);
        let comments = self.outermost(root, |node| judge.is_comments(node));
        let Some(first) = comments.first() else { return };
        let earlier = self.content.inside(root).take_while(|node| node.index() != first.index());
        let earlier: usize = earlier.filter_map(Node::text).map(|text| text.trim().len()).sum();
        let theirs: usize = comments.iter().map(|&node| self.weights[node].body()).sum();
        if earlier >= SUBSTANTIAL
            && judge.whole.body() >= theirs + SUBSTANTIAL
            && !furniture::is_discussion(self.content.document)
        {
            self.leave_out(comments);
        }
    }

    /// Shows nothing but `parts`, of which none holds another.
    fn keep_only(&mut self, parts: &[Node<'a>]) {
        let outer = || parts.iter().flat_map(|part| part.ancestors());
        let kept: Vec<_> = outer().chain(parts.iter().copied()).map(Node::index).collect();
        let siblings = outer().flat_map(Node::children);
        self.leave_out(siblings.filter(|node| !kept.contains(&node.index())).collect());
    }

    fn judge(&self, root: Node, in_main: bool) -> Judge<'_> {
        Judge { weights: &self.weights, whole: self.weights[root], in_main }
    }

    /// The elements in `root` that `fits` accepts, in document order, without those inside another
    /// or in code.
    fn outermost(&self, root: Node<'a>, fits: impl Fn(Node<'a>) -> bool) -> Vec<Node<'a>> {
        let found = std::cell::RefCell::new(Vec::new());
        let is_searched = |node: Node<'a>| {
            if !self.content.shows(node) || matches!(node.name(), "" | "code" | "pre") {
                return false;
            }
            let is_found = fits(node);
            found.borrow_mut().extend(is_found.then_some(node));
            !is_found
        };
        root.descendants_where(is_searched).for_each(drop);
        found.into_inner()
    }

    fn leave_out(&mut self, nodes: Vec<Node<'a>>) {
        if nodes.is_empty() {
            return;
        }
        let left_out = &mut self.content.left_out;
        nodes.iter().for_each(|node| left_out[node.index()] = true);
        self.shown.retain(|node| {
            let parent = node.parent().filter(|parent| parent.parent().is_some());
            left_out[node.index()] |= parent.is_some_and(|parent| left_out[parent.index()]);
            !left_out[node.index()]
        });
        self.weights = Weights::of(&self.shown, left_out.len());
    }
}
