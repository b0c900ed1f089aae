//! Helps a model whose text was not found once: where it nearly is, or where it all is.

use std::collections::HashMap;
use std::fmt::Write;

use super::excerpt::excerpt;
use super::lookalikes::{self, plain};

const SHOWN_LINES: usize = 20;
const SHOWN_LINE_BYTES: usize = 300;

/// A sentence, with a space before it, that quotes the lines of `text` most like `wanted`. Empty
/// if nothing is alike.
pub(super) fn nearest_text(text: &str, wanted: &str) -> String {
    let twin = twin_start(text, wanted);
    let lines: Vec<&str> = wanted.trim_matches('\n').lines().collect();
    let Some(start) = twin.or_else(|| best_start(text, &lines)) else { return String::new() };
    let mut report = format!(" The nearest text is at line {}", start + 1);
    if twin.is_some() {
        let there: String = text.lines().skip(start).take(lines.len()).collect();
        let difference = lookalikes::difference(&there, wanted);
        let _ = write!(report, ". It looks the same, but {difference}");
    }
    report.push(':');
    for (number, line) in (1..).zip(text.lines()).skip(start).take(lines.len().min(SHOWN_LINES)) {
        let _ = write!(report, "\n{number}: {}", excerpt(line.as_bytes(), 0, SHOWN_LINE_BYTES));
    }
    report
}

/// The line at which `wanted` would be, but for characters that look alike.
fn twin_start(text: &str, wanted: &str) -> Option<usize> {
    let wanted = wanted.trim_matches('\n');
    if text.is_ascii() && wanted.is_ascii() || text.contains(wanted) {
        return None;
    }
    let (text, wanted) = (plain(text), plain(wanted));
    let offset = text.find(&wanted).filter(|_| !wanted.is_empty())?;
    Some(text[..offset].matches('\n').count())
}

/// Such as `lines 3, 9, 14`, from one-based numbers in order.
pub(super) fn line_list(numbers: impl IntoIterator<Item = usize>) -> String {
    let mut numbers: Vec<usize> = numbers.into_iter().collect();
    numbers.dedup();
    let shown: Vec<String> = numbers.iter().take(SHOWN_LINES).map(usize::to_string).collect();
    match numbers.len() {
        1 => format!("line {}", shown[0]),
        ..=SHOWN_LINES => format!("lines {}", shown.join(", ")),
        all => format!("lines {} and {} more", shown.join(", "), all - SHOWN_LINES),
    }
}

/// Each line of `text` votes for the start that would align it with a wanted line: one that it
/// equals but for indentation, or the longest one, as far as it resembles it. This takes linear
/// time, where comparing every window would not.
fn best_start(text: &str, wanted: &[&str]) -> Option<usize> {
    let wanted = wanted.iter().take(100).map(|line| line.trim()).enumerate();
    let (longest_offset, longest) = wanted.clone().max_by_key(|(_, line)| line.len())?;
    let resemblance = Resemblance::to(longest);
    let mut offsets: HashMap<&str, Vec<usize>> = HashMap::new();
    for (offset, line) in wanted.filter(|&(offset, _)| offset != longest_offset) {
        offsets.entry(line).or_default().push(offset);
    }
    let mut votes: Vec<f32> = Vec::new();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        votes.push(0.0);
        votes[index.saturating_sub(longest_offset)] += resemblance.of(line) * longest.len() as f32;
        for offset in offsets.get(line).into_iter().flatten() {
            votes[index.saturating_sub(*offset)] += line.len() as f32;
        }
    }
    let best = votes.iter().copied().fold(0.0, f32::max);
    votes.iter().position(|&vote| vote == best && vote > 0.0)
}

/// Compares lines with one line by the pairs of neighbouring bytes that they share.
struct Resemblance {
    has_pair: Vec<bool>,
    pairs: usize,
}

impl Resemblance {
    fn to(line: &str) -> Self {
        let mut has_pair = vec![false; 1 << 16];
        pairs(line).for_each(|pair| has_pair[pair] = true);
        Self { has_pair, pairs: pairs(line).count() }
    }

    /// From zero, for a line with little in common, to one.
    fn of(&self, line: &str) -> f32 {
        let shared = pairs(line).filter(|&pair| self.has_pair[pair]).count().min(self.pairs);
        if shared * 3 <= self.pairs {
            return 0.0;
        }
        2.0 * shared as f32 / (self.pairs + line.len() - 1) as f32
    }
}

fn pairs(line: &str) -> impl Iterator<Item = usize> {
    let byte = |byte: u8| usize::from(byte.to_ascii_lowercase());
    line.as_bytes().windows(2).map(move |pair| byte(pair[0]) << 8 | byte(pair[1]))
}
