//! Splits an object's text into its members without parsing them, so that it works on the
//! almost-JSON that small models write.

/// The bytes of `text` outside single- and double-quoted strings, each with its index and the number
/// of brackets around it.
pub(super) fn outside_strings(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let (mut quote, mut is_escaped, mut depth) = (None, false, 0_usize);
    text.bytes().enumerate().filter_map(move |(index, byte)| {
        match (quote, byte) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some(_), b'\\') => is_escaped = true,
            (Some(opening), _) if opening == byte => quote = None,
            (Some(_), _) => {}
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{' | b'[') => {
                depth += 1;
                return Some((index, byte, depth - 1));
            }
            (None, b'}' | b']') => {
                depth = depth.saturating_sub(1);
                return Some((index, byte, depth));
            }
            (None, _) => return Some((index, byte, depth)),
        }
        None
    })
}

/// The text of each finished member's key and value. Text with no colon is a key with no value.
pub(super) fn members(object: &str) -> Vec<(&str, &str)> {
    let mut members = Vec::new();
    let (mut start, mut colon) = (0, None);
    for (index, byte, depth) in outside_strings(object) {
        match (byte, depth) {
            (b'{', 0) => (start, colon) = (index + 1, None),
            (b':', 1) => colon = colon.or(Some(index)),
            (b',', 1) | (b'}', 0) => {
                let key = object[start..colon.unwrap_or(index)].trim();
                let value = colon.take().map_or("", |colon| object[colon + 1..index].trim());
                if !key.is_empty() || !value.is_empty() {
                    members.push((key, value));
                }
                start = index + 1;
            }
            _ => {}
        }
    }
    members
}

/// `text` without the quotes around it, if it has any.
pub(super) fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}
