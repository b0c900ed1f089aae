//! The two tools through which a model reads the servers' resources.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Map, Value, json};

use super::exchange::Exchange;
use super::output;
use super::pages::{RESOURCES, TEMPLATES};
use super::remote::Remote;
use crate::{AnyTool, DynamicTool, ToolContext, ToolDefinition, ToolError, ToolOutput};

pub(super) const NAMES: [&str; 2] = ["mcp.list_resources", "mcp.read_resource"];

type Remotes = Arc<[Arc<Remote>]>;

/// None, unless there are servers.
pub(super) fn tools(remotes: Remotes) -> Vec<AnyTool> {
    if remotes.is_empty() {
        return Vec::new();
    }
    let server =
        json!({"type": "string", "enum": Value::from_iter(remotes.iter().map(|it| it.name()))});
    let uri = json!({"type": "string", "description": "A resource's address, or a template with its variables filled in."});
    let define = |name, description, schema| {
        let definition = ToolDefinition::new(name, description, schema);
        definition.expect("the definition is valid").with_read_only(true).with_idempotent(true)
    };
    let listing = define(
        NAMES[0],
        "Lists the resources (files, records and other data) of the MCP servers, or of one, and the templates of further addresses.",
        json!({"type": "object", "properties": {"server": server}}),
    );
    let reading = define(
        NAMES[1],
        "Reads a resource of an MCP server.",
        json!({"type": "object", "properties": {"server": server, "uri": uri}, "required": ["server", "uri"]}),
    );
    let listed = remotes.clone();
    let listing =
        DynamicTool::from_definition(listing, move |arguments, _| list(listed.clone(), arguments));
    let reading = DynamicTool::from_definition(reading, move |arguments, context| {
        read(remotes.clone(), arguments, context)
    });
    vec![AnyTool::new(listing), AnyTool::new(reading)]
}

/// A server that fails does not cost the others' lists.
async fn list(remotes: Remotes, arguments: Value) -> Result<ToolOutput, ToolError> {
    let wanted = arguments["server"].as_str();
    let chosen = remotes.iter().filter(|remote| wanted.is_none_or(|name| name == remote.name()));
    let lists: Vec<_> = chosen.map(lists_of).collect();
    ToolOutput::json(&json!({"servers": join_all(lists).await}))
}

async fn lists_of(remote: &Arc<Remote>) -> Value {
    const SHOWN: [&str; 6] = ["uri", "uriTemplate", "name", "description", "mimeType", "size"];
    let brief = |entry: &Value| {
        let field =
            |key: &str| Some((key.to_owned(), entry.get(key).filter(|it| !it.is_null())?.clone()));
        SHOWN.into_iter().filter_map(field).collect::<Map<_, _>>()
    };
    let mut lists = json!({"server": remote.name()});
    for (key, list) in [("resources", &RESOURCES), ("templates", &TEMPLATES)] {
        let problem = match remote.list(list).await {
            Ok(pages) => {
                lists[key] = pages.entries.iter().map(brief).collect();
                pages.warning
            }
            Err(reason) => Some(reason),
        };
        if let Some(problem) = problem {
            lists["problem"] = problem.into();
        }
    }
    lists
}

async fn read(
    remotes: Remotes,
    arguments: Value,
    context: ToolContext,
) -> Result<ToolOutput, ToolError> {
    let remote = remotes.iter().find(|remote| arguments["server"] == remote.name());
    let remote = remote.ok_or("There is no such server.")?;
    let exchange =
        Exchange::reading(remote, &context, "resources/read", json!({"uri": arguments["uri"]}));
    let limit = remote.route.config.timeout.unwrap_or(Duration::MAX);
    let mut result = exchange.run_within(limit).await?;
    if let Some(Value::Array(contents)) = result.get_mut("contents").map(Value::take) {
        // Its address is shown only where one must be told from another.
        let is_alone = contents.len() == 1;
        let block =
            |content: Value| match content.get("text").filter(|it| is_alone && !it.is_null()) {
                Some(text) => json!({"text": text}),
                None => json!({"type": "resource", "resource": content}),
            };
        result = json!({"content": Value::from_iter(contents.into_iter().map(block))});
    }
    output::read(result, &remote.secrets())
}
