//! The guards hold for tools that an MCP server brings later.

use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, ScriptedModel, ScriptedReply};
use modis_tools::mcp::{McpConfig, McpServer, ServerConfig};
use modis_tools::server::Access;
use modis_tools::toolkit::Toolkit;
use modis_tools::{AnyTool, ToolRegistry, tool};
use modis_tools_tests::{call, http_client};
use serde_json::{Value, json};

/// Do it.
#[tool]
async fn work() -> &'static str {
    "done"
}

fn server() -> McpServer {
    let mut registry = ToolRegistry::new();
    registry
        .include(["read", "pay", "drop"].map(|name| AnyTool::new(WorkTool).renamed(name)))
        .unwrap();
    McpServer::new(registry)
        .with_resource("work://1", "text/plain", WorkTool)
        .with_instructions("Be brief.")
}

fn config(address: impl std::fmt::Display) -> McpConfig {
    McpConfig::new().with_server("db", ServerConfig::http(format!("http://{address}/mcp")))
}

#[tokio::test]
async fn a_server_that_comes_up_is_guarded_and_found_by_a_running_conversation() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let builder =
        Toolkit::builder().with_mcp(config(address)).with_tool(WorkTool).with_max_tools(0);
    let toolkit = builder.disable("db_drop").require_approval("db_pay").build().await.unwrap();
    let _server = server().serve_http(&address.to_string(), &Access::new()).await.unwrap();
    let running = toolkit.registry();
    running.outdated().await;

    assert!(toolkit.system_prompt().ends_with("`db` says:\n> Be brief."));
    let new = running.latest();
    assert_eq!(call(&new, "db_read", "{}").await.content(), "done");
    assert!(call(&new, "db_pay", "{}").await.pending().is_some() && new.get("db_drop").is_none());

    assert!(running.get("db_read").is_none());
    let found = call(running, "tools.search", json!({"query": "db_read"})).await;
    assert_eq!(found.structured_content().unwrap()["tools"][0]["name"], "db_read");
    let through =
        async |name| call(running, "tools.call", json!({"name": name, "arguments": {}})).await;
    assert_eq!(through("db_read").await.content(), "done");
    assert!(through("db_pay").await.pending().is_some());
    assert!(through("db_drop").await.content().contains("There is no tool called"));
}

#[tokio::test]
async fn a_late_server_that_makes_the_toolkit_too_large_brings_search() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let toolkit =
        Toolkit::builder().with_mcp(config(address)).with_max_tools(2).build().await.unwrap();
    let _server = server().serve_http(&address.to_string(), &Access::new()).await.unwrap();
    toolkit.registry().outdated().await;
    assert!(toolkit.registry().names().is_empty());
    let offered = toolkit.registry().latest().offered();
    assert!(offered.iter().any(|tool| tool.name() == "tools.search"));
    assert!(offered.iter().all(|tool| tool.name() != "db_read"));
}

#[tokio::test]
async fn a_guard_on_a_whole_server_leaves_no_way_to_its_resources() {
    let server = server().serve_http("127.0.0.1:0", &Access::new()).await.unwrap();
    let builder = || Toolkit::builder().with_mcp(config(server.address()));
    for (builder, has_resources, has_advice) in [
        (builder().require_approval("db_pay"), true, true),
        (builder().require_approval("*"), true, true),
        (builder().require_approval("db_*"), false, true),
        (builder().disable("db_*"), false, false),
    ] {
        let toolkit = builder.build().await.unwrap();
        assert_eq!(toolkit.registry().get("mcp.read_resource").is_some(), has_resources);
        assert_eq!(toolkit.system_prompt().contains("> Be brief."), has_advice);
    }
}

#[tokio::test]
async fn a_served_agent_shows_late_tools_to_new_conversations_only() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let toolkit = Toolkit::builder().with_mcp(config(address)).build().await.unwrap();
    let model = ScriptedModel::from_fn(|turn| {
        ScriptedReply::text(if turn.tools().to_string().contains("db_read") {
            "seen"
        } else {
            "none"
        })
    });
    let agent = A2aServer::new(Client::new(model), toolkit.registry().clone());
    let agent = agent.serve("127.0.0.1:0", &Access::new()).await.unwrap();
    let ask = async |id: &str, context: &Value| {
        let message = json!({"messageId": id, "contextId": context, "role": "ROLE_USER", "parts": [{"text": "Go."}]});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}});
        let request =
            http_client().post(agent.url() + "/a2a").header("A2A-Version", "1.0").json(&body);
        let task =
            request.send().await.unwrap().json::<Value>().await.unwrap()["result"]["task"].take();
        (task["artifacts"][0]["parts"][0]["text"].clone(), task["contextId"].clone())
    };
    let (_, running) = ask("1", &Value::Null).await;
    let _server = server().serve_http(&address.to_string(), &Access::new()).await.unwrap();
    toolkit.registry().outdated().await;
    assert_eq!([ask("2", &running).await.0, ask("3", &Value::Null).await.0], ["none", "seen"]);
}

#[tokio::test]
async fn a_kept_guard_that_turns_out_to_be_misspelled_keeps_its_servers_tools_out() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let builder = Toolkit::builder().with_mcp(config(address)).with_tool(WorkTool);
    let toolkit = builder.require_approval("db_pya").disable("mcp.*").build().await.unwrap();
    let _server = server().serve_http(&address.to_string(), &Access::new()).await.unwrap();
    toolkit.registry().outdated().await;
    assert_eq!(toolkit.mcp().statuses()[0].tool_count(), 3);
    assert_eq!(toolkit.registry().latest().names(), ["work"]);
}
