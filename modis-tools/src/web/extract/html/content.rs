//! Finds a page's main content.
//!
//! A reader loses more by a missing paragraph than by a stray menu, so only what is marked or
//! shaped as furniture is left out, and never when it holds most of the page's prose.

use super::parse::Scripts;
use super::tree::{Node, Tree};

/// A page with fewer bytes of text comes through whole.
const SHORT_PAGE: usize = 1000;
/// Bytes of prose that amount to a paragraph or two, whatever their element is called.
const SUBSTANTIAL: usize = 600;

/// Words in a class that suggest furniture.
const FURNITURE: [&str; 26] = [
    "ad",
    "ads",
    "advert",
    "advertisement",
    "breadcrumb",
    "breadcrumbs",
    "consent",
    "cookie",
    "cookies",
    "dropdown",
    "footer",
    "masthead",
    "menu",
    "nav",
    "navbar",
    "navbox",
    "navigation",
    "newsletter",
    "pagination",
    "popup",
    "promo",
    "related",
    "share",
    "sidebar",
    "social",
    "toolbar",
];

/// What lies in a node, in bytes of visible text.
#[derive(Clone, Copy, Default)]
struct Weight {
    prose: u32,
    linked: u32,
    has_title: bool,
    has_main: bool,
}

impl Weight {
    fn prose(self) -> usize {
        self.prose as usize
    }

    fn is_mostly_links(self) -> bool {
        self.linked > self.prose
    }

    fn total(self) -> usize {
        self.prose() + self.linked as usize
    }
}

/// The part of a tree that is worth reading.
pub(super) struct Content<'a> {
    pub(super) root: Node<'a>,
    left_out: Vec<bool>,
}

impl<'a> Content<'a> {
    pub(super) fn of(tree: &'a Tree, scripts: Scripts) -> Self {
        let document = tree.document();
        let visible: Vec<_> =
            document.descendants_where(|node| is_visible(node, scripts)).collect();
        let mut content = Self { root: document, left_out: vec![true; tree.len()] };
        visible.iter().for_each(|node| content.left_out[node.index()] = false);

        let weights = weigh(&visible, tree.len());
        let page = weights[document.index()];
        if page.total() < SHORT_PAGE {
            return content;
        }
        let prose = |node: &Node| weights[node.index()].prose();
        let main = visible.iter().copied().filter(|&node| is_main(node)).max_by_key(prose);
        let main = main
            .filter(|main| prose(main) * 4 >= page.prose() && weights[main.index()].total() > 0);
        content.root = main.unwrap_or(document);
        content.leave_out_furniture(&weights, main.is_some());
        match main {
            None => content.narrow(&weights),
            Some(main) => {
                if let Some(headline) = headline_before(main, &visible, &weights) {
                    content.keep_only(document, [headline, main]);
                }
            }
        }
        content
    }

    pub(super) fn shows(&self, node: Node) -> bool {
        !self.left_out[node.index()]
    }

    /// What is shown inside `node`, in document order.
    pub(super) fn inside(&self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        node.descendants_where(|node| self.shows(node))
    }

    #[cfg(feature = "research")]
    pub(super) fn includes(&self, node: Node) -> bool {
        let mut upwards = std::iter::once(node).chain(node.ancestors());
        upwards
            .find(|&node| node.index() == self.root.index() || !self.shows(node))
            .is_some_and(|stop| stop.index() == self.root.index())
    }

    fn leave_out_furniture(&mut self, weights: &[Weight], in_main: bool) {
        let whole = weights[self.root.index()];
        let is_spare = |node: &Node| {
            let weight = weights[node.index()];
            let is_minor =
                weight.prose() * 2 <= whole.prose() && weight.total() * 10 < whole.total() * 9;
            is_minor && !weight.has_main && is_furniture(*node, weight, whole, in_main)
        };
        // Only the outermost, so that no prose is counted twice.
        let (mut spare, mut unsearched) = (Vec::new(), vec![self.root]);
        while let Some(parent) = unsearched.pop() {
            for node in parent.children().filter(|&node| self.shows(node)) {
                if is_spare(&node) { spare.push(node) } else { unsearched.push(node) }
            }
        }
        // A restaurant's page may be nothing but elements called "menu-item".
        if spare.iter().map(|node| weights[node.index()].prose()).sum::<usize>() * 2 > whole.prose()
        {
            spare.retain(|node| weights[node.index()].is_mostly_links());
        }
        spare.iter().for_each(|node| self.left_out[node.index()] = true);
    }

