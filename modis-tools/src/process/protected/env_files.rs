//! Which files are env files, and which secrets they hold.

use std::ffi::OsStr;
use std::path::Path;

use super::read_text;
use crate::io::net::Secrets;

/// A name with one of these parts is a sample, which holds no real value.
const SAMPLES: [&str; 8] =
    ["example", "examples", "sample", "template", "tmpl", "tpl", "dist", "schema"];

/// What a closed one shows. Libraries fail on an env file that they cannot open, but take a comment.
pub(crate) const STAND_IN: &str =
    "# The sandbox keeps this env file closed. Only the host can open it.\n";

/// Whether this is `.env` or `.env.ANYTHING`, and no sample.
pub(crate) fn is_env_name(name: &OsStr) -> bool {
    let Some((start, rest)) = name.as_encoded_bytes().split_at_checked(4) else { return false };
    let is_sample = |part: &[u8]| SAMPLES.iter().any(|it| part.eq_ignore_ascii_case(it.as_bytes()));
    start.eq_ignore_ascii_case(b".env")
        && rest.first().is_none_or(|&byte| byte == b'.')
        && !rest.split(|&byte| byte == b'.').any(is_sample)
}

/// Whether an env file holds only what a command has seen: it is a copy of the sample beside it,
/// or of a closed one, as builds make and remove.
pub(crate) fn is_copy(path: &Path) -> bool {
    let sample = |part| read_text(&path.with_file_name(format!(".env.{part}")));
    read_text(path).is_some_and(|text| {
        text == STAND_IN
            || ["example", "sample"].into_iter().filter_map(sample).any(|it| it == text)
    })
}

/// Patterns with which git passes over the files that [`is_env_name`] takes.
pub(crate) fn ignore_patterns() -> String {
    let samples = SAMPLES.map(|part| format!("!.env*.{part}\n!.env*.{part}.*\n"));
    format!(".env\n.env.*\n{}", samples.concat())
}

/// Adds the secret values of an env file. Loaders differ on its syntax, so no line is an error.
pub(crate) fn add_secrets(text: &str, secrets: &mut Secrets) {
    let mut rest = text.trim_start_matches('\u{FEFF}');
    while !rest.is_empty() {
        let (line, after) = rest.split_at(rest.find('\n').map_or(rest.len(), |end| end + 1));
        let Some((name, value)) = line.split_once('=') else {
            rest = after;
            continue;
        };
        // A key that is commented out is still a key.
        let name = name.split([' ', '\t', '#']).rfind(|word| !word.is_empty()).unwrap_or_default();
        let from_value = &rest[line.len() - value.trim_start_matches([' ', '\t']).len()..];
        let value = quoted(from_value).or(value.split(" #").next()).unwrap_or_default();
        value.lines().for_each(|part| secrets.add_setting(name, part.trim()));
        rest = after;
    }
}

/// What lies within the quotes that `text` starts with, which may be several lines.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let mut ends = text[1..].match_indices(quote).map(|(end, _)| &text[1..=end]);
    ends.find(|inside| quote != '"' || !inside.ends_with('\\'))
}
