//! Parts of a text by characters, beside those of [`crate::io::text`].

use crate::io::text::first_chars;

/// What follows the first `count` characters.
pub(crate) fn after_chars(text: &str, count: usize) -> &str {
    &text[first_chars(text, count).len()..]
}

/// Drops what follows the first `max_chars` characters.
pub(crate) fn truncate_chars(text: &mut String, max_chars: usize) {
    text.truncate(first_chars(text, max_chars).len());
}

/// The last `max_chars` characters, after an ellipsis if there were more.
pub(super) fn shortened_at_start(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth_back(max_chars) {
        Some((at, dropped)) => format!("…{}", &text[at + dropped.len_utf8()..]),
        None => text.to_owned(),
    }
}

/// The words, with one space between them.
pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
