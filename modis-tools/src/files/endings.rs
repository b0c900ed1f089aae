//! Line endings: the tools show and match every one as LF, and put the file's own back.

use std::collections::{HashMap, VecDeque};

use crate::io::encoding::SAMPLE_BYTES;

/// Whether a CR by itself ends a line in the text that starts with `head`, as on classic Mac OS.
/// Where there are LFs too, it is a character like any other.
pub(super) fn lone_cr_ends_lines(head: &[u8]) -> bool {
    let head = &head[..head.len().min(SAMPLE_BYTES / 2)];
    memchr::memchr(b'\n', head).is_none()
        && memchr::memchr(b'\r', head).is_some_and(|first| first + 1 < SAMPLE_BYTES / 2)
}

/// `text` with every line ending as LF.
pub(super) fn normalized(text: &str, lone_cr_ends_lines: bool) -> String {
    let text = text.replace("\r\n", "\n");
    if lone_cr_ends_lines { text.replace('\r', "\n") } else { text }
}

/// Gives the lines of `new`, which end in LF, the endings of the `old` text that it replaces.
///
/// A line that stays keeps its ending, a changed line takes that of a line that went, and any
/// further line takes `usual`. So even mixed endings survive.
pub(super) fn carried_over(old: &str, new: &str, usual: &str, lone_cr_ends_lines: bool) -> String {
    let old = ended_lines(old, lone_cr_ends_lines);
    if old.iter().all(|line| line.1 == usual) {
        return new.replace('\n', usual);
    }
    let mut new: Vec<&str> = new.split('\n').collect();
    let unended = new.pop().unwrap_or_default();
    let texts: Vec<&str> = old.iter().map(|line| line.0).collect();
    let origins = origins(&texts, &new);
    let mut stays = vec![false; old.len()];
    origins.iter().flatten().for_each(|&index| stays[index] = true);
    let mut went = (0..old.len()).filter(|&index| !stays[index]);
    let mut result = String::new();
    for (line, origin) in new.into_iter().zip(origins) {
        result.extend([line, origin.or_else(|| went.next()).map_or(usual, |index| old[index].1)]);
    }
    result + unended
}

/// The text and the ending of each line that has one.
fn ended_lines(text: &str, lone_cr_ends_lines: bool) -> Vec<(&str, &str)> {
    let mut lines = Vec::new();
    let mut start = 0;
    for index in memchr::memchr2_iter(b'\r', b'\n', text.as_bytes()) {
        let ending = match &text.as_bytes()[index..] {
            _ if index < start => continue,
            [b'\r', b'\n', ..] => "\r\n",
            [b'\n', ..] => "\n",
            _ if lone_cr_ends_lines => "\r",
            _ => continue,
        };
        lines.push((&text[start..index], ending));
        start = index + ending.len();
    }
    lines
}

/// For each new line, the old line that it is, if any.
fn origins(old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = tails.take_while(|(old, new)| old == new).count();
    let mut unclaimed: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (index, line) in old.iter().enumerate().take(old.len() - tail).skip(head) {
        unclaimed.entry(line).or_default().push_back(index);
    }
    let middle = new[head..new.len() - tail].iter();
    let middle = middle.map(|line| unclaimed.get_mut(line).and_then(VecDeque::pop_front));
    (0..head).map(Some).chain(middle).chain((old.len() - tail..old.len()).map(Some)).collect()
}
