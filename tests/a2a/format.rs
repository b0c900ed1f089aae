//! Stored samples, which never change: every later release must read them. The task of
//! `store-v1.sql` that was running is finished in `crashes`.

use axum::Json;
use axum::routing::post;
use modis_tools::a2a::RemoteAgent;
use modis_tools::store::TaskStore;
use modis_tools::{Answer, Pending};
use serde_json::{Value, json};

use crate::databases::run_in_sqlite;
use crate::postgres::{CLUSTER, psql};
use crate::remote::{card_for, registry_of};
use crate::support::*;

const SAMPLE: &str = include_str!("store-v1.sql");

async fn goes_on_from_the_sample(location: &str) {
    let desk = Desk::new();
    let (_server, api) =
        start(server(&desk).with_store(TaskStore::open(location).await.unwrap())).await;
    let mut page = api.call("ListTasks", json!({"includeArtifacts": true})).await;
    let tasks: Vec<Value> = serde_json::from_value(page["tasks"].take()).unwrap();
    let [cancelled, failed, signing_in, asking, done] = &tasks[..] else { panic!("{tasks:?}") };
    let states: Vec<_> = tasks.iter().map(state).collect();
    assert_eq!(states, ["CANCELED", "FAILED", "AUTH_REQUIRED", "INPUT_REQUIRED", "COMPLETED"]);
    assert_eq!(
        (said(failed), &done["artifacts"][1]["parts"][0]["raw"]),
        ("the model is down", &json!("UE5H"))
    );

    assert_eq!(answer(&api.send(reply_to(asking, "yes")).await), "/note /delete => note, delete");
    assert_eq!(answer(&api.send(reply_to(signing_in, "done")).await), "/login => signed in");
    assert_eq!(answer(&api.send(after(done, "more")).await), "/draw | more => ");
    assert_eq!(answer(&api.send(after(cancelled, "more")).await), "/colour | more => ");
    assert_eq!(desk.log(), ["delete"]);
}

#[tokio::test]
async fn a_store_of_format_1_goes_on_in_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tasks.db").display().to_string();
    run_in_sqlite(&file, SAMPLE);
    goes_on_from_the_sample(&file).await;
}

#[tokio::test]
async fn a_store_of_format_1_goes_on_in_postgres() {
    let key = "BIGINT GENERATED ALWAYS AS IDENTITY (START 100) PRIMARY KEY";
    let sql = SAMPLE.replace("INTEGER PRIMARY KEY", key);
    let url = CLUSTER.new_database();
    psql(&url, &sql.replace(r#"tasks" VALUES"#, r#"tasks" OVERRIDING SYSTEM VALUE VALUES"#));
    goes_on_from_the_sample(&url).await;
}

#[tokio::test]
async fn a_call_that_a_remote_agent_suspended_in_version_1_goes_back_to_its_task() {
    let stored = json!({
        "version": 1,
        "call": {"id": "c1", "function": {"name": "agent", "arguments": r#"{"message":"Paint."}"#}},
        "request": {
            "id": "c1:1", "kind": "question", "prompt": "Which colour?",
            "state": {"taskId": "t", "contextId": "c", "mark": r#"["m",1]"#, "requestId": "q:1"},
        },
    });
    let echo = |Json(request): Json<Value>| async move {
        let sent = &request["params"]["message"];
        let data = json!([sent["taskId"], sent["contextId"], sent["parts"][0]["data"]]);
        let message = json!({"messageId": "m2", "role": "ROLE_AGENT", "parts": [{"data": data}]});
        Json(json!({"jsonrpc": "2.0", "id": 1, "result": {"message": message}}))
    };
    let root = modis_tools_tests::serve(card_for("/rpc").route("/rpc", post(echo))).await;
    let pending: Pending = serde_json::from_value(stored).unwrap();
    let registry = registry_of(RemoteAgent::new(root)).await;
    let result = registry.resume(&pending, Answer::accept().with_data("red")).await;
    let echoed: Value = serde_json::from_str(result.content()).unwrap();
    assert_eq!(echoed, json!(["t", "c", {"id": "q:1", "ok": true, "data": "red"}]));
}
