//! Tasks on 2026-07-28. `everything` has those of 2025-11-25.

use std::sync::{Arc, Mutex};

use axum::routing::post;
use axum::{Json, Router};
use modis_tools::mcp::ServerConfig;
use modis_tools::{Answer, Pending, Session};
use modis_tools_tests::call;
use serde_json::{Value, json};

use crate::support::*;

type Log = Arc<Mutex<Vec<Value>>>;

/// A server whose tools only run as tasks, each named after its tool.
async fn server() -> (ServerConfig, Log) {
    let log = Log::default();
    let requests = log.clone();
    let answer = move |Json(request): Json<Value>| async move {
        let (mut log, params) = (requests.lock().unwrap(), &request["params"]);
        log.push(request.clone());
        let update = log.iter().find(|request| request["method"] == "tasks/update");
        let form = json!({"message": "Where?", "requestedSchema": {"type": "object", "properties": {"city": {"type": "string"}}}});
        let mut result = match (
            request["method"].as_str().unwrap(),
            params["taskId"].as_str(),
            update,
        ) {
            ("server/discover", ..) => {
                json!({"supportedVersions": [NEWEST], "capabilities": {"tools": {}}, "ttlMs": 0, "cacheScope": "private"})
            }
            ("tools/list", ..) => {
                json!({"tools": [{"name": "asks"}, {"name": "fails"}, {"name": "endless"}]})
            }
            ("tools/call", ..) => {
                let ours = &params["_meta"]["io.modelcontextprotocol/clientCapabilities"];
                assert!(ours["extensions"]["io.modelcontextprotocol/tasks"].is_object());
                json!({"resultType": "task", "taskId": params["name"], "status": "working"})
            }
            ("tasks/get", Some("asks"), None) => {
                json!({"status": "input_required", "inputRequests": {"q": {"method": "elicitation/create", "params": form}}})
            }
            ("tasks/get", Some("asks"), Some(update)) => {
                let city = &update["params"]["inputResponses"]["q"]["content"]["city"];
                json!({"status": "completed", "result": {"content": [{"type": "text", "text": city}]}})
            }
            ("tasks/get", Some("fails"), _) => {
                json!({"status": "failed", "statusMessage": "at step 2", "error": {"code": 1, "message": "no fuel"}})
            }
            ("tasks/get", ..) => {
                json!({"status": "working", "statusMessage": "digging", "pollIntervalMs": 1})
            }
            _ => json!({}),
        };
        result.as_object_mut().unwrap().entry("resultType").or_insert("complete".into());
        Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
    };
    (
        ServerConfig::http(modis_tools_tests::serve(Router::new().route("/", post(answer))).await),
        log,
    )
}

fn count(log: &Log, method: &str) -> usize {
    log.lock().unwrap().iter().filter(|request| request["method"] == method).count()
}

#[tokio::test]
async fn a_task_that_asks_is_resumed_on_another_connection() {
    let (server, log) = server().await;
    let (tools, registry) = connect(server.clone()).await;
    let stored = serde_json::to_string(call(&registry, "s_asks", "{}").await.pending().unwrap());
    tools.shutdown().await;
    let pending: Pending = serde_json::from_str(&stored.unwrap()).unwrap();
    let (_tools, registry) = connect(server).await;
    assert_eq!(
        registry.resume(&pending, Answer::accept().with_data("Oslo")).await.content(),
        "Oslo"
    );
    assert_eq!((count(&log, "tools/call"), count(&log, "tasks/cancel")), (1, 0));
}

#[tokio::test]
async fn a_task_that_fails_says_why() {
    let (_tools, registry) = connect(server().await.0).await;
    assert_has(
        call(&registry, "s_fails", "{}").await.content(),
        "no fuel (the task's last status: at step 2)",
    );
}

#[tokio::test]
async fn a_task_reports_its_status_and_is_cancelled_with_its_call() {
    let (server, log) = server().await;
    let ((tools, registry), session) = (connect(server).await, Session::new());
    let canceller = session.clone();
    session.on_progress(move |_, progress| {
        assert_eq!(progress.message(), Some("digging"));
        canceller.cancel();
    });
    assert_has(
        call_in(&registry, &session, "s_endless", json!({})).await.unwrap().content(),
        "cancelled",
    );
    tools.shutdown().await;
    assert_eq!(count(&log, "tasks/cancel"), 1);
}
