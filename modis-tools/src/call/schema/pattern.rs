//! A schema's regular expressions, which are written as JavaScript has them.

use std::fmt;

use regex_lite::{Regex, RegexBuilder};

use super::external::Validator;

/// The most memory that a compiled pattern may take.
const MAX_BYTES: usize = 2 << 20;

/// What JavaScript's `\s` matches, as the inside of a class. regex-lite's knows only ASCII.
const SPACES: &str =
    r"\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";

#[derive(Debug)]
pub(crate) struct Pattern {
    source: String,
    engine: Engine,
}

#[derive(Debug)]
enum Engine {
    Lite(Regex),
    /// For lookarounds, backreferences and Unicode classes.
    Full(Validator),
}

impl Pattern {
    /// The error says why regex-lite cannot read it.
    pub(super) fn new(source: &str) -> Result<Self, String> {
        let engine = match RegexBuilder::new(&respelled(source)).size_limit(MAX_BYTES).build() {
            Ok(regex) => Engine::Lite(regex),
            Err(error) => Validator::new(&serde_json::json!({ "pattern": source }))
                .map(Engine::Full)
                .map_err(|_| error.to_string())?,
        };
        Ok(Self { source: source.to_owned(), engine })
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        match &self.engine {
            Engine::Lite(regex) => regex.is_match(text),
            Engine::Full(validator) => validator.accepts(&text.into()),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.source)
    }
}

/// The pattern, with what regex-lite would refuse or read differently in words that it shares.
fn respelled(source: &str) -> String {
    let mut out = String::with_capacity(source.len());
    let (mut rest, mut in_class, mut after_set) = (source, false, false);
    let starts_set = |text: &str| {
        text.strip_prefix('\\').is_some_and(|text| text.starts_with(['d', 'D', 's', 'S', 'w', 'W']))
    };
    while let Some(first) = rest.chars().next() {
        let escaped = rest[first.len_utf8()..].chars().next().filter(|_| first == '\\');
        let mut length = first.len_utf8() + escaped.map_or(0, char::len_utf8);
        match (first, escaped) {
            (_, Some('s')) if in_class => out.push_str(SPACES),
            (_, Some('s')) => out.extend(["[", SPACES, "]"]),
            (_, Some('S')) if !in_class => out.extend(["[^", SPACES, "]"]),
            (_, Some(plain)) if matches!(plain, '<' | '>') || !plain.is_ascii() => out.push(plain),
            ('[', _) if !in_class && rest.starts_with("[^]") => {
                out.push_str("(?s:.)");
                length = 3;
            }
            ('[', _) if !in_class => {
                out.push('[');
                in_class = true;
            }
            ('[', _) => match named_class(rest) {
                Some(named) => {
                    out.push_str(named);
                    length = named.len();
                }
                None => out.push_str(r"\["),
            },
            (']', _) => {
                out.push(']');
                in_class = false;
            }
            ('&' | '~', _) if in_class => out.extend(['\\', first]),
            // `[\w-.]` has no range.
            ('-', _) if in_class && (after_set || starts_set(&rest[1..])) => out.push_str(r"\-"),
            ('{', _) if !in_class && !opens_count(rest, &out) => out.push_str(r"\{"),
            _ => out.push_str(&rest[..length]),
        }
        (after_set, rest) = (starts_set(rest), &rest[length..]);
    }
    out
}

/// The `[:alpha:]` that `text` starts with, which a Rust host may well write.
fn named_class(text: &str) -> Option<&str> {
    let (name, _) = text.strip_prefix("[:")?.split_once(":]")?;
    name.bytes().all(|byte| byte.is_ascii_lowercase()).then(|| &text[..name.len() + 4])
}

/// Whether the brace that `text` starts with belongs to a count or an escape, as in `\u{e9}`.
fn opens_count(text: &str, before: &str) -> bool {
    text[1..].starts_with(|c: char| c.is_ascii_digit() || c == ',')
        || [r"\u", r"\x", r"\p", r"\P", r"\b"].iter().any(|escape| before.ends_with(escape))
}
