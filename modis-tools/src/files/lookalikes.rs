//! Characters that a person, or a model, cannot tell from others.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MAX_NAMED: usize = 6;

/// What a character passes for, if it is not what it seems, and what it is.
fn disguise(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '\u{A0}' | '\u{2007}' | '\u{202F}' => (" ", "no-break space"),
        '\u{2000}'..='\u{200A}' | '\u{205F}' | '\u{3000}' => (" ", "space of another width"),
        '\u{200B}'..='\u{200D}' | '\u{2060}' | '\u{FEFF}' => ("", "zero-width character"),
        '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
            ("", "direction mark")
        }
        '\u{FE0E}' | '\u{FE0F}' => ("", "variation selector"),
        '\u{AD}' => ("", "soft hyphen"),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => ("-", "dash"),
        '\u{2018}' | '\u{2019}' => ("'", "curly quote"),
        '\u{201C}' | '\u{201D}' => ("\"", "curly quote"),
        _ => return None,
    })
}

/// One spelling for all the texts that look like this one. Lines stay as they are numbered.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.is_ascii() {
            plain += line;
            continue;
        }
        for character in line.nfd() {
            match disguise(character) {
                Some((seeming, _)) => plain += seeming,
                None => plain.push(character),
            }
        }
    }
    plain
}

/// Names what sets apart two texts that look alike, as in `it has U+00A0 (no-break space)`.
pub(super) fn difference(real: &str, given: &str) -> String {
    let odd_ones = |text: &str| -> BTreeSet<char> {
        let is_odd = |&c: &char| disguise(c).is_some() || is_combining_mark(c) || c.nfd().ne([c]);
        text.chars().filter(is_odd).collect()
    };
    let (real, given) = (odd_ones(real), odd_ones(given));
    let named = |own: &BTreeSet<char>, other: &BTreeSet<char>| {
        let telling = own.iter().filter(|c| real == given || !other.contains(c));
        let name = |&c: &char| {
            let accent = if is_combining_mark(c) { "combining accent" } else { "composed letter" };
            format!("U+{:04X} ({})", u32::from(c), disguise(c).map_or(accent, |(_, name)| name))
        };
        telling.take(MAX_NAMED).map(name).collect::<Vec<_>>().join(", ")
    };
    match (named(&real, &given), named(&given, &real)) {
        (real, given) if real.is_empty() => format!("yours has {given}"),
        (real, given) if given.is_empty() || given == real => format!("it has {real}"),
        (real, given) => format!("it has {real} where yours has {given}"),
    }
}
