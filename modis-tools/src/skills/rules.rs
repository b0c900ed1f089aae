//! The rules of the Agent Skills specification.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::findings::Findings;
use super::properties::Properties;

const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;
const MAX_COMPATIBILITY_CHARS: usize = 500;

/// Checks the fields' values. `folder` is the name of the skill's folder, if it has one.
pub(super) fn check(properties: &Properties, folder: Option<&str>, findings: &mut Findings) {
    check_name(&properties.name, folder, findings);
    if properties.description.is_empty() {
        findings.breach("`description` is missing or empty");
    }
    check_length("description", &properties.description, MAX_DESCRIPTION_CHARS, findings);
    match properties.compatibility.as_deref() {
        Some("") => findings.quiet_breach("`compatibility` is empty"),
        Some(text) => check_length("compatibility", text, MAX_COMPATIBILITY_CHARS, findings),
        None => {}
    }
}

fn check_name(name: &str, folder: Option<&str>, findings: &mut Findings) {
    let name = comparable(name);
    check_length("name", &name, MAX_NAME_CHARS, findings);
    let is_lowercase = |c: char| c.to_lowercase().eq([c]);
    if !name.chars().all(|c| c == '-' || (c.is_alphanumeric() && is_lowercase(c))) {
        findings
            .breach(format!("the name {name:?} may have only lowercase letters, digits and `-`"));
    }
    if name.split('-').any(str::is_empty) {
        findings.breach(format!("the name {name:?} has a leading, trailing or doubled `-`"));
    }
    if let Some(folder) = folder.filter(|folder| comparable(folder) != name) {
        findings.breach(format!("the name {name:?} differs from its folder's, {folder:?}"));
    }
}

fn check_length(key: &str, text: &str, limit: usize, findings: &mut Findings) {
    let length = text.chars().count();
    if length > limit {
        findings.breach(format!("`{key}` has {length} characters, over the limit of {limit}"));
    }
}

/// Names are judged in Unicode's compatibility form, NFKC.
fn comparable(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfkc().collect() }
}
