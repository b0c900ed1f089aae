//! The part of a long line that is shown.

use crate::io::net::Secrets;

/// How far beyond a cut to look for the rest of a key.
pub(super) const MARGIN_BYTES: usize = 8192;

/// At most `max_bytes` of `line`, from a little before `focus`, with an ellipsis at each cut.
pub(super) fn excerpt(line: &[u8], focus: usize, max_bytes: usize) -> String {
    if line.len() <= max_bytes {
        return String::from_utf8_lossy(line).into_owned();
    }
    // Keys go before the cut, since the part of one that it leaves would not be recognised.
    let (secrets, reach) = (Secrets::held(), max_bytes + MARGIN_BYTES);
    let hidden = |end: usize| {
        secrets.hide(&String::from_utf8_lossy(&line[focus.saturating_sub(reach)..end]))
    };
    let (text, focus) = (hidden(line.len().min(focus + reach)), hidden(focus).len());
    let start = focus.saturating_sub(max_bytes / 2).min(text.len().saturating_sub(max_bytes));
    let [start, end] = [start, start + max_bytes].map(|index| text.floor_char_boundary(index));
    let cut = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", cut(start > 0), &text[start..end], cut(end < text.len()))
}
