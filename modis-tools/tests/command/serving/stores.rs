//! Where `modis serve` keeps its tasks, and what it logs, with a model that makes the call it is sent.

use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{ChildStderr, Command};

use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::serve;
use crate::{Project, Running};

const SAMPLE: &str = include_str!("../../../../tests/a2a/store-v1.sql");
const TOOLS: &str = "--builtins coding,shell --policy workspace";

/// Makes the call `[name, arguments]` of a prompt, and answers with its result.
async fn obey(Json(request): Json<Value>) -> (StatusCode, Json<Value>) {
    let last = request["messages"].as_array().unwrap().last().unwrap();
    let text = last["content"].as_str().unwrap();
    let message = match serde_json::from_str::<(String, Value)>(text) {
        Ok((name, arguments)) => {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            json!({"role": "assistant", "tool_calls": [{"id": "c", "function": function}]})
        }
        Err(_) if text == "fail" => {
            let error = json!({"error": {"message": "the key has expired"}});
            return (StatusCode::UNAUTHORIZED, Json(error));
        }
        Err(_) => json!({"role": "assistant", "content": format!("Heard: {text}")}),
    };
    (StatusCode::OK, Json(json!({"choices": [{"message": message, "finish_reason": "stop"}]})))
}

/// A folder to work in, a home, and a model.
struct Host {
    project: Project,
    home: Project,
    model: String,
}

/// Dropping it is a `kill -9`.
struct Agent {
    _process: Running,
    log: Lines<BufReader<ChildStderr>>,
    /// What it said before it listened.
    notes: String,
    url: String,
}

impl Host {
    async fn new() -> Self {
        let model = serve(Router::new().fallback(post(obey))).await;
        Self { project: Project::with(&[("a.txt", "one")]), home: Project::with(&[]), model }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.project.0.path().join(name)
    }

    fn command(&self, flags: &str) -> Command {
        let words = format!("serve --listen 0 --model m --base-url {} {flags}", self.model);
        let mut command = self.project.command(&words, &[]);
        command
            .env("HOME", self.home.0.path())
            .env_remove("XDG_STATE_HOME")
            .env_remove("MODIS_LOG");
        command
    }

    fn start(&self, flags: &str) -> Agent {
        Self::run(self.command(flags))
    }

    fn run(command: Command) -> Agent {
        let mut process = Running::new(command);
        let mut log = BufReader::new(process.child.stderr.take().unwrap()).lines();
        let mut notes = String::new();
        loop {
            let line = log.next().unwrap_or_else(|| panic!("it has ended: {notes}")).unwrap();
            if let Some((_, url)) = line.split_once("A2A at ") {
                return Agent { _process: process, url: url.to_owned(), log, notes };
            }
            notes += &format!("{line}\n");
        }
    }

    fn refusal(&self, flags: &str) -> String {
        let output = self.command(flags).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    }
}

impl Agent {
    async fn call(&self, method: &str, params: Value) -> Value {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let response = client.post(&self.url).header("A2A-Version", "1.0").json(&body).send().await;
        response.unwrap().json::<Value>().await.unwrap()["result"].take()
    }

    /// Gives the task as text.
    async fn send(&self, prompt: impl ToString) -> String {
        let id = format!("{:?}", std::time::SystemTime::now());
        let parts = json!([{"text": prompt.to_string()}]);
        let message = json!({"messageId": id, "role": "ROLE_USER", "parts": parts});
        self.call("SendMessage", json!({"message": message})).await.to_string()
    }

    async fn count(&self) -> Value {
        self.call("ListTasks", json!({})).await["totalSize"].take()
    }

