//! The part of a long line that is shown.

/// At most `max_bytes` of `line`, from a little before `focus`, with an ellipsis at each cut.
pub(super) fn excerpt(line: &[u8], focus: usize, max_bytes: usize) -> String {
    let boundary = |index: usize| {
        let is_start = |&index: &usize| line.get(index).is_none_or(|byte| byte & 0xC0 != 0x80);
        (index.saturating_sub(3)..=index).rev().find(is_start).unwrap_or(index)
    };
    let start = focus.saturating_sub(max_bytes / 2).min(line.len().saturating_sub(max_bytes));
    let (start, end) = (boundary(start), boundary(line.len().min(start + max_bytes)));
    let cut = |is_cut| if is_cut { "…" } else { "" };
    let text = String::from_utf8_lossy(&line[start..end]);
    format!("{}{text}{}", cut(start > 0), cut(end < line.len()))
}
