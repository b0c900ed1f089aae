//! A registry's tools as MCP lists them, and word of their changes.

use std::sync::Arc;

use rmcp::model::Tool;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::result::TEXT_FIELD;
use crate::{AnyTool, Dialect, Tool as _, ToolDefinition, ToolRegistry};

/// The argument that names a session where there is no connection to hold one.
pub(super) const SESSION_ARGUMENT: &str = "_session";

pub(super) fn list(tools: &[ToolDefinition], with_session_argument: bool) -> Vec<Tool> {
    let entry = |definition: &ToolDefinition| {
        let mut tool = listed(definition);
        if with_session_argument && !owns_session_argument(definition) {
            let schema = Arc::make_mut(&mut tool.input_schema);
            schema.entry("properties").or_insert(Value::Null)[SESSION_ARGUMENT] = json!({
                "type": "string",
                "description": "Leave out, unless an earlier result gave you a value for it.",
            });
        }
        let limits = ["additionalProperties", "unevaluatedProperties"];
        if let Some(schema) = tool.output_schema.as_mut().map(Arc::make_mut)
            && limits.iter().any(|limit| schema.get(*limit).is_some_and(|rest| rest != true))
            && let Value::Object(fields) = schema.entry("properties").or_insert(json!({}))
        {
            fields.entry(TEXT_FIELD).or_insert(json!({"type": "string"}));
        }
        tool
    };
    tools.iter().map(entry).collect()
}

/// A tool that relays another server of ours has the argument already, and it is that server's.
pub(super) fn owns_session_argument(tool: &ToolDefinition) -> bool {
    tool.parameters()["properties"].get(SESSION_ARGUMENT).is_some()
}

/// Completes when the tools that a client is shown differ from `known`, which is then brought up to
/// date. Gives false once the client has gone.
pub(super) async fn next_change(
    known: &mut ToolRegistry,
    shown: &mut watch::Receiver<ToolRegistry>,
) -> bool {
    fn face(tool: &AnyTool) -> impl PartialEq + '_ {
        let tool = tool.definition();
        let hints = [tool.is_read_only(), tool.is_destructive(), tool.is_idempotent()];
        (tool.name(), tool.description(), tool.parameters(), tool.output_schema(), hints)
    }
    loop {
        tokio::select! {
            () = known.outdated() => {}
            changed = shown.changed() => if changed.is_err() { return false },
        }
        let before = std::mem::replace(known, shown.borrow_and_update().latest());
        let (before, now) = (before.tools(), known.tools());
        if !std::ptr::eq(before, now) && !before.iter().map(face).eq(now.iter().map(face)) {
            return true;
        }
    }
}

/// The dialect simplifies a schema to what every host's model takes. One that names its own draft
/// was written for the wire, so it goes as it is; so does one that cannot be simplified.
fn listed(definition: &ToolDefinition) -> Tool {
    let simplified = |definition: ToolDefinition| {
        let mut entries = Dialect::Mcp.definitions(&[definition]).ok()?;
        serde_json::from_value::<Tool>(entries[0].take()).ok()
    };
    let mut as_written = definition.parameters().as_object().cloned().unwrap_or_default();
    as_written.insert("type".to_owned(), "object".into());
    match simplified(definition.clone()) {
        Some(mut tool) if as_written.contains_key("$schema") => {
            tool.input_schema = Arc::new(as_written);
            tool
        }
        Some(tool) => tool,
        None => {
            let name = definition.portable_name().to_owned();
            Tool::new(name, definition.description().to_owned(), as_written)
        }
    }
}
