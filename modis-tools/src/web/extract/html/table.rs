//! Tables. One that holds data becomes a Markdown table; one that lays out a page, plain blocks.

use super::markdown::Renderer;
use super::tree::Node;
use super::writer::{Gap, Writer};
use crate::web::extract::MAX_TEXT_BYTES;

/// A wider table is written as plain rows.
const MAX_COLUMNS: usize = 1000;
/// The most columns that one cell spans.
const MAX_SPAN: usize = 64;
/// A cell that spans rows is repeated in each, if it has no more bytes than this.
const MAX_REPEATED_BYTES: usize = 200;

/// What a cell leaves in its column for the rows below.
#[derive(Clone, Default)]
struct Carried {
    text: String,
    rows: usize,
}

impl<'a> Renderer<'a> {
    pub(super) fn table(&mut self, table: Node<'a>) {
        let content = self.content;
        let sections = table.children().filter(|&section| content.shows(section));
        let rows: Vec<Vec<_>> = sections
            .flat_map(Node::children)
            .filter(|&row| row.name() == "tr" && content.shows(row))
            .map(|row| {
                row.children()
                    .filter(|&cell| matches!(cell.name(), "td" | "th") && content.shows(cell))
                    .collect()
            })
            .filter(|cells: &Vec<_>| !cells.is_empty())
            .collect();
        let width = |cells: &Vec<Node>| cells.iter().map(|&cell| columns(cell)).sum::<usize>();
        let width = rows.iter().map(width).max().unwrap_or(0);
        if !(2..=MAX_COLUMNS).contains(&width) || rows.len() < 2 || self.is_layout(table) {
            return self.apart(table, Gap::Paragraph);
        }
        if let Some(caption) = table.children().find(|child| child.name() == "caption") {
            self.apart(caption, Gap::Paragraph);
        }
        self.writer.gap(Gap::Paragraph);
        self.grid(&rows, width);
        self.writer.gap(Gap::Paragraph);
    }

    fn is_layout(&self, table: Node<'a>) -> bool {
        let needs_lines =
            |node: Node| matches!(node.name(), "table" | "pre" | "h1" | "h2" | "blockquote");
        table.attribute("role") == Some("presentation")
            || self.content.inside(table).any(needs_lines)
    }

    fn grid(&mut self, rows: &[Vec<Node<'a>>], width: usize) {
        let in_head =
            rows[0][0].ancestors().nth(1).is_some_and(|section| section.name() == "thead");
        let has_header = in_head || rows[0].last().is_some_and(|cell| cell.name() == "th");
        let divider = format!("|{}", " --- |".repeat(width));
        if !has_header {
            self.writer.line(&format!("|{}", " |".repeat(width)));
            self.writer.line(&divider);
        }
        let mut carried = vec![Carried::default(); width];
        for (at, cells) in rows.iter().enumerate() {
            if self.writer.is_full() {
                return;
            }
            let line = self.row(cells, &mut carried);
            self.writer.line(&line);
            if at == 0 && has_header {
                self.writer.line(&divider);
            }
        }
    }

    fn row(&mut self, cells: &[Node<'a>], carried: &mut [Carried]) -> String {
        let (mut line, mut column) = (String::from("|"), 0);
        let mut cells = cells.iter().copied().peekable();
        while (column < carried.len() || cells.peek().is_some()) && line.len() <= MAX_TEXT_BYTES {
            let (text, width) = match carried.get_mut(column).filter(|above| above.rows > 0) {
                Some(above) => {
                    above.rows -= 1;
                    (above.text.clone(), 1)
                }
                None => cells.next().map_or((String::new(), 1), |cell| {
                    let text = self.cell(cell);
                    carry(cell, &text, carried.iter_mut().skip(column));
                    (text, columns(cell))
                }),
            };
            line.extend([" ", &text, if text.is_empty() { "|" } else { " |" }]);
            line.push_str(&" |".repeat(width - 1));
            column += width;
        }
        line
    }

    fn cell(&mut self, cell: Node<'a>) -> String {
        let mut inner = Writer::new(self.writer.style);
        inner.is_one_line = true;
        let outer = std::mem::replace(&mut self.writer, inner);
        self.children(cell);
        std::mem::replace(&mut self.writer, outer).finish().replace('|', "\\|")
    }
}

/// Notes in the `slots` from a cell's column on that it takes up rows below.
fn carry<'a>(cell: Node, text: &str, slots: impl Iterator<Item = &'a mut Carried>) {
    let rows = span(cell, "rowspan") - 1;
    let mut text = Some(text).filter(|text| rows > 0 && text.len() <= MAX_REPEATED_BYTES);
    for slot in slots.take(columns(cell)) {
        *slot = Carried { text: text.take().unwrap_or("").to_owned(), rows };
    }
}

fn columns(cell: Node) -> usize {
    span(cell, "colspan").min(MAX_SPAN)
}

fn span(cell: Node, attribute: &str) -> usize {
    cell.attribute(attribute).and_then(|count| count.trim().parse().ok()).unwrap_or(1).max(1)
}
