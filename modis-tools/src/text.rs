//! Cutting text at a number of characters.

use std::borrow::Cow;

/// The first `max_chars` characters of `text`.
pub(crate) fn first_chars(text: &str, max_chars: usize) -> &str {
    text.char_indices().nth(max_chars).map_or(text, |(end, _)| &text[..end])
}

/// The first `max_chars` characters of `text`, with an ellipsis if there were more.
pub(crate) fn shortened(text: &str, max_chars: usize) -> Cow<'_, str> {
    match first_chars(text, max_chars) {
        start if start.len() < text.len() => format!("{start}…").into(),
        _ => text.into(),
    }
}
