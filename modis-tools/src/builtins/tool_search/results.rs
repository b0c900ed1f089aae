//! Reads the results of `tools.search` back from a conversation.

use serde::Deserialize;
use serde_json::Value;

use crate::ToolDefinition;
use crate::call::data::portable;

/// The name by which a model calls it.
pub(crate) const SEARCH_NAME: &str = "tools_search";

#[derive(Deserialize)]
struct Hits {
    tools: Vec<Hit>,
}

#[derive(Deserialize)]
struct Hit {
    name: String,
    description: String,
    parameters: Option<Value>,
    typescript: Option<String>,
}

/// The tools of one result, if it has the schema of each.
pub(crate) fn definitions_in(text: &str) -> Option<Vec<ToolDefinition>> {
    let define = |Hit { name, mut description, parameters, typescript }| {
        description.extend(typescript.map(|types| format!("\n\nIn a script: {types}")));
        ToolDefinition::new(name, description, parameters?).ok()
    };
    serde_json::from_str::<Hits>(text).ok()?.tools.into_iter().map(define).collect()
}

/// The portable names of the tools in a result, or in the results that the text dialect has joined.
pub(crate) fn names_in(text: &str) -> Vec<String> {
    let results = text.lines().filter(|line| line.starts_with(r#"{"tools":[{"#));
    let hits = results.filter_map(|line| serde_json::from_str::<Hits>(line).ok());
    hits.flat_map(|hits| hits.tools).map(|hit| portable(&hit.name)).collect()
}
