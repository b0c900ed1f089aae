//! Tasks a second on each store, with 1,000 and with 100,000 tasks stored; and what one
//! conversation of 2,000 turns costs each database.
//!
//! A task is a `SendMessage` over loopback HTTP, one tool call and an answer, from a scripted model.
//! Run `scripts/setup/a2a.sh` first. An argument picks one store, or `conversation`.

#[path = "../tests/a2a/meter.rs"]
mod meter;
#[path = "../tests/a2a/postgres.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod postgres;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use futures_util::{StreamExt, stream};
use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, ScriptedModel, ScriptedReply};
use modis_tools::server::{Access, Server};
use modis_tools::store::TaskStore;
use modis_tools::{ToolRegistry, tool};
use modis_tools_benches::report;
use serde_json::{Value, json};
use tokio::time::Instant;

use self::meter::{Meter, Work};

const CALLERS: usize = 32;
const ROUNDS: usize = 9;
const TASKS_A_ROUND: usize = 500;

const TURNS: usize = 2000;
const PROMPT_BYTES: usize = 200;
const ANSWER_BYTES: usize = 300;
/// The first and the last turn each stand for the median of this many.
const SAMPLED_TURNS: usize = 51;

/// Do nothing.
#[tool]
async fn work() -> &'static str {
    "done"
}

struct Contender {
    store: TaskStore,
    server: Server,
    http: reqwest::Client,
    /// When the store had been filled.
    filled: SystemTime,
}

impl Contender {
    /// Fills the store with copies of a real task. They are dated ahead, so that pruning leaves them.
    async fn new(store: TaskStore, stored: usize) -> Self {
        let model = ScriptedModel::from_fn(|turn| match turn.messages().len() {
            1 => ScriptedReply::call("work", json!({})),
            _ => ScriptedReply::text("The work is done."),
        });
        let mut registry = ToolRegistry::new();
        registry.register(WorkTool).unwrap();
        let server = A2aServer::new(Client::new(model), registry).with_store(store.clone());
        let server = server.serve("127.0.0.1:0", &Access::new()).await.unwrap();
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let contender = Self { store, server, http, filled: SystemTime::now() };

        let tasks = contender.store.backend("modis");
        let sample = tasks.get(&contender.one_task().await).await.unwrap().unwrap();
        let copy = async |number: usize| {
            let mut task = sample.clone();
            (task.id, task.context_id) = (format!("0-{number:034}"), format!("0-{number:034}"));
            (task.message_id, task.status_time) = (scattered_id(), sample.status_time + 86_400_000);
            tasks.insert(&task, Duration::ZERO).await.unwrap();
        };
        stream::iter(0..stored).for_each_concurrent(256, copy).await;
        contender
    }

    async fn one_task(&self) -> String {
        send(&self.http, &self.server, "", "Work.").await
    }

    /// Gives tasks a second, and then takes the store back to its size.
    async fn round(&self) -> f64 {
        let start = Instant::now();
        stream::iter(0..TASKS_A_ROUND)
            .for_each_concurrent(CALLERS, async |_| drop(self.one_task().await))
            .await;
        let rate = TASKS_A_ROUND as f64 / start.elapsed().as_secs_f64();
        self.store.prune(self.filled + Duration::from_secs(3600)).await.unwrap();
        rate
    }
}

/// Completes a task, in a new context if `context` is empty, and gives its id.
async fn send(http: &reqwest::Client, server: &Server, context: &str, text: &str) -> String {
    let parts = json!([{"text": text}]);
    let message = json!({"messageId": scattered_id(), "contextId": context, "role": "ROLE_USER", "parts": parts});
    let body =
        json!({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}});
    let request = http.post(server.url() + "/a2a").header("A2A-Version", "1.0");
    let response: Value = request.json(&body).send().await.unwrap().json().await.unwrap();
    let task = &response["result"]["task"];
    assert_eq!(task["status"]["state"], "TASK_STATE_COMPLETED", "{response}");
    task["id"].as_str().unwrap().to_owned()
}

/// Text that a database cannot compress to nothing.
fn words(bytes: usize) -> String {
    let ids: Vec<_> = (0..=bytes / 32).map(|_| scattered_id()).collect();
    ids.join(" ")[..bytes].to_owned()
}