    /// Shows nothing of `root` but `parts`, of which neither holds the other.
    fn keep_only(&mut self, root: Node<'a>, parts: [Node<'a>; 2]) {
        self.root = root;
        for sibling in parts.into_iter().flat_map(Node::ancestors).flat_map(Node::children) {
            self.left_out[sibling.index()] = true;
        }
        for node in parts.into_iter().flat_map(Node::ancestors).chain(parts) {
            self.left_out[node.index()] = false;
        }
    }

    /// Steps into the child that holds nearly everything, for as long as there is one.
    fn narrow(&mut self, weights: &[Weight]) {
        loop {
            let shown = || self.root.children().filter(|&child| self.shows(child));
            let weight = |node: Node| weights[node.index()];
            let Some(best) = shown().max_by_key(|&child| weight(child).total()) else { return };
            let others = || shown().filter(|other| other.index() != best.index());
            let is_content = |other: Node| {
                weight(other).has_title
                    || other.is_heading()
                    || matches!(other.name(), "p" | "pre" | "table" | "figure" | "img")
            };
            let rest: usize = others().map(|other| weight(other).total()).sum();
            let is_wrapper =
                matches!(best.name(), "html" | "body" | "div" | "article" | "form" | "center");
            let rest_matters = match best.name() {
                "article" => {
                    rest >= SUBSTANTIAL
                        || rest * 5 > weight(best).total()
                        || others().any(is_content)
                }
                _ => rest > 0,
            };
            if !is_wrapper || rest_matters {
                return;
            }
            self.root = best;
        }
    }
}

/// Each node's weight, by index. `nodes` are in document order, so children are summed first.
fn weigh(nodes: &[Node], slots: usize) -> Vec<Weight> {
    let mut weights = vec![Weight::default(); slots];
    for &node in nodes.iter().rev() {
        let own = &mut weights[node.index()];
        match (node.text(), node.name()) {
            (Some(text), _) => own.prose = text.trim_ascii().len() as u32,
            (_, "a") if node.attribute("href").is_some() => {
                own.linked += std::mem::take(&mut own.prose)
            }
            (_, "h1") => own.has_title = true,
            _ => own.has_main |= is_main(node),
        }
        let own = *own;
        if let Some(parent) = node.parent() {
            let sum = &mut weights[parent.index()];
            sum.prose += own.prose;
            sum.linked += own.linked;
            sum.has_title |= own.has_title;
            sum.has_main |= own.has_main;
        }
    }
    weights
}

/// The headline, with the summary and byline around it, where a page puts them above `main`.
fn headline_before<'a>(
    main: Node<'a>,
    visible: &[Node<'a>],
    weights: &[Weight],
) -> Option<Node<'a>> {
    let weight = |node: &Node| weights[node.index()];
    if weight(&main).has_title {
        return None;
    }
    let earlier = visible.iter().copied().take_while(|node| node.index() != main.index());
    let title = earlier.filter(|node| node.name() == "h1" && !weight(node).has_main).last()?;
    // A title that is a link is the site's name.
    if weight(&title).is_mostly_links()
        || title.ancestors().any(|node| matches!(node.name(), "a" | "nav"))
    {
        return None;
    }
    let is_introduction = |node: &Node| {
        let weight = weight(node);
        !weight.has_main && !weight.is_mostly_links() && weight.prose() < SUBSTANTIAL
    };
    title.ancestors().take_while(is_introduction).last().or(Some(title))
}

