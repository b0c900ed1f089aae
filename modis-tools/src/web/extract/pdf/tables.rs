//! Keeps the rows of a PDF's tables.
//!
//! In reading order Poppler gives a table one column after another, and leaves out empty cells, so
//! no figure can be matched to its row. Laid out as printed, columns of prose mix instead.

/// Fewer lines than this are neither a table nor columns of prose.
const MIN_LINES: usize = 3;
/// Two cells of this many bytes on one line are taken for columns of prose.
const PROSE_BYTES: usize = 25;

/// A page that is `laid_out` as printed, if it has a table and no columns of prose.
pub(super) fn with_rows(laid_out: &str) -> Option<String> {
    let (mut rows, mut prose) = (0, 0);
    for line in laid_out.lines() {
        let cells: Vec<_> = line.split("  ").map(str::trim).filter(|c| !c.is_empty()).collect();
        let has_figure = |cell: &str| cell.contains(|c: char| c.is_ascii_digit());
        match cells[..] {
            _ if cells.iter().filter(|cell| cell.len() >= PROSE_BYTES).count() > 1 => prose += 1,
            [_, last] if last.len() < PROSE_BYTES && has_figure(last) => rows += 1,
            [_, _, _, ..] => rows += 1,
            _ => {}
        }
    }
    (rows >= MIN_LINES && prose < MIN_LINES).then(|| tidied(laid_out))
}

/// Without runs of blank lines, and with hyphenated words whole, so that a search finds them.
fn tidied(page: &str) -> String {
    let mut text = String::new();
    for line in page.lines().map(str::trim_end) {
        let stem =
            text.trim_end().strip_suffix('-').filter(|stem| stem.ends_with(char::is_lowercase));
        let words = line.trim_start();
        if let Some(stem) = stem.filter(|_| words.starts_with(char::is_lowercase))
            && !words.contains("  ")
        {
            text.truncate(stem.len());
            text.extend([words, "\n"]);
        } else if !line.is_empty() || !(text.is_empty() || text.ends_with("\n\n")) {
            text.extend([line, "\n"]);
        }
    }
    text.trim_end().to_owned()
}
