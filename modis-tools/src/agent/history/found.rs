//! The results of tool search, which are the model's only knowledge of those tools. Clearing spares
//! them, and a summary is followed by their names.

use super::Record;
use crate::builtins::tool_search::results::{SEARCH_NAME, names_in};
use crate::dialect::api::messages::Role;

/// The most that follow a summary.
const MAX_NAMES: usize = 50;

/// Whether the results at this place answer a reply that has a search.
pub(super) fn follows_search(record: Record<'_>, at: usize) -> bool {
    let end = record.start_of(Role::Results, at);
    let reply = &record.messages[record.start_of(Role::Reply, end)..end];
    reply.iter().any(|message| message.to_string().contains(SEARCH_NAME))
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
