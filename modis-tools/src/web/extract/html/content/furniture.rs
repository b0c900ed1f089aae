//! Tells the parts that serve the site from those that make this page.

use super::SUBSTANTIAL;
use super::names::{Name, Names, is_hidden_by_class, names_a_consent_banner};
use super::weight::{Weight, Weights, ends_a_line};
use crate::web::extract::html::tree::Node;

/// A button with more bytes is a question or a heading that unfolds its section.
const MAX_BUTTON: usize = 20;
/// A box about the author with more bytes holds more than a name, which a reader needs.
const MAX_BYLINE: usize = 60;
/// Fewer bytes of links are no list.
const MIN_LINK_LIST: usize = 30;
/// How far above a signature the post is looked for. Elsewhere the word means a function's.
const MAX_POST_DEPTH: usize = 8;

/// Judges the nodes within one root.
pub(super) struct Judge<'w> {
    pub(super) weights: &'w Weights,
    /// The root's weight.
    pub(super) whole: Weight,
    /// Whether the page itself declares the root its main content.
    pub(super) in_main: bool,
}

impl Judge<'_> {
    /// Whether its tag, its role or its being hidden marks `node` as furniture.
    pub(super) fn is_marked(&self, node: Node) -> bool {
        let weight = self.weights[node];
        let parent = node.parent().map_or("", Node::name);
        match (node.name(), node.attribute("role").unwrap_or("")) {
            _ if !self.is_minor(weight) => false,
            ("nav", _) | (_, "banner" | "contentinfo" | "navigation" | "search") => true,
            (_, "listbox" | "menu" | "toolbar" | "tooltip") => true,
            ("aside", _) | (_, "complementary") => {
                weight.is_mostly_links() || !self.is_in_text(node)
            }
            ("footer", _) if matches!(parent, "blockquote" | "figure") => false,
            ("footer", _) => {
                weight.is_mostly_links() || weight.body() == 0 || !self.is_in_text(node)
            }
            ("header", _) => !self.is_in_text(node),
            // A heading that unfolds its section is often a button.
            ("button", _) | (_, "button") if node.parent().is_some_and(Node::is_heading) => {
                weight.total() < MAX_BUTTON && self.weights.of_parent(node).has_own_text
            }
            _ if weight.has_code_or_table() || self.is_in_a_line(node) => false,
            // A disabled one states a fact, such as "Sold out".
            ("button", _) | (_, "button") => {
                weight.total() < MAX_BUTTON && node.attribute("disabled").is_none()
            }
            ("fieldset" | "form" | "label" | "textarea", _) => weight.body() < SUBSTANTIAL,
            (_, "tabpanel") => false,
            // Sentences that are hidden are usually a click away.
            _ => {
                weight.body() == 0
                    && (node.attribute("aria-hidden") == Some("true") || is_hidden_by_class(node))
            }
        }
    }

    /// Whether the classes or the id of `node` name it as furniture, and what it holds agrees.
    pub(super) fn is_named(&self, node: Node) -> bool {
        let weight = self.weights[node];
        let is_box = matches!(node.name(), "aside" | "div" | "ul");
        let may_be = is_box
            || matches!(node.name(), "dl" | "li" | "ol" | "p" | "section" | "span")
            || node.name().contains('-');
        if !may_be || !self.is_minor(weight) || weight.has_code_or_table() {
            return false;
        }
        let names = Names::of_classes(node);
        let names = if is_box { names.with_id(node, weight.is_mostly_links()) } else { names };
        let is_slight = weight.body() < SUBSTANTIAL;
        let is_in_a_post = || {
            node.ancestors()
                .take(MAX_POST_DEPTH)
                .any(|outer| Names::of_classes(outer).has(Name::Post))
        };
        let is_site = names.has(Name::Furniture) || names.has(Name::Elsewhere);
        let is_teaser = weight.linked() > 0 && weight.body() * 4 < self.whole.body();
        let is_control =
            || weight.is_mostly_links() || (weight.body() == 0 && !self.is_in_text(node));
        let fits = (is_site && (is_slight || weight.linked() * 4 > weight.prose()))
            || (names.has(Name::Elsewhere) && is_teaser)
            || (names.has(Name::Author) && is_slight && weight.total() > MAX_BYLINE)
            || (names.has(Name::Signature) && is_in_a_post())
            || (names.has(Name::Control) && is_control());
        fits && !self.is_in_a_line(node)
    }

    pub(super) fn is_comments(&self, node: Node) -> bool {
        let weight = self.weights[node];
        if weight.has_title || weight.has_main || !ends_a_line(node) {
            return false;
        }
        // A manual may have a section on comments.
        let names = Names::of_classes(node);
        let names = if self.whole.has_code { names } else { names.with_id(node, false) };
        names.has(Name::Comments)
    }

    /// Whether `node` is a box of links, and not a list that belongs to the paragraphs around it.
    pub(super) fn is_link_list(&self, node: Node) -> bool {
        let weight = self.weights[node];
        let is_apart = match node.name() {
            "div" | "section" => true,
            "ol" | "ul" => {
                !self.weights.of_parent(node).has_own_paragraph
                    && node.parent().is_some_and(|parent| parent.name() != "li")
            }
            _ => false,
        };
        is_apart
            && !weight.has_title
            && !weight.has_table
            && weight.body() == 0
            && weight.linked() > MIN_LINK_LIST.max(weight.prose() * 2)
    }

    fn is_minor(&self, weight: Weight) -> bool {
        !weight.has_title
            && !weight.has_main
            && weight.prose() * 2 <= self.whole.prose()
            && weight.total() * 10 < self.whole.total() * 9
    }

    fn is_in_text(&self, node: Node) -> bool {
        let is_text = |outer: Node| matches!(outer.name(), "article" | "blockquote" | "section");
        self.in_main || node.ancestors().any(is_text)
    }

    /// Whether `node` is part of a sentence or of a table's cell, which would be wrong without it.
    fn is_in_a_line(&self, node: Node) -> bool {
        let is_cell = |parent: Node| matches!(parent.name(), "td" | "th" | "tr");
        !ends_a_line(node)
            && (self.weights.of_parent(node).has_own_text || node.parent().is_some_and(is_cell))
    }
}

/// Whether `node` lies over the page, as a dialog or a request for consent does.
pub(super) fn is_overlay(node: Node) -> bool {
    !matches!(node.name(), "html" | "body")
        && node.attributes().any(|(key, value)| match key {
            "role" => matches!(value, "dialog" | "alertdialog"),
            "aria-modal" => value == "true",
            "id" => names_a_consent_banner(value),
            _ => false,
        })
}

/// Whether the page says that it is a thread, whose replies are its content.
pub(super) fn is_discussion(document: Node) -> bool {
    let says_so = |text: &str| text.contains("DiscussionForumPosting") || text.contains("QAPage");
    document.descendants().any(|node| match node.name() {
        "body" => Names::of_classes(node).with_id(node, true).has(Name::Forum),
        "script" => {
            node.attribute("type") == Some("application/ld+json")
                && node.children().filter_map(Node::text).any(says_so)
        }
        _ => node.attribute("itemtype").is_some_and(says_so),
    })
}
