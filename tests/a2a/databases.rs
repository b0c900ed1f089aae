//! What is particular to SQLite and PostgreSQL: opening, versions, TLS and broken connections.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use futures_util::future::join_all;
use modis_tools::store::{StoreError, TaskStore};
use modis_tools_tests::peer;

use crate::connections::comes_to_health;
use crate::postgres::{CLUSTER, psql};
use crate::support::*;

/// Runs a script in either kind of database.
pub(crate) fn run_in(location: &str, sql: &str) {
    match location.contains("://") {
        true => drop(psql(location, sql)),
        false => run_in_sqlite(location, sql),
    }
}

/// The one value that a query gives.
pub(crate) fn value_in(location: &str, query: &str) -> String {
    if location.contains("://") {
        return psql(location, query);
    }
    let script = "import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone()[0])";
    let output =
        Command::new(peer("a2a-sdk/bin/python")).args(["-c", script, location, query]).output();
    String::from_utf8(output.unwrap().stdout).unwrap().trim().to_owned()
}

/// A new place for a store in SQLite, and one in PostgreSQL.
pub(crate) fn both_databases(folder: &tempfile::TempDir) -> [String; 2] {
    [folder.path().join("tasks.db").display().to_string(), CLUSTER.new_database()]
}

pub(crate) fn run_in_sqlite(file: &str, sql: &str) {
    let script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
    let status = Command::new(peer("a2a-sdk/bin/python")).args(["-c", script, file, sql]).status();
    assert!(status.unwrap().success());
}

async fn refusal(location: &str) -> String {
    TaskStore::open(location).await.unwrap_err().to_string()
}

#[tokio::test]
async fn replicas_that_start_together_migrate_once() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new folder/tasks?.db");
    for location in [file.to_str().unwrap(), &CLUSTER.new_database()] {
        for store in join_all((0..6).map(|_| TaskStore::open(location))).await {
            assert_eq!(store.unwrap().backend(AGENT).waiting().await.unwrap(), 0);
        }
    }
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (file, url) =
        (folder.path().join("tasks.db").display().to_string(), CLUSTER.new_database());
    let _open = (TaskStore::open(&file).await.unwrap(), TaskStore::open(&url).await.unwrap());
    let upgrade = "UPDATE modis_format SET version = 3";
    psql(&url, upgrade);
    run_in_sqlite(&file, upgrade);

    for location in [file, url] {
        let error = TaskStore::open(&location).await.unwrap_err();
        assert!(matches!(error, StoreError::NewerFormat { found: 3, supported: 2, .. }), "{error}");
    }
}

#[tokio::test]
async fn what_is_no_store_is_named_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (file, text) =
        (folder.path().join("notes.txt"), "These are notes, and no database.\n".repeat(9));
    std::fs::write(&file, &text).unwrap();
    let error = refusal(file.to_str().unwrap()).await;
    assert!(error.contains("notes.txt") && error.contains("not a database"), "{error}");
    assert_eq!(std::fs::read_to_string(file).unwrap(), text);

    for location in [
        "mysql://user:swordfish@127.0.0.1/tasks",
        "postgres:/user:swordfish@127.0.0.1/tasks",
        "host=127.0.0.1 password=swordfish",
        "Data Source=127.0.0.1;Password=swordfish",
        "user:swordfish@127.0.0.1/tasks",
        "sqlite:tasks.db",
        ":memory:",
    ] {
        let error = refusal(location).await;
        assert!(error.contains("postgres://") && !error.contains("swordfish"), "{error}");
    }
    assert!(refusal("~/tasks.db").await.contains("whole path"));
    TaskStore::open(folder.path().join("at=10:30.db").to_str().unwrap()).await.unwrap();
}

#[tokio::test]
async fn a_password_is_in_no_error() {
    for password in ["sword?fish=1", "sword/fish", "sword@x?fish=1", "sword#fish", "s@word:fish"] {
        let error =
            refusal(&format!("postgres://me:{password}@127.0.0.1:{}/x?a=b", CLUSTER.port)).await;
        assert!(!error.contains("word@") && !error.contains("fish"), "{error}");
        assert!(!password.contains('@') || error.contains("percent-encode"), "{error}");
    }
}

#[tokio::test]
async fn a_url_may_end_with_a_line_break() {
    TaskStore::open(&(CLUSTER.new_database() + "\r\n")).await.unwrap();
}

#[tokio::test]
async fn the_file_of_a_closed_store_holds_every_task() {
    let folder = tempfile::tempdir().unwrap();
    let (file, copy) = (folder.path().join("tasks.db"), folder.path().join("copy.db"));
    let tasks = TaskStore::sqlite(&file).await.unwrap().backend(AGENT);
    tasks.insert(&Default::default(), Duration::ZERO).await.unwrap();
    drop(tasks);
    std::fs::copy(file, &copy).unwrap();
    assert_eq!(value_in(copy.to_str().unwrap(), "SELECT count(*) FROM modis_tasks"), "1");
}

#[tokio::test]
async fn a_task_outlasts_an_outage_of_postgres() {
    let (url, desk) = (CLUSTER.new_database(), Desk::new());
    let (store, lease) = (TaskStore::open(&url).await.unwrap(), Duration::from_millis(200));
    let (served, api) = start(server(&desk).with_store(store).with_lease(lease)).await;
    let task = api.submit(message("/watch /note")).await;
    desk.has_done("watch").await;

    let (root, name) = url.rsplit_once('/').unwrap();
    let admin = |sql: String| psql(&format!("{root}/postgres"), &sql);
    admin(format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false"));
    admin(format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
    ));
    desk.open_gate();
    let params = serde_json::json!({"message": message("unacknowledged")});
    assert_eq!(api.request("SendMessage", params).send().await.unwrap().status(), 503);
    assert_eq!(desk.log(), ["watch"]);
    comes_to_health(&served.url(), 503).await;

    // The outage outlasts the lease, which was last renewed before it.
    tokio::time::sleep(lease * 2).await;
    admin(format!("ALTER DATABASE {name} ALLOW_CONNECTIONS true"));
    desk.has_done("note").await;
    assert_eq!(answer(&api.settled(&task).await), "/watch /note => watched, note");
    assert_eq!(desk.log(), ["watch", "note"]);
    comes_to_health(&served.url(), 200).await;
}
