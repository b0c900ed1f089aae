//! `tools.search` and `tools.call`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::ToolSearch;
use crate::call::data::Reach;
use crate::call::registry::InnerCalls;
use crate::io::text::shortened;
use crate::{AnyTool, Arguments, DynamicTool, Tool, ToolContext, ToolDefinition};
use crate::{ToolError, ToolOutput};

const DEFAULT_LIMIT: usize = 5;
/// The hits after this much go without their schemas. The first always has its own.
const MAX_RESULT_BYTES: usize = 48_000;

pub(super) struct Search {
    definition: ToolDefinition,
    pub(super) settings: ToolSearch,
}

#[derive(Deserialize)]
struct Query {
    query: String,
    limit: Option<usize>,
}

impl Search {
    pub(super) fn new(settings: ToolSearch) -> Self {
        let description = "Find tools that are not in your list. Gives the best matches with their \
            parameters; run one with `tools_call`. If none fits, search again in other words.";
        let schema = json!({
            "type": "object",
            "properties": {
                "query": {
                    "type": "string",
                    "description": "One thing that you want to do, in a few words; or exact tool names.",
                    "maxLength": 10_000,
                },
                "limit": { "type": "integer", "minimum": 1, "maximum": 50, "default": DEFAULT_LIMIT },
            },
            "required": ["query"],
        });
        let definition = define("tools.search", description, schema);
        Self {
            definition: definition.with_read_only(true).with_reach(Reach::Definitions),
            settings,
        }
    }
}

impl Tool for Search {
    fn definition(&self) -> &ToolDefinition {
        &self.definition
    }

    async fn call(
        &self,
        arguments: Arguments<'_>,
        context: &ToolContext,
    ) -> Result<ToolOutput, ToolError> {
        let Query { query, limit } = arguments.parse()?;
        let inner = InnerCalls::of(context)?;
        let registry = inner.registry();
        let found = self.settings.find(registry, &query, limit.unwrap_or(DEFAULT_LIMIT)).await;
        let (mut hits, mut bytes) = (Vec::new(), 0);
        for tool in &found {
            let hit = in_full(tool);
            #[cfg(feature = "script")]
            let hit = with_types(hit, tool, registry);
            let size = hit.to_string().len();
            let has_room = hits.is_empty() || bytes + size <= MAX_RESULT_BYTES;
            bytes += if has_room { size } else { 0 };
            hits.push(if has_room { hit } else { in_short(tool) });
        }
        ToolOutput::json(&json!({ "tools": hits }))
    }
}

fn in_full(tool: &ToolDefinition) -> Value {
    json!({
        "name": tool.name(),
        "description": tool.description(),
        "parameters": tool.parameters(),
    })
}

/// Adds the tool's declaration to its hit, if a script could call it.
#[cfg(feature = "script")]
fn with_types(mut hit: Value, tool: &ToolDefinition, registry: &crate::ToolRegistry) -> Value {
    let declare = |_| crate::builtins::script::declaration(tool);
    if let Some(declaration) = registry.get("script.run").and_then(declare) {
        hit["typescript"] = declaration.into();
    }
    hit
}

fn in_short(tool: &ToolDefinition) -> Value {
    json!({
        "name": tool.name(),
        "description": shortened(tool.description(), 200),
        "note": "Search for this name to see its parameters.",
    })
}

/// `tools.call`. The executor runs the named tool in its place.
pub(super) fn forwarder() -> AnyTool {
    let schema = json!({
        "type": "object",
        "properties": {
            "name": { "type": "string" },
            "arguments": {
                "type": "object",
                "description": "That tool's arguments.",
                "additionalProperties": true,
            },
        },
        "required": ["name"],
    });
    let definition = define("tools.call", "Run a tool that `tools_search` found.", schema);
    AnyTool::new(DynamicTool::from_definition(
        definition.with_reach(Reach::Forward),
        |_, _| async { Err::<(), _>("This tool works only when a registry runs it.".into()) },
    ))
}

fn define(name: &str, description: &str, schema: Value) -> ToolDefinition {
    ToolDefinition::new(name, description, schema).expect("the name and the schema are valid")
}

/// Whether this is one of the two, under whatever name.
pub(super) fn is_ours(tool: &ToolDefinition) -> bool {
    matches!(tool.reach(), Reach::Definitions | Reach::Forward)
}