    fn store(&self) -> &Path {
        Path::new(
            self.notes.lines().find_map(|line| line.strip_prefix("Tasks are kept in ")).unwrap(),
        )
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_default_store_is_out_of_the_agents_way_and_serves_one_process() {
    let host = Host::new().await;
    let agent = host.start(TOOLS);
    assert!(agent.store().starts_with(host.home.0.path()), "{}", agent.notes);
    agent.send(json!(["bash", {"command": "rm -f ./*"}])).await;
    assert!(!host.path("a.txt").exists());

    let backup = Connection::open(agent.store()).unwrap();
    let read = "SELECT journal_mode, (SELECT count(*) FROM modis_tasks) FROM pragma_journal_mode";
    let seen = backup.query_row(read, [], |row| Ok((row.get(0)?, row.get(1)?)));
    assert_eq!(seen.unwrap(), ("wal".to_owned(), 1));
    drop(backup);
    assert!(host.refusal(TOOLS).contains("another process"));
    std::fs::create_dir(host.path("sub")).unwrap();
    for other in ["--name other", "--root sub"] {
        assert_eq!(host.start(other).count().await, 0);
    }
    agent.send("two").await;
    drop(agent);
    assert_eq!(host.start("--root sub/..").count().await, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_tools_never_open_a_store_in_the_root() {
    let (host, flags) = (Host::new().await, format!("{TOOLS} --store tasks.db"));
    let agent = host.start(&flags);
    agent.send("the word is zebra").await;
    for call in [
        json!(["grep", {"pattern": "zebr[a]"}]),
        json!(["grep", {"pattern": "zebr[a]", "path": "tasks.db-wal"}]),
        json!(["read", {"path": "tasks.db-wal"}]),
        json!(["write", {"path": "tasks.db", "content": ""}]),
    ] {
        assert!(!agent.send(&call).await.contains("zebra"), "{call}");
    }
    // Had the server lost its locks, this reader would take itself for the last, and delete the log.
    let reader = Connection::open(host.path("tasks.db")).unwrap();
    reader.query_row("SELECT count(*) FROM modis_tasks", [], |_| Ok(())).unwrap();
    drop(reader);
    agent.send("one more").await;
    drop(agent);
    assert_eq!(host.start(&flags).count().await, 6);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_old_store_is_copied_whole_for_one_agent() {
    let host = Host::new().await;
    let old = Connection::open(host.path("modis-tasks.db")).unwrap();
    old.execute_batch(&format!("PRAGMA journal_mode = WAL; {SAMPLE}")).unwrap();
    assert!(host.refusal(TOOLS).contains("has it open"));
    // As after a crash, the tasks are in the log alone.
    old.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    drop(old);
    let bytes = || {
        ["", "-wal"].map(|end| std::fs::read(host.path(&format!("modis-tasks.db{end}"))).unwrap())
    };
    let before = bytes();

    let agent = host.start(TOOLS);
    assert!(agent.notes.contains("backup"), "{}", agent.notes);
    assert_eq!(agent.count().await, 5);
    let read = agent
        .send(json!(["grep", {"pattern": "sample-[0-9]", "path": "modis-tasks.db-wal"}]))
        .await;
    assert!(read.contains("modis-tasks.db-wal") && !read.contains("sample-0"), "{read}");
    assert_eq!(host.start("--name other").count().await, 0);
    drop(agent);
    assert_eq!(host.start(TOOLS).count().await, 6);
    assert!(bytes() == before);
}

#[tokio::test(flavor = "multi_thread")]
async fn anything_else_of_the_old_stores_name_is_ignored() {
    let database = |sql: &'static str| {
        move |path: &Path| Connection::open(path).unwrap().execute_batch(sql).unwrap()
    };
    let kinds: [&dyn Fn(&Path); 6] = [
        &|path| std::fs::write(path, "").unwrap(),
        &|path| std::fs::write(path, "Some notes, which are no database.").unwrap(),
        &|path| std::fs::create_dir(path).unwrap(),
        &database("CREATE TABLE notes (text)"),
        &database("CREATE TABLE modis_format AS SELECT 1 AS version"),
        &|path| {
            database(SAMPLE)(path);
            std::fs::File::options().write(true).open(path).unwrap().set_len(9000).unwrap();
        },
    ];
    for make in kinds {
        let host = Host::new().await;
        make(&host.path("modis-tasks.db"));
        assert_eq!(host.start(TOOLS).count().await, 0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_password_among_the_flags_is_refused() {
    let host = Host::new().await;
    for url in
        ["postgres://me:swordfish@127.0.0.1/db", "postgres://127.0.0.1/db?password=swordfish"]
    {
        let refusal = host.refusal(&format!("--store {url}"));
        assert!(refusal.contains("MODIS_STORE") && !refusal.contains("swordfish"), "{refusal}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_command_inherits_the_stores_location() {
    let host = Host::new().await;
    let mut command = host.command("--builtins coding --policy trusted-local");
    command.env("MODIS_STORE", "swordfish.db");
    let variables = Host::run(command)
        .send(json!(["bash", {"command": "env | grep -e ^MODIS -e ^PAGER"}]))
        .await;
    assert!(variables.contains("PAGER=") && !variables.contains("swordfish"), "{variables}");
}

#[tokio::test(flavor = "multi_thread")]
async fn tasks_are_deleted_after_the_retention() {
    let host = Host::new().await;
    assert!(host.refusal("--retention 30").contains("such as 30d"));
    let agent = host.start("--retention 1s");
    assert!(agent.send("one").await.contains("COMPLETED"));
    for _ in 0..600 {
        if agent.count().await == 0 {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    panic!("the task is still there");
}

#[tokio::test(flavor = "multi_thread")]
async fn tasks_and_calls_are_logged_without_what_was_said() {
    let host = Host::new().await;
    let mut agent = host.start(TOOLS);
    agent.send(json!(["read", {"path": "a.txt"}])).await;
    agent.send("fail").await;
    let mut log = String::new();
    while !log.contains(": failed") {
        log += &agent.log.next().unwrap().unwrap();
    }
    for expected in [r#"call "read" ok"#, ": completed", "the key has expired"] {
        assert!(log.contains(expected), "{log}");
    }
    assert!(!log.contains("a.txt") && !log.contains("Heard"), "{log}");
}
