//! Walks the content, and says what each element is in Markdown.

use url::Url;

use super::content::Content;
use super::pictures::image_url;
use super::tree::Node;
use super::writer::{Gap, Style, Writer};
use crate::web::WebError;
use crate::web::extract::too_much_text;
use crate::web::urls::absolute;

/// Deeper elements give only their text, which keeps the stack small.
const MAX_DEPTH: usize = 200;
/// How far above a picture its link is looked for.
const MAX_THUMBNAIL_DEPTH: usize = 5;

pub(super) fn render(content: &Content, base: &Url, style: Style) -> Result<String, WebError> {
    let mut renderer =
        Renderer { content, base, writer: Writer::new(style), depth: 0, in_heading: false };
    renderer.children(content.document);
    match renderer.writer.is_full() {
        true => Err(too_much_text()),
        false => Ok(renderer.writer.finish()),
    }
}

pub(super) struct Renderer<'a> {
    pub(super) content: &'a Content<'a>,
    pub(super) writer: Writer,
    base: &'a Url,
    depth: usize,
    in_heading: bool,
}

impl<'a> Renderer<'a> {
    pub(super) fn children(&mut self, node: Node<'a>) {
        if self.depth >= MAX_DEPTH {
            for node in self.content.inside(node) {
                self.writer.text(node.text().unwrap_or(" "));
            }
            return;
        }
        self.depth += 1;
        let mut previous = None;
        for child in node.children() {
            if previous.replace(child).is_some_and(|previous| are_separate_labels(previous, child))
            {
                self.writer.gap(Gap::Space);
            }
            self.node(child);
        }
        self.depth -= 1;
    }

    fn node(&mut self, node: Node<'a>) {
        if !self.content.shows(node) || self.writer.is_full() {
            return;
        }
        match node.name() {
            "" => self.writer.text(node.text().unwrap_or("")),
            "a" => self.link(node),
            "b" | "strong" => self.span(node, "**", "**".into()),
            "i" | "em" => self.span(node, "*", "*".into()),
            "s" | "del" | "strike" => self.span(node, "~~", "~~".into()),
            // Without a mark, ten to the sixth would read as 106.
            "sup" => self.marked(node, "^", ""),
            "code" | "kbd" | "samp" | "tt" => self.inline_code(node),
            "img" => self.image(node),
            "svg" => self.icon(node),
            "span" | "div"
                if node.attribute("role") == Some("img")
                    && node.attribute("aria-label").is_some()
                    && node.line().is_empty() =>
            {
                self.icon(node)
            }
            // The pronunciation that is printed above a word.
            "rt" => self.marked(node, "(", ")"),
            "math" => self.formula(node),
            "msqrt" => self.marked(node, "√(", ")"),
            "mfrac" => self.terms(node, &["", "/"]),
            "mroot" => self.terms(node, &["", " root "]),
            "msup" | "mover" => self.terms(node, &["", "^"]),
            "msub" | "munder" => self.terms(node, &["", "_"]),
            "msubsup" | "munderover" => self.terms(node, &["", "_", "^"]),
            "br" => self.writer.line_break(),
            "input"
                if node.attribute("type") == Some("checkbox")
                    && node.parent().is_some_and(|item| item.name() == "li") =>
            {
                self.writer.raw(if node.attribute("checked").is_some() { "[x]" } else { "[ ]" });
            }
            "td" | "th" | "button" | "label" | "textarea" => self.apart(node, Gap::Space),
            "tr" | "dt" | "dd" | "li" => self.apart(node, Gap::Line),
            "pre" | "xmp" | "listing" if self.writer.is_one_line => self.inline_code(node),
            "pre" | "xmp" | "listing" => self.code_block(node),
            _ if self.writer.is_one_line && is_block(node) => self.apart(node, Gap::Space),
            _ if node.is_heading() => self.heading(node),
            "ul" | "ol" | "menu" => self.list(node),
            "blockquote" => self.quotation(node),
            "table" => self.table(node),
            "hr" => self.rule(),
            _ if is_block(node) => self.apart(node, Gap::Paragraph),
            _ => self.children(node),
        }
    }

