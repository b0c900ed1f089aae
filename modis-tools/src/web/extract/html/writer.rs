//! Lays out Markdown. Spaces, breaks, list markers and opening marks are all held back until text
//! follows, so empty elements leave no trace.

use crate::web::extract::MAX_TEXT_BYTES;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Style {
    #[default]
    Markdown,
    /// No emphasis, links, fences or heading marks.
    Plain,
}

/// What separates the next text from the last.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    #[default]
    None,
    Space,
    Line,
    Paragraph,
}

/// Emphasis or a link. It is closed at the end of a line and opened again on the next.
struct Span {
    open: &'static str,
    close: String,
    is_written: bool,
}

/// A list item or a quotation.
struct Indent {
    /// What starts its first line, until that is written.
    marker: Option<String>,
    rest: String,
}

#[derive(Default)]
pub(super) struct Writer {
    pub(super) style: Style,
    output: String,
    gap: Gap,
    spans: Vec<Span>,
    indents: Vec<Indent>,
    /// The marks of a heading whose text has not begun.
    heading: usize,
    /// In a heading or a table's cell, where a line cannot end.
    pub(super) is_one_line: bool,
}

impl Writer {
    pub(super) fn new(style: Style) -> Self {
        Self { style, ..Self::default() }
    }

    pub(super) fn finish(self) -> String {
        self.output
    }

    pub(super) fn len(&self) -> usize {
        self.output.len()
    }

    pub(super) fn is_full(&self) -> bool {
        self.output.len() > MAX_TEXT_BYTES
    }

    /// Asks for at least `gap` before the next text.
    pub(super) fn gap(&mut self, gap: Gap) {
        let gap = if self.is_one_line { gap.min(Gap::Space) } else { gap };
        // The first block of a list item starts right at its marker.
        if gap >= Gap::Line && self.indents.last().is_some_and(|indent| indent.marker.is_some()) {
            return;
        }
        if gap >= Gap::Line {
            for span in self.spans.iter_mut().rev().filter(|span| span.is_written) {
                self.output.push_str(&span.close);
                span.is_written = false;
            }
        }
        self.gap = self.gap.max(gap);
    }

    /// A `<br>`. Two in a row end a paragraph.
    pub(super) fn line_break(&mut self) {
        self.gap(if self.gap >= Gap::Line { Gap::Paragraph } else { Gap::Line });
    }

    /// Writes running text, with each run of white space as one space.
    pub(super) fn text(&mut self, text: &str) {
        for (at, word) in text.split([' ', '\n', '\t', '\r', '\u{c}', '\u{a0}']).enumerate() {
            if at > 0 {
                self.gap = self.gap.max(Gap::Space);
            }
            if !word.is_empty() {
                self.word(word);
            }
        }
    }

    /// Only what would change the structure is escaped, so that a search for the page's own words
    /// finds them.
    fn word(&mut self, word: &str) {
        let starts_line = self.begin() && !self.is_one_line && self.spans.is_empty();
        if starts_line && self.style == Style::Markdown && starts_a_block(word) {
            self.output.push('\\');
        }
        // Soft hyphens and zero-width spaces would split words for a search.
        let is_invisible = |c| matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}' | '\0');
        let needs_escape = |c| match c {
            '[' | ']' | '\\' => self.spans.iter().any(|span| span.open == "["),
            '*' => self.spans.iter().any(|span| span.open.starts_with('*')),
            _ => false,
        };
        if word.is_ascii() && (self.spans.is_empty() || !word.contains(needs_escape)) {
            return self.output.push_str(word);
        }
        for c in word.chars().filter(|&c| !is_invisible(c)) {
            if needs_escape(c) {
                self.output.push('\\');
            }
            self.output.push(c);
        }
    }

    /// Writes `text`, which has no line break, as it is.
    pub(super) fn raw(&mut self, text: &str) {
        self.begin();
        self.output.push_str(text);
    }

    /// Writes a whole line as it is, even an empty one, outside any emphasis or link.
    pub(super) fn line(&mut self, line: &str) {
        self.gap(Gap::Line);
        if !self.is_full() {
            self.separate();
            self.output.push_str(line);
            self.gap = Gap::Line;
        }
    }

    /// Writes what was held back. Returns whether a line has just begun.
    fn begin(&mut self) -> bool {
        let starts_line = self.separate();
        if self.heading > 0 {
            self.output.push_str(&"###### "[6 - std::mem::take(&mut self.heading)..]);
        }
        for span in self.spans.iter_mut().filter(|span| !span.is_written) {
            self.output.push_str(span.open);
            span.is_written = true;
        }
        starts_line
    }

    fn separate(&mut self) -> bool {
        match std::mem::replace(&mut self.gap, Gap::None) {
            _ if self.output.is_empty() => {}
            Gap::None => return false,
            Gap::Space => {
                self.output.push(' ');
                return false;
            }
            Gap::Line => self.output.push('\n'),
            Gap::Paragraph => {
                let begun = self.indents.iter().filter(|indent| indent.marker.is_none());
                let blank: String = begun.map(|indent| indent.rest.as_str()).collect();
                self.output.extend(["\n", blank.trim_end(), "\n"]);
            }
        }
        for Indent { marker, rest } in &mut self.indents {
            self.output.push_str(marker.take().as_ref().unwrap_or(rest));
        }
        true
    }

    pub(super) fn has_span(&self, open: &str) -> bool {
        self.spans.iter().any(|span| span.open == open)
    }

    pub(super) fn open_span(&mut self, open: &'static str, close: String) {
        self.spans.push(Span { open, close, is_written: false });
    }

    pub(super) fn close_span(&mut self) {
        if let Some(span) = self.spans.pop().filter(|span| span.is_written) {
            self.output.push_str(&span.close);
        }
    }

    /// Makes the next text a heading of `level`, from 1 to 6, or with 0 plain text again.
    pub(super) fn set_heading(&mut self, level: usize) {
        self.heading = if self.style == Style::Markdown { level } else { 0 };
    }

    pub(super) fn indent(&mut self, marker: String, rest: String) {
        self.indents.push(Indent { marker: Some(marker), rest });
    }

    pub(super) fn outdent(&mut self) {
        self.indents.pop();
    }

    /// Ends a list item. The next follows without a blank line, even after a paragraph.
    pub(super) fn tighten(&mut self) {
        self.gap = self.gap.min(Gap::Line);
    }
}

fn starts_a_block(word: &str) -> bool {
    let is_all = |mark| word.bytes().all(|byte| byte == mark);
    word.starts_with('>')
        || word.starts_with("```")
        || word.starts_with("~~~")
        || b"#-+*=".iter().copied().any(is_all)
}
