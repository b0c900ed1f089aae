//! Deferred loading, by which a tool that a search has found becomes one of the model's own.
//!
//! Its definition enters the prompt where it was found, so all before that stays in the cache.

use serde_json::Value;

/// The definitions in the text of a search's result, if all of its tools can be loaded.
pub(crate) type Found<'a> = &'a dyn Fn(&str) -> Option<Vec<Value>>;

pub(crate) trait Deferred: Sync {
    /// Whether a model of this name is worth a try.
    fn may_suit(&self, model: &str) -> bool;

    /// Changes a request so that the results of the tool `search` load what they found.
    /// Says whether anything changed.
    fn load(
        &self,
        search: &str,
        found: Found<'_>,
        messages: &mut Vec<Value>,
        tools: &mut Vec<Value>,
    ) -> bool;
}

/// Those of `found` whose names are not yet `known`, which they then are.
pub(in crate::dialect) fn new_among(found: &[Value], known: &mut Vec<Value>) -> Vec<Value> {
    let is_new = |tool: &&Value| {
        let is_new = !known.contains(&tool["name"]);
        known.extend(is_new.then(|| tool["name"].clone()));
        is_new
    };
    found.iter().filter(is_new).cloned().collect()
}
