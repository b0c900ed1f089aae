//! Leases, takeovers, drains and pruning, on every store.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use modis_tools::store::TaskState;
use modis_tools::store::backend::TaskRecord;
use serde_json::{Value, json};

use crate::support::*;

const LONG: Duration = Duration::from_secs(3600);

on_every_store!(
    a_lease_has_one_holder,
    calls_in_flight_are_reported_or_repeated,
    a_replica_that_lost_its_lease_stops,
    a_drain_hands_over_between_steps,
    a_step_that_keeps_crashing_is_given_up,
    only_old_final_tasks_are_pruned,
);

pub(crate) fn record(name: usize, state: TaskState, status_time: i64) -> TaskRecord {
    let (id, context_id, message_id) = (name.to_string(), name.to_string(), name.to_string());
    TaskRecord { id, context_id, message_id, state, status_time, ..TaskRecord::default() }
}

/// Changes a task behind its replica's back.
pub(crate) async fn tamper(
    storage: &Storage,
    task: &Value,
    lease: Duration,
    change: impl FnOnce(&mut TaskRecord),
) {
    let mut record = storage.store().get(task["id"].as_str().unwrap()).await.unwrap().unwrap();
    record.revision += 1;
    change(&mut record);
    assert!(storage.store().update(&record, None, lease).await.unwrap());
}

async fn a_lease_has_one_holder(storage: Storage) {
    let store = storage.store();
    for name in 0..40 {
        assert_eq!(store.insert(&record(name, TaskState::Submitted, 0), LONG).await.unwrap(), None);
    }
    assert_eq!(store.waiting().await.unwrap(), 40);
    let claims =
        join_all(["a", "b", "c", "d"].map(|holder| store.claim(holder, &[], 10, LONG))).await;
    let claimed: Vec<_> = claims.into_iter().flat_map(Result::unwrap).collect();
    assert_eq!(claimed.len(), 40);
    assert_eq!(claimed.iter().map(|task| &task.id).collect::<HashSet<_>>().len(), 40);
    assert_eq!(store.claim("e", &[], 10, LONG).await.unwrap(), []);
    assert_eq!(store.waiting().await.unwrap(), 0);

    let mut mine = claimed[0].clone();
    let ids = [mine.id.clone(), claimed[39].id.clone()];
    assert_eq!(store.renew("a", &ids, Duration::ZERO).await.unwrap(), ids[..1]);
    assert_eq!(store.claim("a", &ids, 10, LONG).await.unwrap(), []);
    let taken = eventually("the lease runs out", async || {
        store.claim("e", &[], 10, LONG).await.unwrap().pop()
    })
    .await;
    assert_eq!((&taken.id, taken.takeovers, taken.state), (&mine.id, 1, TaskState::Working));
    mine.revision += 1;
    assert!(!store.update(&mine, None, LONG).await.unwrap());
    assert!(store.renew("a", &ids, LONG).await.unwrap().is_empty());
}

async fn calls_in_flight_are_reported_or_repeated(storage: Storage) {
    let (before, since) = (Desk::new(), Desk::new());
    let (server, api) = start(storage.server(&before).with_drain_timeout(Duration::ZERO)).await;
    let unsafe_task = api.submit(message("/note /wait")).await;
    let safe_task = api.submit(message("/note /watch")).await;
    before.has_done("wait").await;
    before.has_done("watch").await;
    server.shutdown().await;

    since.open_gate();
    let (_server, api) = start(storage.server(&since)).await;
    assert!(answer(&api.settled(&unsafe_task).await).contains("interrupted"));
    assert_eq!(answer(&api.settled(&safe_task).await), "/note /watch => note, watched");
    assert_eq!(since.log(), ["watch"]);
}

async fn a_replica_that_lost_its_lease_stops(storage: Storage) {
    let desk = Desk::new();
    let (server, api) = start(storage.server(&desk)).await;
    let task = api.submit(message("/watch /note")).await;
    desk.has_done("watch").await;
    tamper(&storage, &task, LONG, |record| record.holder = "another".to_owned()).await;
    let id = task["id"].as_str().unwrap();
    let taken = storage.store().get(id).await.unwrap();

    desk.open_gate();
    server.shutdown().await;
    assert_eq!(desk.log(), ["watch"]);
    assert_eq!(storage.store().get(id).await.unwrap(), taken);
}

async fn a_drain_hands_over_between_steps(storage: Storage) {
    let (before, since) = (Desk::new(), Desk::new());
    let (server, api) =
        start(storage.server(&before).with_lease(LONG).with_drain_timeout(LONG)).await;
    let task = api.submit(message("/wait /note")).await;
    before.has_done("wait").await;
    let drained = tokio::spawn(server.shutdown());
    let is_refused = async || {
        let response = api.request("SendMessage", json!({"message": message("late")})).send().await;
        (response.unwrap().status() == 503).then_some(())
    };
    eventually("new tasks are refused", is_refused).await;
    assert_eq!(state(&api.get(&task).await), "WORKING");

    // Into the second half of the drain, with no request of ours under way to time out.
    tokio::time::pause();
    tokio::time::advance(LONG / 2 + Duration::from_secs(1)).await;
    // On the paused clock this ends once all that was due has run.
    tokio::time::sleep(Duration::from_millis(1)).await;
    tokio::time::resume();
    before.open_gate();
    drained.await.unwrap();

    let (_server, api) = start(storage.server(&since)).await;
    assert_eq!(answer(&api.settled(&task).await), "/wait /note => passed, note");
    assert_eq!((before.log(), since.log()), (vec!["wait"], vec!["note"]));
}

async fn a_step_that_keeps_crashing_is_given_up(storage: Storage) {
    let desk = Desk::new();
    let (_server, api) = start(storage.server(&desk)).await;
    let task = api.submit(message("/watch")).await;
    desk.has_done("watch").await;
    let crashed =
        |record: &mut TaskRecord| (record.holder, record.takeovers) = ("dead".to_owned(), 20);
    tamper(&storage, &task, Duration::ZERO, crashed).await;
    assert!(said(&api.settled(&task).await).contains("given up"));
    assert_eq!(desk.log(), ["watch"]);
}

async fn only_old_final_tasks_are_pruned(storage: Storage) {
    let store = storage.store();
    let mut tasks: Vec<_> = (0..1100).map(|name| record(name, TaskState::Completed, 5)).collect();
    tasks.extend([record(2000, TaskState::InputRequired, 5), record(2001, TaskState::Failed, 10)]);
    for some in tasks.chunks(100) {
        assert!(
            join_all(some.iter().map(|task| store.insert(task, LONG)))
                .await
                .iter()
                .all(Result::is_ok)
        );
    }
    assert_eq!(
        storage.0.prune(SystemTime::UNIX_EPOCH + Duration::from_millis(10)).await.unwrap(),
        1100
    );
    assert!(store.get("2001").await.unwrap().is_some());
    assert_eq!(store.insert(&tasks[0], LONG).await.unwrap(), None);

    let _server = start(storage.server(&Desk::new()).with_retention(LONG)).await;
    eventually("the server prunes", async || {
        store.get("2001").await.unwrap().is_none().then_some(())
    })
    .await;
    assert!(store.get("2000").await.unwrap().is_some());
}
