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

/// The names that [`is_env_name`] takes, samples aside, as git and ripgrep write them.
pub(crate) const PATTERNS: [&str; 4] = ["*.env", ".env.*", ".envrc", ".envrc.*"];
/// Go's toolchain needs this file of its own, which holds no key.
const GO_SETTINGS: &str = "go.env";

/// Whether this fits one of the [`PATTERNS`], and is no sample.
pub(crate) fn is_env_name(name: &OsStr) -> bool {
    let parts = || name.as_encoded_bytes().split(|&byte| byte == b'.');
    let is_in =
        |part: &[u8], all: &[&str]| all.iter().any(|it| part.eq_ignore_ascii_case(it.as_bytes()));
    let first = parts().nth(1).filter(|_| name.as_encoded_bytes().starts_with(b"."));
    (first.is_some_and(|part| is_in(part, &["env", "envrc"]))
        || parts().skip(1).last().is_some_and(|part| is_in(part, &["env"])))
        && !parts().any(|part| is_in(part, &SAMPLES))
        && name != GO_SETTINGS
}

/// Whether an env file holds only what a command has seen: it is a copy of the sample beside it,
/// or of a closed one, as builds make and remove.
pub(crate) fn is_copy(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().display();
    let names = |part| [format!(".env.{part}"), format!("{name}.{part}"), format!("{part}.env")];
    let samples = ["example", "sample"].into_iter().flat_map(names);
    let mut samples = samples.filter_map(|name| read_text(&path.with_file_name(name)));
    read_text(path).is_some_and(|text| text == STAND_IN || samples.any(|it| it == text))
}

/// Patterns with which git passes over the files that [`is_env_name`] takes.
pub(crate) fn ignore_patterns() -> String {
    let samples = SAMPLES.map(|it| {
        format!("!.env*.{it}\n!.env*.{it}.*\n!{it}.env\n!{it}.*.env\n!*.{it}.env\n!*.{it}.*.env\n")
    });
    format!("{}\n{}!{GO_SETTINGS}\n", PATTERNS.join("\n"), samples.concat())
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
