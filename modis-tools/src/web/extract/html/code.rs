//! Code, which keeps its white space and loses its highlighting.

use super::markdown::{Renderer, is_block};
use super::tree::Node;
use super::writer::{Gap, Style};
use crate::web::chars::one_line;

/// The classes that highlighters give to line numbers.
const GUTTERS: [&str; 7] =
    ["gutter", "line-number", "lineno", "linenos", "linenumber", "ln", "lnt"];

impl<'a> Renderer<'a> {
    pub(super) fn inline_code(&mut self, node: Node<'a>) {
        if !self.writer.is_one_line && node.children().any(|child| child.name() == "pre") {
            return self.children(node);
        }
        let source = self.source(node);
        let code = one_line(&source);
        if source.starts_with(char::is_whitespace) {
            self.writer.gap(Gap::Space);
        }
        if self.writer.style == Style::Plain || code.is_empty() {
            self.writer.text(&code);
        } else {
            let ticks = "`".repeat(longest_ticks(&code) + 1);
            let padding = if ticks.len() > 1 { " " } else { "" };
            self.writer.raw(&[&ticks, padding, &code, padding, &ticks].concat());
        }
        if source.ends_with(char::is_whitespace) {
            self.writer.gap(Gap::Space);
        }
    }

    pub(super) fn code_block(&mut self, node: Node<'a>) {
        if node.ancestors().take(2).any(is_gutter) {
            return;
        }
        let source = self.source(node);
        let code = source.trim_start_matches('\n').trim_end();
        self.writer.gap(Gap::Paragraph);
        let is_fenced = self.writer.style == Style::Markdown && !code.is_empty();
        let fence = "`".repeat((longest_ticks(code) + 1).max(3));
        if is_fenced {
            self.writer.line(&[&fence, language(node).unwrap_or("")].concat());
        }
        code.lines().for_each(|line| self.writer.line(line));
        if is_fenced {
            self.writer.line(&fence);
        }
        self.writer.gap(Gap::Paragraph);
    }

    /// The text inside `node`. Some highlighters end lines with `<br>` or wrap each in an
    /// element that their style sheet makes a block.
    fn source(&self, node: Node<'a>) -> String {
        let mut source = String::new();
        // The open elements, and whether one that is a line has closed since the last text.
        let (mut open, mut has_ended) = (Vec::<(usize, bool)>::new(), false);
        for node in node.descendants_where(|node| self.content.shows(node) && !is_gutter(node)) {
            let parent = node.parent().map(Node::index);
            while let Some((_, was_line)) = open.pop_if(|(index, _)| Some(*index) != parent) {
                has_ended |= was_line;
            }
            let (text, is_line) = (node.text().unwrap_or(""), is_line(node));
            let text = if node.name() == "br" { "\n" } else { text };
            let is_due = is_line || (has_ended && !text.is_empty() && !text.starts_with('\n'));
            if is_due && !source.is_empty() && !source.ends_with('\n') {
                source.push('\n');
            }
            has_ended &= text.is_empty() && !is_line;
            source.push_str(text);
            open.push((node.index(), is_line));
        }
        if source.contains('\u{a0}') { source.replace('\u{a0}', " ") } else { source }
    }
}

fn is_line(node: Node) -> bool {
    let names_a_line = |class: &str| class == "line" || class.ends_with("-line");
    is_block(node) || (node.name() == "span" && node.classes().any(names_a_line))
}

fn is_gutter(node: Node) -> bool {
    node.classes().any(|class| GUTTERS.contains(&class))
        && node.line().bytes().all(|byte| byte.is_ascii_digit() || byte == b' ')
}

fn longest_ticks(code: &str) -> usize {
    match code.contains('`') {
        true => code.split(|c| c != '`').map(str::len).max().unwrap_or(0),
        false => 0,
    }
}

/// The language that a class names, on the `<pre>`, its `<code>` or a wrapper.
fn language(pre: Node<'_>) -> Option<&str> {
    let code = pre.children().find(|child| child.name() == "code");
    let mut classes =
        code.into_iter().chain([pre]).chain(pre.ancestors().take(2)).flat_map(Node::classes);
    let named = classes.find_map(|class| {
        let prefixes = ["language-", "lang-", "highlight-source-", "highlight-"];
        // rustdoc gives the bare name.
        prefixes
            .iter()
            .find_map(|prefix| class.strip_prefix(prefix))
            .or((class == "rust").then_some(class))
    });
    named.filter(|name| {
        name.len() <= 30 && !name.contains('`') && !matches!(*name, "default" | "none")
    })
}
