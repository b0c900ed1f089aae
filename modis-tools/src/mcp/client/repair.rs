//! Reads JSON as servers' own encoders write it.

use std::fmt::Write;

use serde_json::Value;

/// Bytes that are not UTF-8 and halves of surrogate pairs become U+FFFD, and `NaN` and `Infinity`
/// become null. Control characters may stand in strings as they are.
pub(super) fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_str(&repaired(&String::from_utf8_lossy(bytes))))
}

fn repaired(text: &str) -> String {
    let mut rest = text.trim_start_matches('\u{feff}');
    let (mut json, mut is_in_string) = (String::with_capacity(rest.len()), false);
    while let Some(next) = rest.chars().next() {
        let not_finite =
            ["NaN", "Infinity", "-Infinity"].into_iter().find(|it| rest.starts_with(it));
        let (length, stand_in) = match (is_in_string, next, not_finite) {
            (true, '\\', _) => escape(rest),
            (true, '\0'..' ', _) => {
                _ = write!(json, "\\u{:04x}", u32::from(next));
                (1, Some(""))
            }
            (false, _, Some(word)) => (word.len(), Some("null")),
            _ => {
                is_in_string ^= next == '"';
                (next.len_utf8(), None)
            }
        };
        json += stand_in.unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    json
}

/// The length of the escape that `text` starts with, and what to write in its place.
fn escape(text: &str) -> (usize, Option<&'static str>) {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    match (unit(0), unit(6)) {
        (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
        (Some(0xd800..0xe000), _) => (6, Some("\u{fffd}")),
        (Some(_), _) => (6, None),
        _ if text[1..].starts_with(['"', '\\', '/', 'b', 'f', 'n', 'r', 't']) => (2, None),
        _ => (1, Some("\\\\")),
    }
}
