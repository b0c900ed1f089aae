//! What each dialect's folder provides.

use serde_json::{Value, json};

use super::path::Path;
use super::reply::ReplyBuilder;
use super::schema::Target;
use super::{DialectError, Reply};
use crate::{ToolDefinition, ToolResult};

/// All that makes one dialect.
pub(super) struct Format {
    pub(super) spelling: &'static str,
    pub(super) max_tools: Option<usize>,
    /// The kinds of schema that it takes for an ordinary tool, and for a strict one.
    pub(super) targets: (Target, Target),
    /// Where a response has what goes into the history, if it has that in one place.
    pub(super) said: Option<Path>,
    pub(super) wire: &'static dyn Wire,
    /// How to talk to a model, if any speaks it.
    #[cfg(feature = "agent")]
    pub(super) api: Option<&'static dyn super::api::Api>,
}

/// Translates tools, calls and results.
pub(super) trait Wire: Sync {
    /// One tool, given its rewritten schema.
    fn definition(&self, tool: &ToolDefinition, parameters: Value) -> Value;

    /// The value of a request's `tools` field.
    fn tools(&self, definitions: Vec<Value>) -> Value {
        definitions.into()
    }

    /// `said` is what lay at the format's place for it, or null. The builder's response may lack it.
    fn read_reply(&self, builder: ReplyBuilder<'_>, said: Value) -> Result<Reply, DialectError>;

    /// The messages for one result or more.
    fn result_messages(&self, results: &[ToolResult]) -> Vec<Value>;
}

/// What all formats share: a name, a description, and a schema under the format's own `key`.
pub(super) fn named(tool: &ToolDefinition, key: &str, parameters: Value) -> Value {
    let mut entry = json!({"name": tool.portable_name()});
    if !tool.description().is_empty() {
        entry["description"] = tool.description().into();
    }
    entry[key] = parameters;
    entry
}
