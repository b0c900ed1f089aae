//! Tool search: what is found, what is in view, and how a found tool is run.

mod conversations;
mod embeddings;
mod finding;
mod providers;
mod toolkits;

use modis_tools::builtins::ToolSearch;
use modis_tools::{AnyTool, DynamicTool, ToolDefinition, ToolRegistry};
use modis_tools_tests::call;
use serde_json::{Value, json};

/// A tool that returns its arguments.
fn tool(name: &str, description: &str, properties: Value) -> AnyTool {
    let definition = ToolDefinition::new(name, description, json!({ "properties": properties }));
    echo(definition.unwrap().with_imported(true))
}

fn own(name: &str) -> AnyTool {
    echo(ToolDefinition::new(name, "One of the host's.", json!({})).unwrap())
}

fn echo(definition: ToolDefinition) -> AnyTool {
    AnyTool::new(DynamicTool::from_definition(definition, |arguments, _| async { Ok(arguments) }))
}

/// A few tools to look for, among `others` that are alike.
fn shop(others: usize) -> Vec<AnyTool> {
    let order = json!({ "order": { "type": "integer", "description": "The order's number." } });
    let carrier =
        json!({ "parcel": { "properties": { "carrier": { "enum": ["DHL", "FedEx"] } } } });
    let mut tools = vec![
        tool("orders.refund", "Give a customer their money back.", order.clone()),
        tool("orders.refund_status", "Show how far the refund of orders has got.", order),
        tool("shipping.book", "Book a collection.", carrier),
        tool("translateText", "Put a text into another language.", json!({})),
        tool("listHTTPRoutes", "Show the gateway's table.", json!({})),
        tool("tianqi", "查询城市的天气预报", json!({})),
        tool("huoche", "查询两个城市之间的火车票", json!({})),
    ];
    let sensor =
        |n| tool(&format!("sensors.read_{n}"), &format!("Read sensor {n} once."), json!({}));
    tools.extend((0..others).map(sensor));
    tools
}

fn searchable(tools: Vec<AnyTool>, search: ToolSearch) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(tools).unwrap();
    registry.include(search).unwrap();
    registry
}

async fn hits(registry: &ToolRegistry, arguments: Value) -> Vec<Value> {
    let result = call(registry, "tools.search", arguments).await;
    assert!(result.is_ok(), "{}", result.content());
    result.structured_content().unwrap()["tools"].as_array().unwrap().clone()
}

async fn found(registry: &ToolRegistry, query: &str) -> Vec<String> {
    let hits = hits(registry, json!({ "query": query })).await;
    hits.iter().map(|hit| hit["name"].as_str().unwrap().to_owned()).collect()
}

fn offered(registry: &ToolRegistry) -> Vec<String> {
    registry.offered().iter().map(|tool| tool.name().to_owned()).collect()
}
