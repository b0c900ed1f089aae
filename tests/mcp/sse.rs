//! Our client against HTTP+SSE servers that misbehave. `everything` has one that behaves.

use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use modis_tools::mcp::{McpConfig, ServerConfig};
use modis_tools_tests::call;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::support::{PATIENCE, assert_has, connect};

const KEY: &str = "sk-very-secret";

/// A server that wants [`KEY`] and names `endpoint`. Its one tool answers with `bytes` of text, or
/// without that argument ends the stream. Gives the stream's URL.
async fn server(endpoint: String) -> String {
    let stream = Arc::new(Mutex::new(None));
    let opened = stream.clone();
    let open = move |headers: HeaderMap| async move {
        assert_eq!(headers["x-api-key"], KEY);
        let (sender, mut events) = mpsc::unbounded_channel();
        let greeting = ": hello\r\n\r\nevent: ping\r\ndata: now\r\n\r\nevent: endpoint\r\ndata:";
        sender.send(Ok::<_, String>(format!("{greeting} {endpoint}\r\n\r\n"))).unwrap();
        *opened.lock().unwrap() = Some(sender);
        let events = futures_util::stream::poll_fn(move |task| events.poll_recv(task));
        ([("content-type", "text/event-stream")], Body::from_stream(events))
    };
    let take = move |headers: HeaderMap, Json(request): Json<Value>| async move {
        assert_eq!(headers["x-api-key"], KEY);
        let mut stream = stream.lock().unwrap();
        let bytes = request["params"]["arguments"]["bytes"].as_u64();
        let result = match (request["method"].as_str().unwrap(), bytes) {
            ("initialize", _) => {
                let info = json!({"name": "old", "version": "1"});
                json!({"protocolVersion": "2024-11-05", "capabilities": {}, "serverInfo": info})
            }
            ("tools/list", _) => json!({"tools": [{"name": "say"}]}),
            ("tools/call", Some(_)) => json!({"content": [{"type": "text", "text": "TEXT"}]}),
            (method, _) => {
                stream.take_if(|_| method == "tools/call");
                return StatusCode::ACCEPTED;
            }
        };
        let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string();
        let reply = reply.replace("TEXT", &"x".repeat(bytes.unwrap_or(0) as usize));
        stream.as_ref().unwrap().send(Ok(format!("data: not JSON\n\ndata: {reply}\n\n"))).unwrap();
        StatusCode::ACCEPTED
    };
    let routes = Router::new().route("/old/sse", get(open)).route("/old/messages", post(take));
    modis_tools_tests::serve(routes).await + "/old/sse"
}

#[tokio::test]
async fn a_stream_that_ends_fails_its_call_and_is_opened_again() {
    let url = server("messages?session=1".to_owned()).await;
    let (tools, registry) = connect(ServerConfig::http(url).with_header("X-Api-Key", KEY)).await;
    assert_eq!(tools.statuses()[0].protocol_version(), Some("2024-11-05"));
    assert_has(call(&registry, "s_say", "{}").await.content(), "lost: the connection broke off");
    assert_eq!(call(&registry, "s_say", json!({"bytes": 3})).await.content(), "xxx");
}

#[tokio::test]
async fn an_event_takes_64_mib() {
    let url = server("/old/messages".to_owned()).await;
    let (_tools, registry) = connect(ServerConfig::sse(url).with_header("X-Api-Key", KEY)).await;
    assert!(call(&registry, "s_say", json!({"bytes": 1 << 20})).await.is_ok());
    let beyond = call(&registry, "s_say", json!({"bytes": 66 << 20})).await;
    assert_has(beyond.content(), "limit of 67108864 bytes");
}

#[tokio::test]
async fn an_endpoint_on_another_origin_gets_nothing() {
    let (reached, mut visits) = mpsc::unbounded_channel();
    let elsewhere = Router::new().fallback(move || async move { reached.send(()).unwrap() });
    let url = server(modis_tools_tests::serve(elsewhere).await).await;
    let server = ServerConfig::sse(url).with_header("X-Api-Key", KEY).with_timeout(PATIENCE);
    let tools = McpConfig::new().with_server("s", server).connect().await;
    assert_has(&tools.statuses()[0], "failed: its event stream names an endpoint outside");
    assert!(visits.try_recv().is_err());
}
