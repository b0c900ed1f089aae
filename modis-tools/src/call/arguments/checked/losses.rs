//! Finds the values that a `#[serde(flatten)]` `Option` would drop.
//!
//! Serde makes such an `Option` `None` after any error in it, and its schema requires nothing, so
//! only trying the type shows the loss. If reading succeeds though an error was made, each optional
//! key is spoiled in turn. A key whose spoiling takes that error's place is one of the dropped.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::json::Json;
use super::report::{Path, Report};
use crate::ToolDefinition;
use crate::call::data::TypeTrial;
use crate::call::schema::Rules;
use crate::call::strict::swallowed_errors;

/// A key, after the property that it is found under. These are as few as the schema's names,
/// however long the arguments are.
type Place = (Rc<str>, Rc<str>);

pub(super) fn refuse(definition: &ToolDefinition, arguments: &Json, report: &mut Report) {
    let (Json::Object(fields), trials) = (arguments, definition.type_trials()) else { return };
    for TypeTrial { key, takes } in trials {
        let is_unnamed = |(sent, _): &&(Rc<str>, Json)| trials.iter().all(|t| t.key != Some(sent));
        let value = match key {
            Some(key) => match fields.iter().find(|(sent, _)| **sent == **key) {
                Some((_, value @ (Json::Object(_) | Json::Array(_)))) => value.clone(),
                _ => continue,
            },
            None => Json::Object(fields.iter().filter(is_unnamed).cloned().collect()),
        };
        if let Some(loss) = find(definition.rules(), &value, *takes) {
            report.problem(&key.map_or(Path::ROOT, |key| Path::ROOT.key(key)), || loss);
        }
    }
}

fn find(rules: &Rules, value: &Json, takes: fn(&str) -> bool) -> Option<String> {
    let errors = |value: &Json| swallowed_errors(|| takes(&value.to_string()));
    let mut before = errors(value).filter(|errors| !errors.is_empty())?;
    let names: HashSet<_> = rules.properties().map(|it| it.name.as_str()).collect();
    let optional = rules.properties().filter(|it| !it.required);
    let optional: HashSet<_> = optional.map(|it| it.name.as_str()).collect();
    // What the schema forbids cannot be lost. Those errors are an untagged enum's trials.
    before.retain(|error, _| match error.strip_prefix("missing field `") {
        Some(name) => optional.contains(name.trim_end_matches('`')),
        None => {
            !["invalid type", "invalid length", "unknown "].iter().any(|s| error.starts_with(s))
        }
    });
    before.first_key_value()?;

    let mut places = BTreeSet::new();
    spoiled(value, &"".into(), &names, &mut |place| {
        places.extend(optional.contains(&*place.1).then_some(place));
        false
    });
    places.into_iter().find_map(|place| {
        let after = errors(&spoiled(value, &"".into(), &names, &mut |it| it == place))?;
        let (error, _) = before.iter().find(|(error, count)| after.get(*error) < Some(count))?;
        Some(format!("`{}` cannot be used as it is sent: {error}", place.1))
    })
}

/// The value with one of another type in each place that `is_chosen`.
fn spoiled(
    value: &Json,
    under: &Rc<str>,
    names: &HashSet<&str>,
    is_chosen: &mut dyn FnMut(Place) -> bool,
) -> Json {
    match value {
        Json::Array(items) => {
            Json::Array(items.iter().map(|item| spoiled(item, under, names, is_chosen)).collect())
        }
        Json::Object(fields) => {
            let spoil = |(key, value): &(Rc<str>, Json)| {
                let value = match (is_chosen((under.clone(), key.clone())), value) {
                    (true, Json::Bool(_)) => Json::Number("0".into()),
                    (true, Json::Null) => Json::Null,
                    (true, _) => Json::Bool(true),
                    _ if names.contains(&**key) => spoiled(value, key, names, is_chosen),
                    _ => spoiled(value, under, names, is_chosen),
                };
                (key.clone(), value)
            };
            Json::Object(fields.iter().map(spoil).collect())
        }
        other => other.clone(),
    }
}
