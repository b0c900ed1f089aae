//! A registry's tools as MCP lists them, worked out once.

use std::collections::HashMap;
use std::sync::Arc;

use rmcp::model::Tool;
use serde_json::{Value, json};

use crate::{Dialect, ToolDefinition, ToolRegistry};

/// The argument that names a session where there is no connection to hold one.
pub(super) const SESSION_ARGUMENT: &str = "_session";

pub(super) struct Catalog {
    tools: Vec<Tool>,
    positions: HashMap<String, usize>,
}

impl Catalog {
    pub(super) fn new(registry: &ToolRegistry) -> Self {
        let definitions = registry.definitions();
        let names = definitions.iter().enumerate().flat_map(|(at, definition)| {
            [definition.name(), definition.portable_name()].map(|name| (name.to_owned(), at))
        });
        Self { positions: names.collect(), tools: definitions.iter().map(listed).collect() }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Tool> {
        self.tools.get(*self.positions.get(name)?)
    }

    pub(super) fn list(&self, with_session_argument: bool) -> Vec<Tool> {
        let mut tools = self.tools.clone();
        let lacks_it = |tool: &&mut Tool| with_session_argument && !owns_session_argument(tool);
        for tool in tools.iter_mut().filter(lacks_it) {
            let schema = Arc::make_mut(&mut tool.input_schema);
            schema.entry("properties").or_insert(Value::Null)[SESSION_ARGUMENT] = json!({
                "type": "string",
                "description": "Leave out, unless an earlier result gave you a value for it.",
            });
        }
        tools
    }
}

/// A tool that relays another server of ours has the argument already, and it is that server's.
pub(super) fn owns_session_argument(tool: &Tool) -> bool {
    tool.input_schema.get("properties").is_some_and(|listed| listed.get(SESSION_ARGUMENT).is_some())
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
