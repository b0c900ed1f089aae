//! Where on a page its content lies: in the element that says so, or in the one with the sentences.

use super::SUBSTANTIAL;
use super::weight::{Weights, is_main};
use crate::web::extract::html::tree::Node;

/// The element that the page declares its main one, if that is credible.
pub(super) fn main<'a>(document: Node, shown: &[Node<'a>], weights: &Weights) -> Option<Node<'a>> {
    let is_credible = |&main: &Node| {
        let weight = weights[main];
        let is_article = weight.has_title && weight.prose() >= SUBSTANTIAL;
        weight.total() > 0 && (is_article || weight.prose() * 4 >= weights[document].prose())
    };
    let declared = shown.iter().copied().filter(|&node| weights[node].has_main && is_main(node));
    let main = declared
        .filter(is_credible)
        .max_by_key(|&main| (weights[main].has_title, weights[main].prose()))?;
    // After an article, it holds only the comments.
    let is_article = |&node: &Node| {
        node.name() == "article" && !weights[node].has_main && weights[node].prose() >= SUBSTANTIAL
    };
    (weights[main].has_title || !before(main, shown).any(|node| is_article(&node))).then_some(main)
}

fn before<'a>(end: Node, shown: &[Node<'a>]) -> impl Iterator<Item = Node<'a>> {
    let end = end.index();
    shown.iter().copied().take_while(move |node| node.index() != end)
}

/// The headline, with the summary and byline around it, where a page puts them above `main`.
pub(super) fn headline_before<'a>(
    main: Node<'a>,
    shown: &[Node<'a>],
    weights: &Weights,
) -> Option<Node<'a>> {
    if weights[main].has_title {
        return None;
    }
    let is_title = |&node: &Node| node.name() == "h1" && !weights[node].has_main;
    let title = before(main, shown).filter(is_title).last()?;
    // A title that is a link is the site's name.
    if weights[title].is_mostly_links()
        || title.ancestors().any(|node| matches!(node.name(), "a" | "nav"))
    {
        return None;
    }
    let is_introduction = |&node: &Node| {
        let weight = weights[node];
        !weight.has_main && !weight.is_mostly_links() && weight.prose() < SUBSTANTIAL
    };
    title.ancestors().take_while(is_introduction).last().or(Some(title))
}

/// What lies beside the way down from `root` to the element with nearly all the sentences, but for
/// the title and what is between the two.
pub(super) fn margins<'a>(root: Node<'a>, weights: &Weights) -> Vec<Node<'a>> {
    let (whole, mut margins) = (weights[root], Vec::new());
    let (mut parent, mut is_past_title) = (root, false);
    while whole.body() >= SUBSTANTIAL
        && let Some(best) = parent.children().max_by_key(|&child| weights[child].body())
    {
        let percent = if best.name() == "article" { 60 } else { 80 };
        let holds_enough = weights[best].body() * 100 >= whole.body() * percent
            && weights[best].total() * 5 >= whole.total() * 2;
        let is_text =
            matches!(best.name(), "blockquote" | "dl" | "ol" | "p" | "pre" | "table" | "ul");
        let mut others = parent.children().filter(|other| other.index() != best.index());
        if !holds_enough || is_text || others.any(|other| continues(other, best, weights)) {
            break;
        }
        let mut is_after = false;
        for child in parent.children() {
            let weight = weights[child];
            if child.index() == best.index() {
                is_after = true;
            } else if weight.has_title {
                is_past_title |= !is_after;
            } else if is_after || (!is_past_title && weight.prose() < SUBSTANTIAL) {
                // A long text that comes first may be the article, and `best` its comments.
                margins.push(child);
            }
        }
        parent = best;
    }
    margins
}

/// Whether `other` is more of the same text as its sibling `best`.
fn continues(other: Node, best: Node, weights: &Weights) -> bool {
    let (weight, class) = (weights[other], other.attribute("class"));
    let is_alike = other.name() == best.name()
        && class == best.attribute("class")
        && (class.is_some() || other.name() != "div");
    weight.has_code_or_table()
        || (is_alike && weight.body() > 0)
        || (matches!(other.name(), "h2" | "h3" | "p") && weight.total() > 0)
}
