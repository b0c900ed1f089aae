//! Real processes, ended by real signals.

use std::cell::RefCell;
use std::path::Path;
use std::process::Stdio;

use futures_util::{StreamExt, stream};
use modis_tools::store::{TaskState, TaskStore};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::databases::run_in_sqlite;
use crate::postgres::CLUSTER;
use crate::support::*;

const TASKS: usize = 200;
const KILLS: usize = 15;

async fn start_replica(store: &str, journal: &Path) -> (Child, Api) {
    // The token keeps another test's server, on a port that was ours, from taking a task.
    let token = journal.to_str().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_a2a-replica"));
    let mut child = command
        .args([store, token, token])
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let url = BufReader::new(child.stdout.take().unwrap()).lines().next_line().await.unwrap();
    (child, Api::new(&url.expect("the replica prints its URL"), token))
}

fn entries(journal: &Path) -> Vec<String> {
    std::fs::read_to_string(journal).unwrap().lines().map(String::from).collect()
}

/// Sends one message to each replica in turn, until one acknowledges it.
async fn submit(apis: &RefCell<Vec<Api>>, number: usize) -> Value {
    let params = json!({"message": message(&number.to_string()), "configuration": {"returnImmediately": true}});
    let mut tries = number;
    let attempt = async || {
        tries += 1;
        let api = apis.borrow()[tries % apis.borrow().len()].clone();
        let response = api.request("SendMessage", params.clone()).send().await.ok()?;
        response.json::<Value>().await.ok()?["result"].get("task").cloned()
    };
    eventually("the task is acknowledged", attempt).await
}

async fn survive_kills(store: &str, replicas: usize, journal: &Path) {
    let started = stream::iter(0..replicas).then(|_| start_replica(store, journal));
    let (mut children, apis): (Vec<_>, Vec<_>) = started.unzip().await;
    let apis = RefCell::new(apis);
    let submitting =
        stream::iter(0..TASKS).map(|number| submit(&apis, number)).buffered(4).collect::<Vec<_>>();
    // Kills follow the progress of the work, so they fall within it on a machine of any speed.
    let killing = async {
        for kill in 0..KILLS {
            eventually("more calls", async || (entries(journal).len() > 30 * kill).then_some(()))
                .await;
            let victim = kill % replicas;
            children[victim].kill().await.unwrap();
            let (child, api) = start_replica(store, journal).await;
            (children[victim], apis.borrow_mut()[victim]) = (child, api);
        }
    };
    let (tasks, ()) = tokio::join!(submitting, killing);

    let api = apis.borrow()[0].clone();
    let finished: Vec<_> = stream::iter(&tasks).then(|task| api.settled(task)).collect().await;
    assert_eq!(api.call("ListTasks", json!({})).await["totalSize"], TASKS);
    let (entries, mut interrupted, mut repeated) = (entries(journal), 0, 0);
    for (number, task) in finished.iter().enumerate() {
        let results: [String; 3] = serde_json::from_str(answer(task)).unwrap();
        let runs = |step: usize| {
            entries.iter().filter(|entry| **entry == format!("{number}/{step}")).count()
        };
        for step in [0, 2] {
            let is_interrupted = results[step].contains("interrupted");
            let is_sound = if is_interrupted {
                runs(step) <= 1
            } else {
                runs(step) == 1 && results[step] == "done"
            };
            assert!(
                is_sound,
                "call {number}/{step} ran {} times, and gave {}",
                runs(step),
                results[step]
            );
            interrupted += usize::from(is_interrupted);
        }
        assert_eq!(results[1], "done");
        repeated += runs(1) - 1;
    }
    println!(
        "{KILLS} kills: {interrupted} calls reported as interrupted, {repeated} idempotent ones run again"
    );
    assert!(interrupted > 0, "no kill fell within a call");
}

#[tokio::test]
async fn two_replicas_on_postgres_survive_kills() {
    let folder = tempfile::tempdir().unwrap();
    survive_kills(&CLUSTER.new_database(), 2, &folder.path().join("journal")).await;
}

#[tokio::test]
async fn one_process_on_sqlite_survives_kills() {
    let folder = tempfile::tempdir().unwrap();
    survive_kills(
        folder.path().join("tasks.db").to_str().unwrap(),
        1,
        &folder.path().join("journal"),
    )
    .await;
}

#[tokio::test]
async fn sigterm_lets_running_tasks_finish() {
    let folder = tempfile::tempdir().unwrap();
    let (store, journal) = (folder.path().join("tasks.db"), folder.path().join("journal"));
    let (mut child, api) = start_replica(store.to_str().unwrap(), &journal).await;
    let task = api.submit(message("task")).await;
    let kill = format!("kill -TERM {}", child.id().unwrap());
    assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
    assert!(child.wait().await.unwrap().success());

    let store = TaskStore::sqlite(store).await.unwrap();
    let record = store.backend("modis").get(task["id"].as_str().unwrap()).await.unwrap().unwrap();
    assert_eq!((record.state, entries(&journal).len()), (TaskState::Completed, 3));
}

#[tokio::test]
async fn a_task_stored_in_format_1_is_finished() {
    let folder = tempfile::tempdir().unwrap();
    let (store, journal) = (folder.path().join("tasks.db"), folder.path().join("journal"));
    run_in_sqlite(store.to_str().unwrap(), include_str!("store-v1.sql"));
    let (_child, api) = start_replica(store.to_str().unwrap(), &journal).await;
    let task = api.call("ListTasks", json!({})).await["tasks"][0].take();
    assert_eq!(answer(&api.settled(&task).await), r#"["done","done","done"]"#);
    assert_eq!(entries(&journal), ["old/1", "old/2"]);
}
