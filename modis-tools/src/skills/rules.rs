//! The rules of the Agent Skills specification, and the record of which a skill breaks.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::properties::Properties;

pub(super) const STANDARD_KEYS: [&str; 6] =
    ["name", "description", "license", "compatibility", "allowed-tools", "metadata"];

const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;
const MAX_COMPATIBILITY_CHARS: usize = 500;

/// What was odd about one skill.
#[derive(Clone, Debug, Default)]
pub(super) struct Findings {
    /// What its author should hear of in any mode.
    pub(super) warnings: Vec<String>,
    /// What strict mode skips it for.
    pub(super) breaches: Vec<String>,
}

impl Findings {
    /// Allowed by the specification, but probably not what was meant.
    pub(super) fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(message.into());
    }

    pub(super) fn breach(&mut self, message: impl Into<String>) {
        let message = message.into();
        self.breaches.push(message.clone());
        self.warn(message);
    }

    /// A breach that leaves no doubt about the skill's meaning, such as a byte order mark.
    pub(super) fn quiet_breach(&mut self, message: impl Into<String>) {
        self.breaches.push(message.into());
    }
}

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
