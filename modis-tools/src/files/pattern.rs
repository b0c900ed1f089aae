//! Turns what a model searches for into the regular expression that is run.

use memchr::memmem::Finder;
use regex_syntax::hir::HirKind;
use unicode_normalization::UnicodeNormalization;

/// The longest text that every match of `regex` contains, if there is more to it than that text.
///
/// The regex engine starts from a pattern's first literal, however common: `fn ` in
/// `fn \w+_unchecked`. Looking for the longest one first rules most files out much sooner.
pub(super) fn required_text(regex: &str) -> Option<Finder<'static>> {
    let parsed = regex_syntax::parse(regex).ok()?;
    let HirKind::Concat(parts) = parsed.kind() else { return None };
    let literals = parts.iter().filter_map(|part| match part.kind() {
        HirKind::Literal(literal) => Some(&literal.0),
        _ => None,
    });
    Some(Finder::new(literals.max_by_key(|literal| literal.len())?).into_owned())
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
