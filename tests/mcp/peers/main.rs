//! Our side of the tests that need it in a process of its own.
//!
//!     mcp-peer serve          serves the sample tools on stdio
//!     mcp-peer conform URL    plays the client in a scenario of the conformance suite

mod tools;

use modis_tools::mcp::{McpConfig, McpServer, ServerConfig, ServerState};
use modis_tools::{Answer, Tool, ToolRegistry};
use modis_tools_tests::call;
use serde_json::{Value, json};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [verb] if verb == "serve" => Ok(McpServer::new(tools::registry()).serve_stdio().await?),
        [verb, url] if verb == "conform" => conform(url).await,
        _ => anyhow::bail!("usage: mcp-peer serve | conform URL"),
    }
}

async fn conform(url: &str) -> anyhow::Result<()> {
    let tools = McpConfig::new().with_server("suite", ServerConfig::http(url)).connect().await;
    let status = tools.statuses().remove(0);
    anyhow::ensure!(status.state() == ServerState::Connected, "{status}");

    let mut registry = ToolRegistry::new();
    registry.include(&tools)?;
    registry.wait_for(|request| async move {
        match request.data().unwrap()["schema"]["properties"].get("confirmed") {
            Some(_) => Answer::accept().with_data(json!({"confirmed": true})),
            None => Answer::accept(),
        }
    });
    for (name, arguments) in calls(&registry)? {
        let result = call(&registry, &name, arguments).await;
        anyhow::ensure!(result.is_ok(), "{}", result.content());
    }
    tools.shutdown().await;
    Ok(())
}

/// The calls that the scenario dictates, or else one of each tool.
fn calls(registry: &ToolRegistry) -> anyhow::Result<Vec<(String, Value)>> {
    let context = std::env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or("{}".to_owned());
    if let Some(calls) = serde_json::from_str::<Value>(&context)?["toolCalls"].as_array() {
        let named = |call: &Value| format!("suite_{}", call["name"].as_str().unwrap());
        return Ok(calls.iter().map(|call| (named(call), call["arguments"].clone())).collect());
    }
    let arguments = |name: &str| match name {
        "suite_add_numbers" => json!({"a": 5, "b": 3}),
        "suite_valid_tool" => json!({"region": "north"}),
        "suite_json_schema_2020_12_tool" => json!({"email": "a@notes.invalid"}),
        "suite_json_schema_echo" => {
            let tool = registry.get("suite_json_schema_2020_12_tool").unwrap();
            json!({"schema": tool.definition().parameters()})
        }
        _ => json!({}),
    };
    Ok(registry.names().into_iter().map(|name| (name.to_owned(), arguments(name))).collect())
}
