//! Our side of the tests that need it in a process of its own.
//!
//!     mcp-peer serve          serves the sample tools on stdio
//!     mcp-peer conform URL    plays the client in a scenario of the conformance suite

mod tools;

use modis_tools::mcp::{McpConfig, McpServer, OAuth, ServerConfig, ServerState, TokenFolder};
use modis_tools::{Answer, Request, Tool, ToolRegistry};
use modis_tools_tests::{call, http_client};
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

/// The client that the scenario names, if any.
fn oauth() -> anyhow::Result<OAuth> {
    let (scenario, context) = (std::env::var("MCP_CONFORMANCE_SCENARIO")?, context()?);
    Ok(match (context["client_id"].as_str(), context["client_secret"].as_str()) {
        (Some(id), Some(secret)) if scenario.contains("client-credentials") => {
            OAuth::client_credentials(id, secret)
        }
        (Some(id), Some(secret)) => OAuth::new().with_client_id(id).with_client_secret(secret),
        _ if scenario.contains("cimd") => OAuth::new()
            .with_client_metadata_url("https://conformance-test.local/client-metadata.json"),
        _ => OAuth::new(),
    })
}

fn context() -> serde_json::Result<Value> {
    serde_json::from_str(&std::env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or("{}".to_owned()))
}

async fn answer(request: Request) -> Answer {
    if let Some(url) = request.url() {
        http_client().get(url).send().await.unwrap();
    } else if request.data().unwrap()["schema"]["properties"].get("confirmed").is_some() {
        return Answer::accept().with_data(json!({"confirmed": true}));
    }
    Answer::accept()
}

async fn conform(url: &str) -> anyhow::Result<()> {
    let tokens = tempfile::tempdir()?;
    let config = McpConfig::new().with_token_store(TokenFolder::new(tokens.path()));
    let config = config.with_server("suite", ServerConfig::http(url).with_oauth(oauth()?));
    // A server that publishes nothing is signed in to only when a person asks for that.
    if std::env::var("MCP_CONFORMANCE_SCENARIO")?.contains("endpoint-fallback") {
        config.sign_in("suite", answer).await?;
    }
    let (tools, mut registry) = (config.connect().await, ToolRegistry::new());
    registry.wait_for(answer).follow(tools.live())?;
    if registry.get("suite_sign_in").is_some() {
        call(&registry, "suite_sign_in", "{}").await.into_result()?;
    }
    let (status, registry) = (tools.statuses().remove(0), registry.latest());
    anyhow::ensure!(status.state() == ServerState::Connected, "{status}");

    for (name, arguments) in calls(&registry)? {
        let result = call(&registry, &name, arguments).await;
        anyhow::ensure!(result.is_ok(), "{}", result.content());
    }
    tools.shutdown().await;
    Ok(())
}

/// The calls that the scenario dictates, or else one of each tool.
fn calls(registry: &ToolRegistry) -> anyhow::Result<Vec<(String, Value)>> {
    if let Some(calls) = context()?["toolCalls"].as_array() {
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
    Ok(registry
        .names()
        .into_iter()
        .filter(|name| name.starts_with("suite_"))
        .map(|name| (name.to_owned(), arguments(name)))
        .collect())
}
