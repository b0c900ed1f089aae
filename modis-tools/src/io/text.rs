//! Text made fit to show: cut at a number of characters, safe for a terminal, or made from an error.

use std::borrow::Cow;
use std::error::Error;

/// The most causes of an error that its message spells out.
const MAX_CAUSES: usize = 16;

/// The first `max_chars` characters of `text`.
pub(crate) fn first_chars(text: &str, max_chars: usize) -> &str {
    text.char_indices().nth(max_chars).map_or(text, |(end, _)| &text[..end])
}

/// The first `max_chars` characters of `text`, with an ellipsis if there were more.
pub fn shortened(text: &str, max_chars: usize) -> Cow<'_, str> {
    match first_chars(text, max_chars) {
        start if start.len() < text.len() => format!("{start}…").into(),
        _ => text.into(),
    }
}

/// Spells out the characters with which a model or a tool could redraw the terminal, or reorder a line.
pub fn printable(text: &str) -> String {
    let spell = |character: char| match character {
        '\n' | '\t' => character.to_string(),
        '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            character.escape_unicode().to_string()
        }
        _ => character.to_string(),
    };
    text.replace("\r\n", "\n").chars().map(spell).collect()
}

/// An error's message followed by those of its causes, leaving out any that it already quotes.
pub(crate) fn message_with_causes(error: &dyn Error) -> String {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| (*cause).source()).take(MAX_CAUSES) {
        let cause = cause.to_string();
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}
