//! Expands `*`, `?` and `[a-z]` as a shell would, so that each resulting argument can be checked.

use std::fs;
use std::path::Path;

use super::ShellPolicy;
use super::script::{Symbol, Word};
use crate::io::paths::resolve;

const MAX_PATHS: usize = 2000;

/// What stands for characters in one name.
enum Part {
    Literal(char),
    AnyText,
    /// One character in these ranges or, if negated, in none of them.
    Set {
        ranges: Vec<(char, char)>,
        is_negated: bool,
    },
}

/// The paths that `word` matches from `workdir`, in order, or the word itself if there is none.
/// A folder that the policy keeps from commands is never listed.
pub(super) fn expand(
    word: &Word,
    policy: &ShellPolicy,
    workdir: &Path,
) -> Result<Vec<String>, String> {
    if !word.has_wildcard() {
        return Ok(vec![word.text.clone()]);
    }
    let reach = |path: &str| Some(resolve(&workdir.join(path))).filter(|it| policy.reaches(it));
    let mut found = vec![String::new()];
    for (index, name) in word.symbols.split(|symbol| symbol.character == '/').enumerate() {
        if index > 0 {
            found.iter_mut().for_each(|path| path.push('/'));
        }
        if !name.iter().any(|symbol| symbol.is_wildcard) {
            found.iter_mut().for_each(|path| path.extend(name.iter().map(|it| it.character)));
            continue;
        }
        let parts = parse(name);
        for folder in std::mem::take(&mut found) {
            let names = reach(&folder).map(|real| matching_names(&real, &parts));
            found.extend(names.into_iter().flatten().map(|name| format!("{folder}{name}")));
            if found.len() > MAX_PATHS {
                return Err(format!("'{}' matches over {MAX_PATHS} paths: narrow it.", word.text));
            }
        }
    }
    found.retain(|path| workdir.join(path).symlink_metadata().is_ok());
    found.sort_unstable();
    Ok(if found.is_empty() { vec![word.text.clone()] } else { found })
}

fn matching_names(folder: &Path, parts: &[Part]) -> Vec<String> {
    let wants_hidden = matches!(parts.first(), Some(Part::Literal('.')));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| (wants_hidden || !name.starts_with('.')) && is_match(parts, name))
        .collect()
}

fn parse(mut symbols: &[Symbol]) -> Vec<Part> {
    let mut parts = Vec::new();
    while let [first, rest @ ..] = symbols {
        let literal = (Part::Literal(first.character), rest);
        let (part, rest) = match (first.is_wildcard, first.character) {
            (true, '*') => (Part::AnyText, rest),
            (true, '?') => (Part::Set { ranges: Vec::new(), is_negated: true }, rest),
            (true, '[') => parse_set(rest).unwrap_or(literal),
            _ => literal,
        };
        parts.push(part);
        symbols = rest;
    }
    parts
}

/// The set whose `[` came just before `symbols`, and what follows its `]`.
fn parse_set(symbols: &[Symbol]) -> Option<(Part, &[Symbol])> {
    let is_negated = matches!(symbols.first()?.character, '!' | '^');
    let symbols = &symbols[usize::from(is_negated)..];
    // A `]` that comes first is a member.
    let end = 1 + symbols.iter().skip(1).position(|it| it.is_wildcard && it.character == ']')?;
    let (mut members, mut ranges) = (&symbols[..end], Vec::new());
    while let [low, rest @ ..] = members {
        let (high, rest) = match rest {
            [dash, high, rest @ ..] if dash.character == '-' => (high, rest),
            _ => (low, rest),
        };
        ranges.push((low.character, high.character));
        members = rest;
    }
    Some((Part::Set { ranges, is_negated }, &symbols[end + 1..]))
}

fn is_match(parts: &[Part], name: &str) -> bool {
    let name: Vec<char> = name.chars().collect();
    let (mut part, mut position) = (0, 0);
    // Where to go on if the last `*` has to take one more character.
    let mut retry = None;
    while position < name.len() {
        match parts.get(part) {
            Some(Part::AnyText) => {
                retry = Some((part, position + 1));
                part += 1;
            }
            Some(one) if one.takes(name[position]) => (part, position) = (part + 1, position + 1),
            _ => match retry {
                Some(next) => (part, position) = next,
                None => return false,
            },
        }
    }
    parts[part..].iter().all(|part| matches!(part, Part::AnyText))
}

impl Part {
    fn takes(&self, character: char) -> bool {
        match self {
            Self::Literal(literal) => *literal == character,
            Self::AnyText => true,
            Self::Set { ranges, is_negated } => {
                ranges.iter().any(|&(low, high)| (low..=high).contains(&character)) != *is_negated
            }
        }
    }
}
