//! Stored samples, which never change: every later release must read them. The task of
//! `store-v1.sql` that was running is finished in `crashes`.

use axum::Json;
use axum::routing::post;
use modis_tools::a2a::RemoteAgent;
use modis_tools::store::TaskStore;
use modis_tools::{Answer, Pending};
use serde_json::{Value, json};

use crate::databases::{both_databases, run_in, value_in};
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

/// Loads a dump. SQLite's fit either database.
fn load(location: &str, dump: &str) {
    if !location.contains("://") {
        return run_in(location, dump);
    }
    let key = "BIGINT GENERATED ALWAYS AS IDENTITY (START 100) PRIMARY KEY";
    let sql = dump.replace("INTEGER PRIMARY KEY", key);
    run_in(location, &sql.replace(r#"" VALUES("#, r#"" OVERRIDING SYSTEM VALUE VALUES("#));
}

#[tokio::test]
async fn a_store_of_format_1_goes_on_with_the_first_agent_that_uses_it() {
    let folder = tempfile::tempdir().unwrap();
    for location in both_databases(&folder) {
        load(&location, SAMPLE);
        drop(TaskStore::open(&location).await.unwrap());
        goes_on_from_the_sample(&location).await;
        let other = server(&Desk::new()).with_name("Other");
        let (_server, api) =
            start(other.with_store(TaskStore::open(&location).await.unwrap())).await;
        assert_eq!(api.call("ListTasks", json!({})).await["totalSize"], 0);
    }
}

#[tokio::test]
async fn a_stored_conversation_goes_on_in_both_formats() {
    let first = [include_str!("store-v1-conversation.sql"), include_str!("store-v1-postgres.sql")];
    for samples in [first, [include_str!("store-v2.sql"); 2]] {
        let folder = tempfile::tempdir().unwrap();
        for (location, sample) in both_databases(&folder).into_iter().zip(samples) {
            load(&location, sample);
            let store = TaskStore::open(&location).await.unwrap();
            let (_server, api) = start(server(&Desk::new()).with_store(store)).await;
            let repeats = "SELECT count(*) FROM modis_history WHERE body LIKE '%\"one => \"%'";
            assert_eq!(value_in(&location, repeats), "1");

            let page = api.call("ListTasks", json!({"status": "TASK_STATE_INPUT_REQUIRED"})).await;
            let (waiting, so_far) = (&page["tasks"][0], "one | /note | /note /delete");
            let answered = api.send(reply_to(waiting, "yes")).await;
            assert_eq!(answer(&answered), format!("{so_far} => note, delete"));
            let next = api.send(after(waiting, "five")).await;
            assert_eq!(answer(&next), format!("{so_far} | /note aside | four | five => "));
            let apart = api.send(with(message("more"), "contextId", "apart")).await;
            assert_eq!(answer(&apart), "other one | other /note | more => ");
        }
    }
}

#[tokio::test]
async fn a_migration_that_stops_halfway_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for location in both_databases(&folder) {
        load(&location, SAMPLE);
        // The tasks' table has been renamed, and its indexes dropped, when this one gets in the way.
        run_in(&location, "CREATE TABLE modis_history (obstacle TEXT)");
        let error = TaskStore::open(&location).await.unwrap_err().to_string();
        assert!(error.contains("modis_history"), "{error}");
        assert_eq!(value_in(&location, "SELECT version FROM modis_format"), "1");
        assert_eq!(value_in(&location, "SELECT count(run) FROM modis_tasks"), "6");
        run_in(&location, "DROP TABLE modis_history");
        goes_on_from_the_sample(&location).await;
    }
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
