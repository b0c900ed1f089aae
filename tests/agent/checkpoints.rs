//! Storing a run at every step, and resuming from any of them.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use modis_tools::agent::{Client, Run, RunErrorKind, ScriptedModel, ScriptedReply, Status};
use modis_tools::{Answer, CallStatus, Order};
use serde_json::json;

use crate::support::{Log, assert_contains, desk, note, only_request, pay, stored};

/// Calls three tools and then answers, in whichever process it is asked.
fn client() -> Client {
    Client::new(ScriptedModel::from_fn(|turn| match turn.messages().len() {
        1 => ScriptedReply::calls([note("a"), ("light", json!({})), note("b")]),
        _ => ScriptedReply::text("Done."),
    }))
}

#[tokio::test]
async fn every_checkpoint_resumes_without_repeating_a_finished_call() {
    let ((registry, log), checkpoints) = (desk(), Log::new());
    let record = checkpoints.recorder();
    let ask = client().ask("Go.", &registry).on_checkpoint(move |run| {
        record((stored(&run), log.all().len()));
        async { Ok::<_, Infallible>(()) }
    });
    ask.await.unwrap();

    // The calls that had run by then, those that run on resuming, and the one that is interrupted.
    let expected: [(usize, &[&str], Option<usize>); 8] = [
        (0, &["note a", "light", "note b"], None),
        (0, &["light", "note b"], Some(0)),
        (1, &["light", "note b"], None),
        (1, &["light", "note b"], None),
        (2, &["note b"], None),
        (2, &[], Some(2)),
        (3, &[], None),
        (3, &[], None),
    ];
    assert_eq!(checkpoints.all().len(), expected.len());
    for ((checkpoint, had_run), expected) in checkpoints.all().into_iter().zip(expected) {
        let (registry, log) = desk();
        let run = client().resume(checkpoint, &registry).await.unwrap();
        let interrupted =
            run.results().iter().position(|it| it.status() == CallStatus::Interrupted);
        assert_eq!((had_run, interrupted), (expected.0, expected.2));
        assert_eq!(log.all(), expected.1);
        assert_eq!((run.status(), run.turns(), run.messages().len()), (Status::Done, 2, 6));
    }
}

#[tokio::test]
async fn a_failed_checkpoint_stops_the_run_and_loses_nothing() {
    for (order, failing) in
        [Order::Safe, Order::Concurrent].into_iter().flat_map(|it| (0..8).map(move |n| (it, n)))
    {
        let ((mut registry, log), count) = (desk(), AtomicUsize::new(0));
        registry.set_order(order);
        let ask = client().ask("Go.", &registry).on_checkpoint(move |_| {
            let number = count.fetch_add(1, SeqCst);
            assert!(number <= failing, "a checkpoint followed the one that failed");
            async move { if number == failing { Err("the disk is full") } else { Ok(()) } }
        });
        let error = ask.await.unwrap_err();
        assert_eq!(error.kind(), RunErrorKind::Checkpoint);
        assert_contains(&error, "the disk is full");
        assert_eq!(log.all().len(), (failing / 2).min(3));

        let run = client().resume(stored(error.run()), &registry).await.unwrap();
        assert!(run.results().iter().all(|result| result.is_ok()));
        assert_eq!(log.all(), ["note a", "light", "note b"]);
    }
}

#[tokio::test]
async fn overlapping_calls_are_stored_one_at_a_time() {
    let ((mut registry, _), steps) = (desk(), Log::new());
    registry.set_order(Order::Concurrent);
    let log = steps.clone();
    let ask = client().resume(stored(&Run::new("Go.")), &registry).on_checkpoint(move |_| {
        let log = log.clone();
        async move {
            log.push("begin");
            tokio::task::yield_now().await;
            log.push("end");
            Ok::<_, Infallible>(())
        }
    });
    ask.await.unwrap();
    assert_eq!(steps.all(), ["begin", "end"].repeat(8));
}

#[tokio::test]
async fn an_approved_call_that_was_in_flight_does_not_run_again() {
    let ((registry, log), checkpoints) = (desk(), Log::new());
    let client =
        Client::new(ScriptedModel::new().calls_together([pay(5)]).says("Paid.").says("Unsure."));
    let mut run = client.ask("Pay.", &registry).await.unwrap();
    run.answer(&only_request(&run), Answer::accept()).unwrap();
    let record = checkpoints.recorder();
    let ask = client.resume(run, &registry).on_checkpoint(move |run| {
        record(stored(&run));
        async { Ok::<_, Infallible>(()) }
    });
    ask.await.unwrap();

    let run = client.resume(checkpoints.all().remove(0), &registry).await.unwrap();
    assert_contains(run.results()[0].content(), "interrupted");
    assert_eq!(log.all(), ["pay 5"]);
}

#[tokio::test]
async fn the_last_checkpoint_is_the_run_that_comes_back() {
    let noting = || ScriptedModel::new().calls_together([note("a")]);
    let one_turn = modis_tools::agent::Budget::new().with_max_turns(1);
    for (client, status) in [
        (Client::new(noting().says("Done.")), json!("done")),
        (Client::new(ScriptedModel::new().calls_together([pay(5)])), json!("pending")),
        (Client::new(noting()).with_budget(one_turn), json!({"incomplete": "turns"})),
        (Client::new(ScriptedModel::new().fails("No credit.")), json!("running")),
    ] {
        let saved = Log::new();
        let save = saved.recorder();
        let ask = client.ask("Go.", &desk().0).on_checkpoint(move |run| {
            save(json!(run));
            async { Ok::<_, Infallible>(()) }
        });
        let run = json!(ask.await.unwrap_or_else(|error| error.into_run()));
        assert_eq!((saved.all().last(), &run["status"]), (Some(&run), &status));
    }
}
