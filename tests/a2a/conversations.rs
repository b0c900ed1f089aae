//! How conversations are stored: each message once, and each agent's apart.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, ScriptedModel, ScriptedReply};
use modis_tools::store::backend::TaskRecord;
use modis_tools::{ToolContext, ToolRegistry, tool};
use serde_json::{Value, json};

use crate::meter::Meter;
use crate::support::*;

on_every_store!(
    a_turn_costs_the_same_late_in_a_conversation,
    another_replica_reads_each_branch_whole,
    state_that_stays_the_same_is_stored_once,
    a_conversation_is_pruned_with_its_last_task,
    agents_on_one_store_keep_their_own_tasks,
);

/// The bytes of a task's conversation that lie outside the tasks' rows.
async fn piece_bytes(storage: &Storage, task: &Value) -> usize {
    let context_id = task["contextId"].as_str().unwrap().to_owned();
    let record = TaskRecord { context_id, ..TaskRecord::default() };
    let pieces = storage.store().pieces(&record, 1..=i64::MAX).await.unwrap();
    pieces.iter().map(|piece| piece.body.len()).sum()
}

async fn a_turn_costs_the_same_late_in_a_conversation(storage: Storage) {
    // A call in each turn makes the run's sorted list of ids grow too.
    let model = ScriptedModel::from_fn(|turn| match turn.messages().len() % 4 {
        1 => ScriptedReply::call("note", json!({})),
        _ => ScriptedReply::text(format!("{:300}", turn.messages().len())),
    });
    let (meter, mut registry) = (Meter::default(), ToolRegistry::new());
    registry.include(Desk::new()).unwrap();
    let agent = A2aServer::new(Client::new(model), registry).with_name(AGENT);
    let (server, api) = start(agent.with_store(meter.around(storage.0.clone()))).await;
    let (mut moved, mut stored, mut task) = (Vec::new(), Vec::new(), Value::Null);
    for turn in 0..60 {
        task = api.send(with(message(&"q".repeat(200)), "contextId", "one")).await;
        assert_eq!(answer(&task).trim(), (4 * turn + 3).to_string());
        moved.push(meter.take().bytes);
        stored.push(piece_bytes(&storage, &task).await);
    }
    let least = |turns: &[usize]| *turns.iter().min().unwrap();
    assert!(least(&moved[50..]) < least(&moved[5..15]) * 11 / 10, "{moved:?}");
    assert!(stored[59] < stored[29] * 21 / 10, "{stored:?}");

    server.shutdown().await;
    let (_server, api) = start(storage.server(&Desk::new())).await;
    assert_eq!(answer(&api.send(after(&task, "end")).await).matches(" | ").count(), 60);
}

async fn another_replica_reads_each_branch_whole(storage: Storage) {
    let desk = Desk::new();
    let long = "x".repeat(20_000);
    let (server, api) = start(storage.server(&desk)).await;
    let first = api.send(message(&long)).await;
    let waiting = api.send(after(&first, "/note /delete")).await;
    api.send(after(&first, "aside")).await;
    let answered = api.send(reply_to(&waiting, "yes")).await;
    assert_eq!(answer(&answered), format!("{long} | /note /delete => note, delete"));
    let expected = format!("{long} | /note /delete | aside | more");
    assert_eq!(answer(&api.send(after(&first, "more")).await), format!("{expected} => "));

    server.shutdown().await;
    let (_server, api) = start(storage.server(&desk)).await;
    assert_eq!(answer(&api.send(after(&first, "last")).await), format!("{expected} | last => "));
    assert!(piece_bytes(&storage, &first).await > 20_000);
}

/// Add a long line to the conversation's notes, and give their length.
#[tool]
async fn jot(context: &ToolContext) -> anyhow::Result<usize> {
    let notes = context.stored_state::<Mutex<String>>("notes")?;
    let mut notes = notes.lock().unwrap();
    notes.push_str(&"n".repeat(10_000));
    Ok(notes.len())
}

async fn state_that_stays_the_same_is_stored_once(storage: Storage) {
    let replica = async || {
        let mut registry = ToolRegistry::new();
        registry.register(JotTool).unwrap();
        let agent = A2aServer::new(Client::new(ScriptedModel::from_fn(obey)), registry);
        start(agent.with_name(AGENT).with_store(storage.0.clone())).await
    };
    let (server, api) = replica().await;
    let mut task = api.send(message("/jot")).await;
    for prompt in ["a", "b", "/jot", "c", "d", "e"] {
        task = api.send(after(&task, prompt)).await;
    }
    let row = storage.store().get(task["id"].as_str().unwrap()).await.unwrap().unwrap().run;
    assert!(row.len() < 1000 && piece_bytes(&storage, &task).await < 40_000, "{row}");
    server.shutdown().await;
    let (_server, api) = replica().await;
    assert!(answer(&api.send(after(&task, "/jot")).await).ends_with("=> 30000"));
}

async fn a_conversation_is_pruned_with_its_last_task(storage: Storage) {
    let prune =
        async || storage.0.prune(SystemTime::now() + Duration::from_secs(60)).await.unwrap();
    let (server, api) = start(storage.server(&Desk::new())).await;
    let first = api.send(message("one")).await;
    api.send(after(&first, "two")).await;
    let waiting = api.send(after(&first, "/delete")).await;
    server.shutdown().await;
    assert_eq!(prune().await, 2);

    let (_server, api) = start(storage.server(&Desk::new())).await;
    assert_eq!(answer(&api.send(reply_to(&waiting, "yes")).await), "one | two | /delete => delete");
    assert_eq!((prune().await, piece_bytes(&storage, &first).await), (1, 0));
    assert_eq!(answer(&api.send(after(&first, "anew")).await), "anew => ");
    assert_eq!(answer(&api.send(after(&first, "on")).await), "anew | on => ");
}

async fn agents_on_one_store_keep_their_own_tasks(storage: Storage) {
    let (busy, idle) = (Desk::new(), Desk::new());
    let (_first, reviewer) = start(storage.server(&busy).with_max_running_tasks(1)).await;
    let other = storage.server(&idle).with_name("Builder").with_retention(Duration::from_millis(1));
    let (_second, builder) = start(other).await;
    let hello = with(message("hello"), "contextId", "shared");
    let done = reviewer.send(hello.clone()).await;
    reviewer.submit(message("/wait")).await;
    busy.has_done("wait").await;
    let queued = reviewer.submit(message("/note")).await;

    // The builder claims this one, which is later than the reviewer's, and then prunes it.
    let own = builder.submit(hello).await;
    assert_ne!(own["id"], done["id"]);
    let is_pruned =
        async || (builder.call("ListTasks", json!({})).await["totalSize"] == 0).then_some(());
    eventually("the builder's task is pruned", is_pruned).await;
    for method in ["GetTask", "CancelTask"] {
        assert_eq!(builder.error_code(method, json!({"id": queued["id"]})).await, -32001);
    }
    assert_eq!((state(&reviewer.get(&queued).await), idle.log()), ("SUBMITTED", vec![]));
    busy.open_gate();
    assert_eq!(answer(&reviewer.send(after(&done, "again")).await), "hello | again => ");
}
