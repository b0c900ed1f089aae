//! Small tools to test with, and shortcuts for reading definitions.

use modis_tools::{Dialect, DialectError, DynamicTool, ToolDefinition, ToolRegistry};
use serde_json::{Value, json};

/// The dialects whose definitions are a list of tools.
pub(crate) const APIS: [Dialect; 5] = [
    Dialect::OpenAiChat,
    Dialect::OpenAiResponses,
    Dialect::Anthropic,
    Dialect::Gemini,
    Dialect::Mcp,
];

pub(crate) fn definition(name: &str, schema: Value, is_strict: bool) -> ToolDefinition {
    ToolDefinition::new(name, "A tool.", schema).unwrap().with_strict(is_strict)
}

/// An object with one required property, `value`.
pub(crate) fn holding(value: Value) -> Value {
    json!({"type": "object", "properties": {"value": value}, "required": ["value"]})
}

/// A registry with one tool, which returns its arguments.
pub(crate) fn echo(name: &str, schema: Value) -> ToolRegistry {
    // As another system's, it is taken by a build that cannot enforce all of its schema.
    let definition = ToolDefinition::new(name, "Echoes.", schema).unwrap().with_imported(true);
    let tool =
        DynamicTool::from_definition(definition, |arguments, _| async move { Ok(arguments) });
    let mut registry = ToolRegistry::new();
    registry.register(tool).unwrap();
    registry
}

/// A registry with `weather(city?)`.
pub(crate) fn weather() -> ToolRegistry {
    echo("weather", json!({"type": "object", "properties": {"city": {"type": "string"}}}))
}

/// The first tool's name and schema in a value of `tools`.
pub(crate) fn first_tool(dialect: Dialect, tools: &Value) -> (&str, &Value) {
    let (entry, key) = match dialect {
        Dialect::OpenAiChat => (&tools[0]["function"], "parameters"),
        Dialect::Anthropic => (&tools[0], "input_schema"),
        Dialect::Gemini => (&tools[0]["functionDeclarations"][0], "parametersJsonSchema"),
        Dialect::Mcp => (&tools[0], "inputSchema"),
        _ => (&tools[0], "parameters"),
    };
    (entry["name"].as_str().unwrap(), &entry[key])
}

/// `schema` as `dialect` sends it.
pub(crate) fn sent(dialect: Dialect, schema: Value, is_strict: bool) -> Value {
    let tools = dialect.definitions(&[definition("tool", schema, is_strict)]).unwrap();
    first_tool(dialect, &tools).1.clone()
}

/// The tool, the path and the reason that `dialect` gives for refusing `tools`.
pub(crate) fn refusal(dialect: Dialect, tools: &[ToolDefinition]) -> (String, String, String) {
    match dialect.definitions(tools) {
        Err(DialectError::Inexpressible { tool, path, reason, .. }) => (tool, path, reason),
        other => panic!("{dialect} should have refused: {other:?}"),
    }
}