/// Holds one conversation, and compares the store's work in its last turns with that in its first.
async fn converse(name: &str, store: TaskStore) {
    let model = ScriptedModel::from_fn(|_| ScriptedReply::text(words(ANSWER_BYTES)));
    let (meter, http) = (Meter::default(), reqwest::Client::builder().no_proxy().build().unwrap());
    let server = A2aServer::new(Client::new(model), ToolRegistry::new());
    let server = server.with_store(meter.around(store)).serve("127.0.0.1:0", &Access::new()).await;
    let (server, mut turns) = (server.unwrap(), Vec::new());
    for _ in 0..TURNS {
        let start = Instant::now();
        send(&http, &server, "one", &words(PROMPT_BYTES)).await;
        let Work { time, bytes } = meter.take();
        turns.push([time.as_secs_f64() * 1e3, bytes as f64, start.elapsed().as_secs_f64() * 1e3]);
    }
    server.shutdown().await;
    let first_and_last = |figure: usize| {
        [&turns[..SAMPLED_TURNS], &turns[TURNS - SAMPLED_TURNS..]].map(|some| {
            let mut figures: Vec<_> = some.iter().map(|turn| turn[figure]).collect();
            *figures.select_nth_unstable_by(SAMPLED_TURNS / 2, f64::total_cmp).1
        })
    };
    for (figure, what) in ["ms in the store", "bytes to and from the store"].into_iter().enumerate()
    {
        let [first, last] = first_and_last(figure);
        report(&format!("{name}: {what}, last turn ({last:.1}) over first"), last / first, 2.0);
    }
    let [first, last] = first_and_last(2);
    println!("{name}: a whole turn takes {first:.1} ms at first and {last:.1} ms at last");
}

async fn conversations() {
    let report_size = |name: &str, bytes: f64| {
        let text = (TURNS * (PROMPT_BYTES + ANSWER_BYTES)) as f64;
        report(
            &format!("{name}: stored bytes ({bytes}) over those of the text"),
            bytes / text,
            10.0,
        );
    };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tasks.db");
    converse("sqlite", TaskStore::sqlite(&file).await.unwrap()).await;
    // The log goes into the file when the store's thread closes it.
    while file.with_extension("db-wal").exists() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    report_size("sqlite", file.metadata().unwrap().len() as f64);

    let url = postgres::CLUSTER.new_database() + "?sslmode=disable";
    converse("postgres", TaskStore::postgres(&url).await.unwrap()).await;
    let size = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables";
    report_size("postgres", postgres::psql(&url, size).parse().unwrap());
}

/// Like the random ids of real callers, it may fall anywhere in an index.
fn scattered_id() -> String {
    static MADE: AtomicUsize = AtomicUsize::new(1);
    let number = MADE.fetch_add(1, Ordering::Relaxed) as u128;
    format!("{:032x}", number.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835))
}

async fn compare(name: &str, small: TaskStore, large: TaskStore) {
    let contenders = [Contender::new(small, 1_000).await, Contender::new(large, 100_000).await];
    let mut rates = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (contender, rates) in contenders.iter().zip(&mut rates) {
            rates.push(contender.round().await);
        }
    }
    let [small, large] =
        rates.map(|mut rates| *rates.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1);
    println!("{name}: {small:.0} tasks a second with 1,000 stored, {large:.0} with 100,000");
    report(&format!("{name}: percent slower with 100,000"), 100.0 * (1.0 - large / small), 20.0);
}

#[tokio::main]
async fn main() {
    let chosen = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let is_chosen = |name: &str| chosen.as_ref().is_none_or(|chosen| chosen == name);
    if is_chosen("conversation") {
        conversations().await;
    }
    if is_chosen("memory") {
        compare("memory", TaskStore::memory(), TaskStore::memory()).await;
    }
    if is_chosen("sqlite") {
        let folder = tempfile::tempdir().unwrap();
        let open = async |name: &str| TaskStore::sqlite(folder.path().join(name)).await.unwrap();
        compare("sqlite", open("small.db").await, open("large.db").await).await;
    }
    if is_chosen("postgres") {
        let open = async || {
            TaskStore::postgres(&(postgres::CLUSTER.new_database() + "?sslmode=disable"))
                .await
                .unwrap()
        };
        compare("postgres", open().await, open().await).await;
    }
}
