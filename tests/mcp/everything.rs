//! Our client against the reference server, `@modelcontextprotocol/server-everything`.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use modis_tools::mcp::ServerConfig;
use modis_tools::{Answer, ErrorKind, PartKind, Tool};
use modis_tools_tests::call;
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio::process::{Child, Command};

use crate::support::{OLDER, assert_has, connect, eventually, installed, node};

fn program() -> String {
    installed("mcp-node/node_modules/@modelcontextprotocol/server-everything/dist/index.js")
}

#[tokio::test]
async fn over_stdio() {
    exercise(ServerConfig::stdio(node()).with_args([program(), "stdio".to_owned()])).await;
}

#[tokio::test]
async fn a_tool_that_only_runs_as_a_task_asks_and_ends() {
    let (tools, _) =
        connect(ServerConfig::stdio(node()).with_args([program(), "stdio".to_owned()])).await;
    let (mut registry, name) = (modis_tools::ToolRegistry::new(), "s_simulate-research-query");
    registry.follow(tools.live()).unwrap();
    registry.wait_for(|_| async { Answer::accept().with_data("snake") });
    eventually("it is listed", async || registry.latest().get(name).is_some()).await;
    let report =
        call(&registry.latest(), name, json!({"topic": "python", "ambiguous": true})).await;
    assert_has(report.content(), "Research Report: python (snake)");
}

/// Starts it with one of its transports over HTTP. Gives its process and its root URL.
async fn listening(transport: &str) -> (Child, String) {
    let address = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap();
    // It listens on every interface, and one of its tools returns its environment.
    let mut server = Command::new(node());
    server.args([&program(), transport]);
    server.env_clear().env("PORT", address.port().to_string());
    let server =
        server.stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    eventually("it listens", async || TcpStream::connect(address).await.is_ok()).await;
    (server, format!("http://{address}"))
}

#[tokio::test]
async fn over_http() {
    let (_server, root) = listening("streamableHttp").await;
    exercise(ServerConfig::http(root + "/mcp")).await;
}

#[tokio::test]
async fn over_sse_when_asked_and_as_a_fallback() {
    let (_server, root) = listening("sse").await;
    exercise(ServerConfig::sse(format!("{root}/sse"))).await;
    exercise(ServerConfig::http(format!("{root}/sse"))).await;
}

async fn exercise(server: ServerConfig) {
    let (tools, mut registry) = connect(server).await;
    let status = &tools.statuses()[0];
    assert_eq!((status.protocol_version(), status.warnings()), (Some(OLDER), &[][..]));
    assert!(status.instructions().is_some());
    assert!(!registry.get("s_echo").unwrap().definition().is_read_only(), "it is not trusted");

    assert_eq!(call(&registry, "s_echo", json!({"message": "hé"})).await.content(), "Echo: hé");
    let repaired = call(&registry, "s_get-sum", json!({"a": "2", "b": 3})).await;
    assert_eq!(repaired.content(), "The sum of 2 and 3 is 5.");
    let refused = call(&registry, "s_get-sum", json!({"a": 2})).await;
    assert_eq!(refused.error().unwrap().kind(), &ErrorKind::InvalidArguments);

    let image = call(&registry, "s_get-tiny-image", "{}").await;
    assert_eq!(image.parts()[0].kind(), PartKind::Image);
    assert!(image.parts()[0].bytes().unwrap().starts_with(b"\x89PNG"));
    let weather = call(&registry, "s_get-structured-content", json!({"location": "Chicago"})).await;
    assert!(weather.structured_content().unwrap()["temperature"].is_number());
    let links = call(&registry, "s_get-resource-links", json!({"count": 2})).await;
    assert_eq!(links.content().matches("](demo://").count(), 2, "{}", links.content());

    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    registry
        .session()
        .on_progress(move |_, step| log.lock().unwrap().push((step.done(), step.total())));
    let steps = json!({"duration": 0.03, "steps": 3});
    assert!(call(&registry, "s_trigger-long-running-operation", steps).await.is_ok());
    assert_eq!(*heard.lock().unwrap(), [1.0, 2.0, 3.0].map(|done| (done, Some(3.0))));

    let uri = "demo://resource/dynamic/text/1";
    assert_has(call(&registry, "mcp.list_resources", "{}").await.content(), "text/{resourceId}");
    let resource = call(&registry, "mcp.read_resource", json!({"server": "s", "uri": uri})).await;
    assert_has(resource.content(), "Resource 1");
    assert!(tools.prompts("s").await.unwrap().iter().any(|prompt| prompt.name == "args-prompt"));
    assert_has(
        &tools.prompt("s", "args-prompt", &[("city", "Oslo")]).await.unwrap()[0].text,
        "Oslo",
    );

    // It adds this tool once it has learned that we can elicit.
    let asking = "s_trigger-elicitation-request";
    let is_it = |tool: &modis_tools::AnyTool| tool.definition().name() == asking;
    eventually("the list changes", async || tools.tools().iter().any(is_it)).await;
    registry.replace(tools.tools().into_iter().find(is_it).unwrap()).unwrap();
    let suspended = call(&registry, asking, "{}").await;
    let pending = suspended.pending().unwrap_or_else(|| panic!("{}", suspended.content()));
    assert_eq!(pending.request().data().unwrap()["schema"]["properties"]["name"]["type"], "string");
    let answer = Answer::accept().with_data(json!({"name": "Ada Quill"}));
    assert_has(registry.resume(pending, answer).await.content(), "Name: Ada Quill");
    tools.shutdown().await;
}
