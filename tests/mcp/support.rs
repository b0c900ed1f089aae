//! What the MCP tests share.

use std::time::Duration;

use modis_tools::mcp::{McpConfig, McpServer, McpTools, ServerConfig, ServerState};
use modis_tools::server::{Access, Server};
use modis_tools::{Session, ToolCall, ToolRegistry, ToolResult};
use modis_tools_tests::{http_client, peer};
use serde_json::{Value, json};

pub(crate) const OUR_PEER: &str = env!("CARGO_BIN_EXE_mcp-peer");
pub(crate) const NEWEST: &str = "2026-07-28";
pub(crate) const OLDER: &str = "2025-11-25";
/// Long enough for a loaded machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) fn installed(path: &str) -> String {
    peer(path).to_str().unwrap().to_owned()
}

pub(crate) fn node() -> String {
    installed("mcp-node/node_modules/node/bin/node")
}

pub(crate) fn python() -> String {
    installed("mcp-python/bin/python")
}

pub(crate) fn script(name: &str) -> String {
    format!("{}/mcp/peers/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Serves a registry on loopback. Gives the server and its endpoint's URL.
pub(crate) async fn serve(registry: ToolRegistry, access: &Access) -> (Server, String) {
    let server = McpServer::new(registry).serve_http("127.0.0.1:0", access).await.unwrap();
    let url = server.url() + "/mcp";
    (server, url)
}

pub(crate) fn two_callers() -> Access {
    Access::new().with_caller("ann", "ann's token").with_caller("bob", "bob's token")
}

pub(crate) fn post(
    url: &str,
    caller: &str,
    method: &str,
    params: Value,
) -> reqwest::RequestBuilder {
    // A new client is slow to make, and its connections belong to one test's runtime.
    thread_local!(static CLIENT: reqwest::Client = http_client());
    let request = CLIENT.with(|client| client.post(url)).bearer_auth(format!("{caller}'s token"));
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    request.header("accept", "application/json, text/event-stream").json(&body)
}

/// A `tools/call` of revision 2026-07-28, from a client that can show forms.
pub(crate) async fn call_tool(url: &str, caller: &str, mut params: Value) -> Value {
    let meta = &mut params["_meta"];
    meta["io.modelcontextprotocol/protocolVersion"] = NEWEST.into();
    let capabilities = &mut meta["io.modelcontextprotocol/clientCapabilities"];
    if capabilities.is_null() {
        *capabilities = json!({"elicitation": {}});
    }
    let request = post(url, caller, "tools/call", params.clone())
        .header("mcp-protocol-version", NEWEST)
        .header("mcp-method", "tools/call")
        .header("mcp-name", params["name"].as_str().unwrap());
    request.send().await.unwrap().json().await.unwrap()
}

pub(crate) fn text(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"))
}

/// Connects to one server, whose tools are then called `s_…`.
pub(crate) async fn connect(server: ServerConfig) -> (McpTools, ToolRegistry) {
    let tools = McpConfig::new().with_server("s", server.with_timeout(PATIENCE)).connect().await;
    assert_eq!(tools.statuses()[0].state(), ServerState::Connected, "{tools:?}");
    let mut registry = ToolRegistry::new();
    registry.include(&tools).unwrap();
    (tools, registry)
}

pub(crate) fn call_in(
    registry: &ToolRegistry,
    session: &Session,
    name: &str,
    arguments: Value,
) -> tokio::task::JoinHandle<ToolResult> {
    let call = ToolCall::from_value("call_1", name, &arguments);
    let (registry, session) = (registry.clone(), session.clone());
    tokio::spawn(async move { registry.execute_tool_call_with(&call, &session).await })
}

pub(crate) fn parsed(result: &ToolResult) -> Value {
    serde_json::from_str(result.content()).unwrap_or_else(|_| panic!("{}", result.content()))
}

pub(crate) async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(PATIENCE, waiting).await.unwrap_or_else(|_| panic!("never: {what}"));
}

#[track_caller]
pub(crate) fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

/// The text of a reply, with `ID` for its request's id.
pub(crate) fn reply(result: Value) -> String {
    format!(r#"{{"jsonrpc": "2.0", "id": ID, "result": {result}}}"#)
}

pub(crate) fn hello_with(capabilities: Value) -> Value {
    json!({"protocolVersion": OLDER, "capabilities": capabilities, "serverInfo": {"name": "c", "version": "1"}})
}

/// A program with the tool `t`, whose `replies` go before its usual ones.
pub(crate) fn canned(replies: Value) -> ServerConfig {
    let mut all = json!({
        "initialize": reply(hello_with(json!({"tools": {}}))),
        "tools/list": reply(json!({"tools": [{"name": "t"}]})),
        "tools/call": reply(json!({"content": [{"type": "text", "text": "fine"}]})),
    });
    all.as_object_mut().unwrap().extend(replies.as_object().unwrap().clone());
    ServerConfig::stdio(python()).with_args([script("canned.py"), all.to_string()])
}
