//! The words of a text or a name, and the words of a tool.

use serde_json::Value;

use crate::ToolDefinition;

/// Anything longer is an example of some code, which nobody searches for.
const MAX_WORD_BYTES: usize = 60;
/// How much of one text, and of all of a tool's parameters, is read.
const MAX_TEXT_BYTES: usize = 20_000;

/// English words that say nothing of a subject, in order.
const FILLERS: &[&str] = &[
    "a", "about", "above", "again", "against", "all", "also", "am", "an", "and", "any", "are",
    "aren", "as", "at", "be", "because", "been", "being", "below", "between", "both", "but", "by",
    "can", "could", "couldn", "d", "did", "didn", "do", "does", "doesn", "doing", "don", "during",
    "each", "few", "for", "from", "further", "had", "has", "hasn", "have", "haven", "having", "he",
    "her", "here", "him", "his", "how", "i", "if", "in", "into", "is", "isn", "it", "its",
    "itself", "just", "ll", "m", "me", "more", "most", "my", "myself", "no", "nor", "not", "now",
    "of", "on", "once", "only", "or", "other", "our", "out", "over", "own", "please", "re", "s",
    "same", "shall", "she", "should", "so", "some", "such", "t", "than", "that", "the", "their",
    "them", "then", "there", "these", "they", "this", "those", "through", "to", "too", "under",
    "until", "ve", "very", "was", "wasn", "we", "were", "what", "when", "where", "which", "while",
    "who", "whom", "why", "will", "with", "would", "you", "your", "yours", "yourself",
];

pub(super) fn is_filler(word: &str) -> bool {
    FILLERS.binary_search(&word).is_ok()
}

/// Whether a character is of a script that is written without spaces: Han, kana or Hangul.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Keeps its buffer from one text to the next.
#[derive(Default)]
pub(super) struct Splitter(String);

impl Splitter {
    /// Gives each word in lower case. `getHTTPStatus` has three, and unspaced text one for each two
    /// neighbouring characters.
    pub(super) fn split(&mut self, text: &str, mut take: impl FnMut(&str)) {
        let mut rest = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        while let Some(start) = rest.find(char::is_alphanumeric) {
            rest = &rest[start..];
            let (word, is_lower) = first_word(rest);
            rest = &rest[word.len()..];
            if !word.is_ascii() && word.starts_with(is_unspaced) {
                let starts = word.char_indices().map(|(at, _)| at);
                let ends = starts.clone().skip(2).chain([word.len()]);
                starts.zip(ends).for_each(|(start, end)| take(&word[start..end]));
            } else if word.len() > MAX_WORD_BYTES {
                continue;
            } else if is_lower {
                take(word);
            } else {
                self.0.clear();
                self.0.extend(word.chars().flat_map(char::to_lowercase));
                take(&self.0);
            }
        }
    }
}

/// The word that `text` starts with, and whether it has no capitals.
fn first_word(text: &str) -> (&str, bool) {
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let plain = text.bytes().take_while(is_plain).count();
    if plain > 0 && text.as_bytes().get(plain).is_none_or(u8::is_ascii) {
        return (&text[..plain], true);
    }
    let is_run = text.starts_with(is_unspaced);
    // The `s` of `URLs` starts no word.
    let is_capitalized = |after: &str| {
        let mut lower = after.chars().take_while(|c| c.is_lowercase());
        lower.next().is_some_and(|first| first != 's' || lower.next().is_some())
    };
    let mut after_capital = false;
    for (at, c) in text.char_indices() {
        let is_capital = c.is_uppercase();
        let starts_word =
            is_capital && (!after_capital || is_capitalized(&text[at + c.len_utf8()..]));
        if at > 0 && (starts_word || !c.is_alphanumeric() || is_unspaced(c) != is_run) {
            return (&text[..at], false);
        }
        after_capital = is_capital;
    }
    (text, false)
}

/// Gives each text of a tool, with what its words count for.
pub(super) fn texts_of(tool: &ToolDefinition, mut take: impl FnMut(&str, f32)) {
    take(tool.name(), 2.0);
    take(tool.description(), 1.0);
    let mut bytes = 0;
    texts_in(tool.parameters(), &mut |text| {
        bytes += text.len();
        if bytes <= MAX_TEXT_BYTES {
            take(text, 0.5);
        }
    });
}

/// The names, descriptions and choices of parameters, at any depth.
fn texts_in(schema: &Value, take: &mut impl FnMut(&str)) {
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("description" | "const", Value::String(text)) => take(text),
            ("enum", Value::Array(all)) => {
                all.iter().filter_map(Value::as_str).for_each(&mut *take)
            }
            ("properties", Value::Object(named)) => {
                for (name, inner) in named {
                    take(name);
                    texts_in(inner, take);
                }
            }
            ("$defs" | "definitions", Value::Object(named)) => {
                named.values().for_each(|inner| texts_in(inner, take));
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(several)) => {
                several.iter().for_each(|inner| texts_in(inner, take));
            }
            ("items" | "additionalProperties", inner) => texts_in(inner, take),
            _ => {}
        }
    }
}
