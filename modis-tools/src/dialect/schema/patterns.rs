//! Keeps back the patterns that a server may be unable to compile, which would fail the whole request.
//!
//! Servers use JavaScript's expressions, Python's `re` or Rust's `regex`. Only the syntax that all
//! three read alike is sent.

use std::iter::Peekable;
use std::str::Chars;

use serde_json::Value;

use super::keywords::children_mut;
use super::{Node, notes};

const SYNTAX: &str = r"^$\.*+?()[]{}|/";
/// Servers that turn a pattern into a grammar write every repetition out.
const MAX_REPEATS: u32 = 1_000;

type Letters<'a> = Peekable<Chars<'a>>;

pub(super) fn describe_unportable(node: &mut Node) {
    let keyed = node.get("patternProperties").and_then(Value::as_object);
    let has_odd_keys = keyed.is_some_and(|keyed| !keyed.keys().all(|key| is_portable(key)));
    let is_odd = node.get("pattern").and_then(Value::as_str).is_some_and(|it| !is_portable(it));
    if is_odd || has_odd_keys {
        notes::keep_only(node, |keyword, _| match keyword {
            "pattern" => !is_odd,
            // Alone, the second would judge the properties that the first describes.
            "patternProperties" | "additionalProperties" => !has_odd_keys,
            _ => true,
        });
    }
    let children = children_mut(node).into_iter();
    children.filter_map(|(_, _, child)| child.as_object_mut()).for_each(describe_unportable);
    let definitions = node.get_mut("$defs").and_then(Value::as_object_mut).into_iter().flatten();
    definitions.filter_map(|(_, it)| it.as_object_mut()).for_each(describe_unportable);
}

fn is_portable(pattern: &str) -> bool {
    // JavaScript reads a character beyond the basic plane as two.
    pattern.chars().all(|letter| letter.len_utf16() == 1)
        && read(&mut pattern.chars().peekable()).is_some()
}

fn read(letters: &mut Letters<'_>) -> Option<()> {
    let (mut depth, mut may_repeat) = (0_usize, false);
    while let Some(letter) = letters.next() {
        may_repeat = match letter {
            '*' | '+' | '?' | '{' if may_repeat => {
                if letter == '{' {
                    read_bounds(letters)?;
                }
                letters.next_if_eq(&'?');
                false
            }
            '*' | '+' | '?' | '{' | '}' | ']' => return None,
            '(' => {
                if letters.next_if_eq(&'?').is_some() {
                    letters.next_if_eq(&':')?;
                }
                depth += 1;
                false
            }
            ')' => {
                depth = depth.checked_sub(1)?;
                true
            }
            '^' | '$' | '|' => false,
            '[' => read_class(letters).map(|()| true)?,
            '\\' if letters.next_if(|it| matches!(it, 'b' | 'B')).is_some() => false,
            '\\' => read_escape(letters).map(|_| true)?,
            _ => true,
        };
    }
    (depth == 0).then_some(())
}

fn read_bounds(letters: &mut Letters<'_>) -> Option<()> {
    let text: String =
        std::iter::from_fn(|| letters.next_if(|it| it.is_ascii_digit() || *it == ',')).collect();
    letters.next_if_eq(&'}')?;
    let (least, most) = text.split_once(',').unwrap_or((&text, ""));
    let least: u32 = least.parse().ok()?;
    let most = if most.is_empty() { least } else { most.parse().ok()? };
    (least <= most && most <= MAX_REPEATS).then_some(())
}

/// One member of a class, or what an escape stands for.
enum Member {
    Letter(char),
    Set,
}

fn read_escape(letters: &mut Letters<'_>) -> Option<Member> {
    Some(Member::Letter(match letters.next()? {
        'd' | 'D' | 's' | 'S' | 'w' | 'W' => return Some(Member::Set),
        kind @ ('x' | 'u') => {
            let digits = if kind == 'x' { 2 } else { 4 };
            let add = |code, _| Some(code * 16 + letters.next()?.to_digit(16)?);
            char::from_u32((0..digits).try_fold(0, add)?)?
        }
        't' => '\t',
        'n' => '\n',
        'v' => '\u{b}',
        'f' => '\u{c}',
        'r' => '\r',
        letter if SYNTAX.contains(letter) => letter,
        _ => return None,
    }))
}

fn read_class(letters: &mut Letters<'_>) -> Option<()> {
    letters.next_if_eq(&'^');
    loop {
        let first = read_member(letters)?;
        if letters.next_if_eq(&'-').is_some() && letters.peek() != Some(&']') {
            let is_doubled = letters.peek() == Some(&'-');
            match (first, read_member(letters)?) {
                (Member::Letter(from), Member::Letter(to)) if from <= to && !is_doubled => {}
                _ => return None,
            }
        }
        if letters.next_if_eq(&']').is_some() {
            return Some(());
        }
    }
}

fn read_member(letters: &mut Letters<'_>) -> Option<Member> {
    match letters.next()? {
        '\\' if letters.next_if_eq(&'-').is_some() => Some(Member::Letter('-')),
        '\\' => read_escape(letters),
        // Rust nests classes, and takes a doubled sign for an operation on them.
        '[' | ']' => None,
        sign @ ('&' | '~' | '|' | '-') if letters.peek() == Some(&sign) => None,
        letter => Some(Member::Letter(letter)),
    }
}