fn is_main(node: Node) -> bool {
    node.name() == "main" || node.attribute("role") == Some("main")
}

fn is_visible(node: Node, scripts: Scripts) -> bool {
    match node.name() {
        "" | "html" | "body" => true,
        _ if !node.is_html() && node.parent().is_some_and(|parent| parent.name() == "svg") => false,
        "svg" => {
            node.attribute("aria-label").is_some() && node.attribute("aria-hidden") != Some("true")
        }
        "head" | "title" | "script" | "style" | "iframe" | "canvas" | "audio" | "video"
        | "select" | "datalist" | "noembed" | "annotation" | "annotation-xml" | "rp" => false,
        "template" => node.attribute("shadowrootmode").is_some(),
        "dialog" => node.attribute("open").is_some(),
        "noscript" => scripts == Scripts::Off,
        // Without scripts there is no other way to the tabs behind the first.
        "div" | "section"
            if scripts == Scripts::Off && node.attribute("role") == Some("tabpanel") =>
        {
            true
        }
        name => !node.attributes().any(|(key, value)| match key {
            // React streams a page's content in hidden parts named `S:0`, `S:1`...
            "hidden" => {
                value != "until-found"
                    && !node.attribute("id").is_some_and(|id| id.starts_with("S:"))
            }
            // An open dialog puts this on all the rest, so it counts only on icons and the like.
            "aria-hidden" => value == "true" && matches!(name, "span" | "i" | "a"),
            "style" => {
                value.split(';').filter_map(|rule| rule.split_once(':')).any(|(property, value)| {
                    property.trim() == "display" && value.trim().starts_with("none")
                })
            }
            _ => false,
        }),
    }
}

/// Whether `node` serves the site rather than this page, which weighs `whole`.
fn is_furniture(node: Node, weight: Weight, whole: Weight, in_main: bool) -> bool {
    let is_mostly_links = weight.is_mostly_links();
    let is_slight = weight.prose() < SUBSTANTIAL || is_mostly_links;
    let in_text = || {
        in_main
            || node
                .ancestors()
                .any(|node| matches!(node.name(), "article" | "section" | "blockquote"))
    };
    match (node.name(), node.attribute("role")) {
        ("", _) => false,
        _ if weight.has_title => false,
        ("nav", _)
        | (_, Some("navigation" | "banner" | "contentinfo" | "search" | "dialog" | "menu")) => true,
        ("aside" | "footer", _) | (_, Some("complementary")) => is_mostly_links || !in_text(),
        ("header", _) => !in_text(),
        // A heading or a question that unfolds its section is often a button.
        ("button", _) => {
            let fills = |parent: Node| parent.is_heading() && parent.line() == node.line();
            // A disabled one states a fact, such as "Sold out".
            weight.total() < 20
                && node.attribute("disabled").is_none()
                && !node.parent().is_some_and(fills)
        }
        ("div" | "ul" | "ol" | "form", _) if is_slight => {
            let is_link_list = weight.linked > 60 && weight.linked > weight.prose * 5;
            let is_aside = !in_main && matches!(node.name(), "div") && whole.prose > whole.linked;
            match is_named_as_furniture(node) {
                true => is_mostly_links || !in_text(),
                false => is_link_list && is_aside && !in_text(),
            }
        }
        _ => false,
    }
}

fn is_named_as_furniture(node: Node) -> bool {
    let is_listed = |word: &str| FURNITURE.iter().any(|listed| word.eq_ignore_ascii_case(listed));
    // An id is often made from a heading, such as "cookie-objects", so only a whole one counts.
    let words = node.classes().flat_map(|class| class.split(['-', '_']));
    words.chain(node.attribute("id")).any(is_listed)
        || node.attribute("id").is_some_and(names_a_consent_banner)
}

fn names_a_consent_banner(id: &str) -> bool {
    let id = id.to_ascii_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| id.contains(word));
    has_any(&["cookie", "gdpr", "onetrust"])
        && has_any(&["banner", "bar", "consent", "dialog", "notice", "popup"])
}