    pub(super) fn apart(&mut self, node: Node<'a>, gap: Gap) {
        self.writer.gap(gap);
        self.children(node);
        self.writer.gap(gap);
    }

    fn span(&mut self, node: Node<'a>, open: &'static str, close: String) {
        if self.writer.style == Style::Plain || self.writer.has_span(open) {
            return self.children(node);
        }
        self.writer.open_span(open, close);
        self.children(node);
        self.writer.close_span();
    }

    /// Marks that carry meaning, so plain text has them too.
    fn marked(&mut self, node: Node<'a>, open: &'static str, close: &str) {
        self.writer.open_span(open, close.to_owned());
        self.children(node);
        self.writer.close_span();
    }

    /// A drawing that stands for words, such as a rating or a tick in a table.
    fn icon(&mut self, node: Node<'a>) {
        self.writer.gap(Gap::Space);
        self.writer.text(node.attribute("aria-label").unwrap_or(""));
        self.writer.gap(Gap::Space);
    }

    fn link(&mut self, node: Node<'a>) {
        let Some(href) = node.attribute("href") else { return self.children(node) };
        let is_local = href.starts_with('#');
        if is_local && matches!(node.line().as_str(), "¶" | "§" | "#" | "🔗") {
            return;
        }
        match absolute(self.base, href).filter(|_| !(is_local && self.in_heading)) {
            Some(url) => self.span(node, "[", destination(url.as_str())),
            None if href.starts_with("mailto:") && !href.contains(char::is_whitespace) => {
                self.span(node, "[", destination(href));
            }
            None => self.children(node),
        }
    }

    /// A picture without a description tells a reader of text nothing.
    fn image(&mut self, node: Node<'a>) {
        let Some(alt) = node.attribute("alt").filter(|alt| !alt.trim().is_empty()) else { return };
        if self.is_illustration(node) {
            return;
        }
        match image_url(node, self.base).filter(|_| self.writer.style == Style::Markdown) {
            Some(url) => {
                self.writer.open_span("![", destination(url.as_str()));
                self.writer.text(alt.replace('[', "(").replace(']', ")").trim());
                self.writer.close_span();
            }
            None => self.writer.text(alt),
        }
    }

    /// Whether a picture only goes with words: those of its link or, in plain text, the page's. One
    /// in a sentence or a cell stands for a word.
    fn is_illustration(&self, img: Node<'a>) -> bool {
        let link = img.ancestors().take(MAX_THUMBNAIL_DEPTH).find(|outer| outer.name() == "a");
        let is_a_word = self.writer.is_one_line || img.is_beside_text();
        let is_adornment = self.writer.style == Style::Plain && !self.content.needs_pictures;
        !is_a_word && (is_adornment || link.is_some_and(|link| !link.line().is_empty()))
    }

    fn formula(&mut self, node: Node<'a>) {
        let is_tex = |node: &Node| node.attribute("encoding") == Some("application/x-tex");
        let annotation = || node.children().flat_map(Node::children).find(is_tex).map(Node::line);
        match node.attribute("alttext").map(str::to_owned).or_else(annotation) {
            Some(tex) => self.writer.text(&format!("${}$", tex.trim())),
            None => self.children(node),
        }
    }

    /// The parts of a MathML fraction, power or index, each after its sign.
    fn terms(&mut self, node: Node<'a>, signs: &[&str]) {
        if self.depth >= MAX_DEPTH {
            return self.children(node);
        }
        self.depth += 1;
        let terms = node.children().filter(|term| !term.name().is_empty());
        for (at, term) in terms.enumerate() {
            let (open, close) = match term.name() {
                "mi" | "mn" | "mo" => ("", ""),
                _ => ("(", ")"),
            };
            self.writer.text(signs.get(at).unwrap_or(&" "));
            self.writer.open_span(open, close.to_owned());
            self.node(term);
            self.writer.close_span();
        }
        self.depth -= 1;
        self.writer.gap(Gap::Space);
    }

