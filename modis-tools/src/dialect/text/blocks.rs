//! Finds `<tool_call>` tags and `tool_call` fences in a model's text, in one pass.

use super::members::outside_strings;

/// How a block of calls opens and closes.
const BLOCKS: &[(&str, &str)] = &[("<tool_call>", "</tool_call>"), ("```tool_call", "```")];

/// What a reply's text consists of.
#[derive(Default)]
pub(super) struct Scan<'a> {
    pub(super) found: Vec<Found<'a>>,
    /// The text outside calls and reasoning.
    pub(super) prose: String,
    /// Whether the text ends in the middle of a call.
    pub(super) is_cut_off: bool,
}

/// The text of one call.
pub(super) struct Found<'a> {
    pub(super) text: &'a str,
    /// Whether it is one object with its brackets closed.
    pub(super) is_whole: bool,
}

pub(super) fn scan(text: &str) -> Scan<'_> {
    let mut scan = Scan::default();
    let mut rest = text;
    while let Some(start) = rest.find(['<', '`']) {
        scan.prose.push_str(&rest[..start]);
        rest = scan.read_markup(&rest[start..]);
    }
    scan.prose.push_str(rest);
    scan
}

impl<'a> Scan<'a> {
    /// Reads whatever starts at a `<` or a backtick, and returns the text after it.
    fn read_markup(&mut self, text: &'a str) -> &'a str {
        if self.prose.ends_with('`') && text.starts_with('<') {
            return self.read_plain(text);
        }
        // A call that the model only thinks about is not made.
        if let Some(thought) = text.strip_prefix("<think>") {
            return thought.split_once("</think>").map_or("", |(_, rest)| rest);
        }
        // Some chat templates open the thought themselves, so only its end is in the reply.
        if let Some(rest) = text.strip_prefix("</think>") {
            *self = Self::default();
            return rest;
        }
        let block =
            |(open, close): &(&str, &str)| self.read_block(text.strip_prefix(open)?, open, close);
        BLOCKS.iter().find_map(block).unwrap_or_else(|| self.read_plain(text))
    }

    /// Takes the `<` or backtick for prose, as it is in inline code.
    fn read_plain(&mut self, text: &'a str) -> &'a str {
        self.prose.push_str(&text[..1]);
        &text[1..]
    }

    /// Reads the calls in a block, or nothing if the text merely mentions the opening marker.
    fn read_block(&mut self, body: &'a str, open: &str, close: &str) -> Option<&'a str> {
        let first = self.found.len();
        let mut rest = skip_filler(body, close);
        while rest.starts_with('{') {
            rest = skip_filler(self.read_object(rest, close), close);
        }
        let has_calls = self.found.len() > first;
        // A stop sequence takes the closing marker away.
        if rest.is_empty() {
            return has_calls.then_some(rest);
        }
        let before_next = rest.find(open).map_or(rest, |next| &rest[..next]);
        let Some(end) = before_next.find(close) else { return has_calls.then_some(rest) };
        if !has_calls {
            self.found.push(Found {
                text: body[..body.len() - rest.len() + end].trim(),
                is_whole: false,
            });
        } else if end > 0 {
            // Text after an object can be the rest of it, behind a brace too many.
            self.found[first..].iter_mut().for_each(|found| found.is_whole = false);
        }
        Some(&rest[end + close.len()..])
    }

    /// Reads the object that `text` starts with. A marker inside one of its strings is just text.
    fn read_object(&mut self, text: &'a str, close: &str) -> &'a str {
        let ending = outside_strings(text).find_map(|(index, byte, depth)| match byte {
            b'}' | b']' if depth == 0 => Some((index + 1, byte == b'}')),
            _ => text.as_bytes()[index..].starts_with(close.as_bytes()).then_some((index, false)),
        });
        // With a quote too few, the marker is taken for part of a string.
        let (end, is_whole) = ending.unwrap_or((text.len(), false));
        self.is_cut_off |= ending.is_none() && !text.trim_end().ends_with(close);
        self.found.push(Found { text: &text[..end], is_whole });
        &text[end..]
    }
}

/// Skips what models put around the calls in a block: list punctuation, and a fence inside the tags.
fn skip_filler<'a>(mut text: &'a str, close: &str) -> &'a str {
    loop {
        text = text
            .trim_start_matches(|letter: char| letter.is_whitespace() || "[,]".contains(letter));
        match text.strip_prefix("```").filter(|_| !text.starts_with(close)) {
            Some(fenced) => {
                text = fenced.trim_start_matches(|letter: char| {
                    letter.is_ascii_alphabetic() || letter == '_'
                })
            }
            None => return text,
        }
    }
}
