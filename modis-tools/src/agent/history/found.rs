//! The results of tool search, which are the model's only knowledge of those tools. Clearing spares
//! them, and a summary is followed by their names.

use serde_json::Value;

use super::Record;
use crate::call::data::portable;
use crate::dialect::api::messages::Role;

/// The most that follow a summary.
const MAX_NAMES: usize = 50;

/// Whether the results at this place answer a reply that has a search.
pub(super) fn follows_search(record: Record<'_>, at: usize) -> bool {
    let end = record.start_of(Role::Results, at);
    let reply = &record.messages[record.start_of(Role::Reply, end)..end];
    reply.iter().any(|message| message.to_string().contains("tools_search"))
}

/// Whether one text of the results at this place is that of a search.
pub(super) fn is_search(record: Record<'_>, at: usize, text: &str) -> bool {
    !names_in(text).is_empty() && follows_search(record, at)
}

/// A line with the tools last found before this place, if there are any.
pub(super) fn reminder(record: Record<'_>, until: usize) -> String {
    let mut names = Vec::new();
    for at in (0..until).rev().filter(|at| record.role(*at) == Role::Results) {
        if names.len() < MAX_NAMES && follows_search(record, at) {
            let mut message = record.messages[at].clone();
            let texts = record.api.result_texts(&mut message);
            for name in texts.iter().flat_map(|text| names_in(text)) {
                if !names.contains(&name) {
                    names.push(name);
                }
            }
        }
    }
    match names[..names.len().min(MAX_NAMES)].join(", ") {
        names if names.is_empty() => names,
        names => format!("\nTools found so far; search for a name to see it again: {names}"),
    }
}

/// The portable names of the tools in a result, or in the results that the text dialect has joined.
fn names_in(text: &str) -> Vec<String> {
    let results = text.lines().filter(|line| line.starts_with(r#"{"tools":[{"#));
    let hits = results.filter_map(|line| {
        serde_json::from_str::<Value>(line).ok()?["tools"].as_array_mut().map(std::mem::take)
    });
    hits.flatten().filter_map(|hit| Some(portable(hit["name"].as_str()?))).collect()
}