    fn heading(&mut self, node: Node<'a>) {
        self.writer.gap(Gap::Paragraph);
        self.writer.set_heading(usize::from(node.name().as_bytes()[1] - b'0'));
        (self.writer.is_one_line, self.in_heading) = (true, true);
        self.children(node);
        (self.writer.is_one_line, self.in_heading) = (false, false);
        self.writer.set_heading(0);
        self.writer.gap(Gap::Paragraph);
    }

    fn rule(&mut self) {
        self.writer.gap(Gap::Paragraph);
        self.writer.line("---");
        self.writer.gap(Gap::Paragraph);
    }

    fn quotation(&mut self, node: Node<'a>) {
        self.writer.gap(Gap::Paragraph);
        self.writer.indent("> ".into(), "> ".into());
        self.children(node);
        self.writer.outdent();
        self.writer.gap(Gap::Paragraph);
    }

    fn list(&mut self, list: Node<'a>) {
        let is_nested = list.parent().is_some_and(|parent| parent.name() == "li");
        let gap = if is_nested { Gap::Line } else { Gap::Paragraph };
        let mut number =
            list.attribute("start").and_then(|start| start.parse().ok()).unwrap_or(1_u32);
        self.writer.gap(gap);
        self.depth += 1;
        for item in list.children().filter(|&item| self.content.shows(item)) {
            if item.name() != "li" {
                match self.depth < MAX_DEPTH {
                    true => self.node(item),
                    false => self.children(item),
                }
                continue;
            }
            number = item.attribute("value").and_then(|value| value.parse().ok()).unwrap_or(number);
            self.item(item, if list.name() == "ol" { format!("{number}. ") } else { "- ".into() });
            number = number.saturating_add(1);
        }
        self.depth -= 1;
        self.writer.gap(gap);
    }

    fn item(&mut self, item: Node<'a>, marker: String) {
        let (before, rest) = (self.writer.len(), " ".repeat(marker.len()));
        self.writer.gap(Gap::Line);
        self.writer.indent(marker, rest);
        self.children(item);
        self.writer.outdent();
        if self.writer.len() > before {
            self.writer.tighten();
        }
    }
}

/// Whether only a style sheet keeps two neighbours apart, as in `<span>Colour</span><span>Red</span>`.
fn are_separate_labels(left: Node, right: Node) -> bool {
    let is_label = |node: Node| matches!(node.name(), "span" | "a" | "time" | "small");
    is_label(left)
        && is_label(right)
        && right.line().starts_with(char::is_uppercase)
        && left.line().ends_with(char::is_lowercase)
}

/// What follows a link's text. A parenthesis without its partner would end it early.
fn destination(url: &str) -> String {
    let depth = url.bytes().try_fold(0_usize, |depth, byte| match byte {
        b'(' => Some(depth + 1),
        b')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    match depth {
        Some(0) => ["](", url, ")"].concat(),
        _ => format!("]({})", url.replace('(', "%28").replace(')', "%29")),
    }
}

pub(super) fn is_block(node: Node) -> bool {
    node.is_heading()
        || matches!(
            node.name(),
            "p" | "div"
                | "section"
                | "article"
                | "main"
                | "aside"
                | "header"
                | "footer"
                | "nav"
                | "ul"
                | "ol"
                | "menu"
                | "dl"
                | "blockquote"
                | "table"
                | "caption"
                | "hr"
                | "figure"
                | "figcaption"
                | "details"
                | "summary"
                | "form"
                | "fieldset"
                | "legend"
                | "address"
                | "center"
                | "dialog"
                | "hgroup"
                | "noscript"
        )
}
