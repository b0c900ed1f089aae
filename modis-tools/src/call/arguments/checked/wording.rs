//! How a refusal speaks of what was expected and what came.

use std::collections::HashSet;

use super::json::Json;
use crate::call::schema::{Rule, Rules, Types};
use crate::call::strict::Step;
use crate::io::names::nearest;
use crate::io::text::shortened;

/// The most values or keys that one message lists.
const MAX_CHOICES: usize = 25;

/// The formats that schemars gives to types which judge their own text.
const FORMATS: &[(&str, &str)] = &[
    ("date", "a date is written as YYYY-MM-DD"),
    ("date-time", "a date and time is written as 2030-01-31T09:30:00Z, with Z or an offset"),
    ("partial-date-time", "a local date and time is written as 2030-01-31T09:30:00"),
    ("zoned-date-time", "a zoned time is written as 2030-01-31T09:30:00+01:00[Europe/Oslo]"),
    ("partial-time", "a time is written as HH:MM:SS"),
    ("duration", "a duration is written in ISO 8601, as PT1H30M"),
    ("uuid", "a UUID is written as 123e4567-e89b-12d3-a456-426614174000"),
    ("uri", "a URL is written in full, as https://example.com/page"),
    ("ip", "an IP address is written as 192.0.2.1 or 2001:db8::1"),
    ("ipv4", "an IPv4 address is written as 192.0.2.1"),
    ("ipv6", "an IPv6 address is written as 2001:db8::1"),
];

/// How the values at the end of a path are written, and those inside them: serde loses the rest of
/// the path within a tagged enum or a flattened struct.
pub(super) fn formats_at<'a>(
    rules: &Rules,
    steps: impl Iterator<Item = &'a Step>,
) -> impl Iterator<Item = &'static str> {
    let steps: Vec<_> = steps.collect();
    let (mut waiting, mut seen, mut found) = (vec![(rules.root, 0)], HashSet::new(), Vec::new());
    while let Some((id, taken)) = waiting.pop() {
        let rule = &rules[id];
        if !seen.insert((id, taken)) {
            continue;
        }
        waiting.extend(rule.variants.iter().map(|id| (*id, taken)));
        match steps.get(taken) {
            Some(Step::Index(index)) => waiting.push((rule.item(*index), taken + 1)),
            Some(Step::Key(key)) => {
                let listed = rule.position(key).map(|at| rule.properties[at].rule);
                waiting.push((listed.unwrap_or_else(|| rule.other_key(key)), taken + 1));
            }
            None => {
                found.extend(rule.format.clone());
                let inner = rule.properties.iter().map(|it| it.rule).chain([rule.items]);
                waiting.extend(inner.map(|id| (id, taken)));
            }
        }
    }
    FORMATS.iter().filter(move |(name, _)| found.contains(&(*name).into())).map(|(_, how)| *how)
}

pub(super) fn shown(value: &Json) -> String {
    match value {
        Json::String(text) => Json::String(shortened(text, 60).into()).to_string(),
        Json::Number(digits) => shortened(digits, 60).into_owned(),
        Json::Array(_) => "a list".to_owned(),
        Json::Object(_) => "an object".to_owned(),
        Json::Null | Json::Bool(_) => value.to_string(),
    }
}

pub(super) fn listing(choices: impl ExactSizeIterator<Item = String>) -> String {
    let more = choices.len().saturating_sub(MAX_CHOICES);
    let mut choices: Vec<_> = choices.take(MAX_CHOICES).collect();
    choices.extend((more > 0).then(|| format!("and {more} more")));
    choices.join(", ")
}

/// "expected an integer, got 5.5"
pub(super) fn mismatch(rules: &Rules, rule: &Rule, value: &Json) -> String {
    let mut message = format!("expected {}, got {}", expected(rules, rule), shown(value));
    if let (Json::String(text), Some(values)) = (value, &rule.values)
        && let Some(near) = nearest(text, values.iter().filter_map(|value| value.as_str())).first()
    {
        message += &format!("; did you mean {near:?}?");
    }
    message
}

pub(super) fn expected(rules: &Rules, rule: &Rule) -> String {
    let mut forms: Vec<String> = Vec::new();
    for form in forms_of(rules, rule) {
        if !forms.contains(&form) && forms.len() < MAX_CHOICES {
            forms.push(form);
        }
    }
    // Whoever sent a value does not need to hear that null would do.
    if forms.len() > 1 {
        forms.retain(|form| form != "null");
    }
    let forms = if forms.is_empty() { "nothing here".to_owned() } else { forms.join(" or ") };
    match &rule.excluded[..] {
        [] => forms,
        some => format!("{forms} other than {}", listing(some.iter().map(|v| v.to_string()))),
    }
}

fn forms_of(rules: &Rules, rule: &Rule) -> Vec<String> {
    if !rule.variants.is_empty() {
        return rule.variants.iter().flat_map(|id| forms_of(rules, &rules[*id])).collect();
    }
    match rule.values.as_deref() {
        Some([only]) => return vec![only.to_string()],
        Some(values) => {
            return vec![format!("one of {}", listing(values.iter().map(|v| v.to_string())))];
        }
        None if rule.types == Types::ALL && rule.properties.is_empty() => {
            return vec!["a value".to_owned()];
        }
        None => {}
    }
    let required: Vec<_> = rule.properties.iter().filter(|property| property.required).collect();
    let object = match required.is_empty() {
        true => "an object".to_owned(),
        false => {
            format!("an object with {}", listing(required.iter().map(|p| format!("`{}`", p.name))))
        }
    };
    let string = match rule.patterns.first() {
        Some(pattern) => format!("a string that matches {pattern}"),
        None => "a string".to_owned(),
    };
    // A schema that lists properties and no type means an object.
    let meant = if rule.types == Types::ALL { Types::OBJECT } else { rule.types };
    let forms = [
        (Types::STRING, &*string),
        (Types::NUMBER, number_word(rule)),
        (Types::BOOLEAN, "true or false"),
        (Types::ARRAY, "a list"),
        (Types::OBJECT, &object),
        (Types::NULL, "null"),
    ];
    forms
        .into_iter()
        .filter(|(types, _)| meant.has(*types))
        .map(|(_, form)| form.to_owned())
        .collect()
}

pub(super) fn number_word(rule: &Rule) -> &'static str {
    if rule.types.has(Types::DECIMAL) { "a number" } else { "an integer" }
}

pub(super) fn unknown_key(rule: &Rule, key: &str) -> String {
    let names = || rule.properties.iter().map(|property| property.name.as_str());
    let patterns = rule.key_patterns.iter().map(|it| format!("any that matches {it}"));
    let keys = || names().map(|name| format!("`{name}`")).chain(patterns).collect::<Vec<_>>();
    match nearest(key, names()).first().ok_or_else(keys) {
        Ok(near) => format!("unknown key; did you mean `{near}`?"),
        Err(keys) if keys.is_empty() => "unknown key; there are none to send".to_owned(),
        Err(keys) => format!("unknown key; the keys are {}", listing(keys.into_iter())),
    }
}
