//! Servers come back, and no call runs twice.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use modis_tools::mcp::{McpConfig, ServerConfig, ServerState};
use modis_tools::{ErrorKind, ToolRegistry};
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Default)]
struct Mock {
    opened: usize,
    is_lost: bool,
    calls: usize,
}

/// A server with sessions, which answers a lost one with `status` and `words`. So does its tool
/// `fails`, in a session that is fine.
async fn with_sessions(status: u16, words: &'static str) -> (ServerConfig, Arc<Mutex<Mock>>) {
    let mock = Arc::new(Mutex::new(Mock::default()));
    let state = mock.clone();
    let answer = move |headers: HeaderMap, Json(request): Json<Value>| async move {
        let mut mock = state.lock().unwrap();
        let session = headers.get("mcp-session-id").map(|id| id.to_str().unwrap().to_owned());
        let error =
            json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": words}});
        let refusal = (StatusCode::from_u16(status).unwrap(), Json(error)).into_response();
        let result = match request["method"].as_str().unwrap() {
            "initialize" => {
                (mock.opened, mock.is_lost) = (mock.opened + 1, false);
                hello_with(json!({}))
            }
            _ if mock.is_lost || session != Some(mock.opened.to_string()) => return refusal,
            "tools/list" => {
                let safe = json!({"name": "safe", "annotations": {"idempotentHint": true}});
                json!({"tools": [{"name": "pay"}, {"name": "fails"}, safe]})
            }
            "tools/call" => {
                mock.calls += 1;
                if request["params"]["name"] == "fails" {
                    return refusal;
                }
                json!({"content": "fine"})
            }
            _ => json!({}),
        };
        let reply = Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
        ([("mcp-session-id", mock.opened.to_string())], reply).into_response()
    };
    let url = modis_tools_tests::serve(Router::new().route("/", post(answer))).await;
    (ServerConfig::http(url).with_older_handshake(true).with_trust(true), mock)
}

#[tokio::test]
async fn a_lost_session_is_opened_again_whatever_says_so() {
    for (status, words, proves_it_did_not_run) in [
        (404, "Not found", true),
        (400, "Bad Request: No valid session ID provided", true),
        (401, "Who?", true),
        (410, "Gone", true),
        (500, "Oops", false),
        (200, "Server not initialized", false),
    ] {
        let (server, mock) = with_sessions(status, words).await;
        let (_tools, registry) = connect(server).await;
        mock.lock().unwrap().is_lost = true;
        let first = call(&registry, "s_pay", "{}").await;
        assert_has(first.content(), if proves_it_did_not_run { "fine" } else { words });
        assert_eq!(call(&registry, "s_pay", "{}").await.content(), "fine", "{status}");
        mock.lock().unwrap().is_lost = true;
        assert_eq!(call(&registry, "s_safe", "{}").await.content(), "fine", "{status}");
        assert_eq!(mock.lock().unwrap().opened, 3, "{status}");
    }
}

#[tokio::test]
async fn a_call_that_fails_in_a_good_session_keeps_it_and_is_not_sent_again() {
    for status in [200, 400, 500] {
        let (server, mock) = with_sessions(status, "the browser session has closed").await;
        let (_tools, registry) = connect(server).await;
        assert_has(
            call(&registry, "s_fails", "{}").await.content(),
            "the browser session has closed",
        );
        assert_eq!(call(&registry, "s_pay", "{}").await.content(), "fine");
        let mock = mock.lock().unwrap();
        assert_eq!((mock.opened, mock.calls), (1, 2), "{status}");
    }
}

#[tokio::test]
async fn a_program_is_started_again_only_if_it_answers_no_ping() {
    let names = ["pid", "mute", "hang"];
    let server = canned(json!({
        "tools/list": reply(json!({"tools": names.map(|name| json!({"name": name}))})),
        "tools/call pid": reply(json!({"content": "PROCESS"})),
        "tools/call mute": null,
        "tools/call hang": "hang",
    }));
    let (_tools, mut registry) = connect(server).await;
    let first = parsed(&call(&registry, "s_pid", "{}").await);
    for (name, is_same) in [("s_mute", true), ("s_hang", false)] {
        let hasty = registry.get(name).unwrap().clone().with_timeout(Duration::from_millis(100));
        registry.replace(hasty).unwrap();
        assert_eq!(call(&registry, name, "{}").await.error().unwrap().kind(), &ErrorKind::Timeout);
        assert_eq!(parsed(&call(&registry, "s_pid", "{}").await) == first, is_same, "{name}");
    }
}

#[tokio::test]
async fn a_server_that_was_down_at_the_start_joins_new_conversations() {
    let folder = tempfile::tempdir().unwrap();
    let gate = folder.path().join("up");
    let server = canned(json!({})).with_env("NEEDS", gate.to_str().unwrap());
    let tools = McpConfig::new().with_server("s", server).connect().await;
    assert_eq!(tools.statuses()[0].state(), ServerState::Failed);
    let mut registry = ToolRegistry::new();
    registry.follow(tools.live()).unwrap();

    std::fs::write(gate, "").unwrap();
    tokio::time::timeout(PATIENCE, registry.outdated()).await.unwrap();
    assert!(registry.names().is_empty());
    assert_eq!(call(&registry.latest(), "s_t", "{}").await.content(), "fine");
}
