//! Turns what a model searches for into the regular expression that is run.

use unicode_normalization::UnicodeNormalization;

/// A regular expression for exactly `text`.
pub(super) fn escaped(text: &str) -> String {
    let escape = |c: char| match c.is_ascii_punctuation() {
        true => format!(r"\x{:02X}", c as u32),
        false => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Lets an accented letter outside brackets also match as a letter followed by its accent, which
/// looks the same and is how some programs save it.
pub(super) fn with_decomposed_letters(regex: &str) -> String {
    let mut result = String::new();
    let (mut open_brackets, mut is_escaped) = (0_usize, false);
    for c in regex.chars() {
        match c {
            _ if is_escaped => {}
            '[' => open_brackets += 1,
            ']' => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
        if open_brackets == 0 && !is_escaped && c.nfd().count() > 1 {
            result += &format!("(?:{c}|{})", c.nfd());
        } else {
            result.push(c);
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    result
}
