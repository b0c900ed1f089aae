//! Scripts in an agent's run.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use modis_tools::agent::{Budget, Client, Event, Limit, Run, ScriptedModel, Status};
use modis_tools::{Answer, CallStatus, ToolRegistry};
use serde_json::json;

use crate::support::*;

fn scripting(code: &str) -> ScriptedModel {
    ScriptedModel::new().calls("script_run", json!({ "code": code })).says("Done.")
}

#[tokio::test]
async fn inner_calls_are_charged_once_and_are_events() {
    let ((registry, shop), events) = (shop(), Arc::new(Mutex::new(Vec::new())));
    let code =
        "await tools.pay({cents: 1}); for (const _ of 'abcde') await tools.note({text: 'a'});";
    let client = Client::new(scripting(code)).with_budget(Budget::new().with_max_tool_calls(4));
    let mut run = client.ask("Go.", &registry).await.unwrap();
    let request = run.requests()[0].id().to_owned();
    run.answer(&request, Answer::accept()).unwrap();

    let heard = events.clone();
    let resuming = client.resume(run, &registry).on_event(move |event| {
        if let Event::CallFinished(result) = event {
            heard.lock().unwrap().push(format!("{} {}", result.name(), result.status()));
        }
    });
    let run = resuming.await.unwrap();
    assert_eq!(shop.ran(), ["pay 1", "note a", "note a"]);
    assert_eq!((run.status(), run.usage().tool_calls()), (Status::Incomplete(Limit::ToolCalls), 4));
    let expected = [
        "pay succeeded",
        "note succeeded",
        "note succeeded",
        "note not_started",
        "script.run failed",
    ];
    assert_eq!(*events.lock().unwrap(), expected);
}

/// A served task goes on from its last checkpoint, so each is a point at which it could have crashed.
#[tokio::test]
async fn no_checkpoint_repeats_a_call_that_may_have_had_effects() {
    let ((registry, _), checkpoints) = (shop(), Arc::new(Mutex::new(Vec::new())));
    let code =
        "await tools.note({text: 'a'}); await tools.pay({cents: 1}); await tools.note({text: 'b'})";
    let (client, mut run) = (Client::new(scripting(code)), Run::new("Go."));
    while run.status() != Status::Done {
        if let Some(request) = run.requests().first().map(|request| request.id().to_owned()) {
            run.answer(&request, Answer::accept()).unwrap();
        }
        let saved = checkpoints.clone();
        let resuming = client.resume(run, &registry).on_checkpoint(move |run| {
            saved.lock().unwrap().push(json!(run));
            async { Ok::<_, Infallible>(()) }
        });
        run = resuming.await.unwrap();
    }

    let checkpoints = checkpoints.lock().unwrap().clone();
    let mut interrupted = 0;
    // The first is from before the script started.
    for checkpoint in checkpoints.into_iter().skip(1) {
        let ((registry, shop), client) = (shop(), Client::new(ScriptedModel::new().says("Done.")));
        let run =
            client.resume(serde_json::from_value(checkpoint).unwrap(), &registry).await.unwrap();
        assert!(shop.ran().is_empty());
        interrupted +=
            run.results().iter().filter(|it| it.status() == CallStatus::Interrupted).count();
    }
    assert_eq!(interrupted, 2);
}

#[tokio::test]
async fn a_script_over_fifty_records_sends_under_a_tenth_of_the_bytes() {
    async fn bytes_sent(model: ScriptedModel, registry: &ToolRegistry) -> usize {
        let run = Client::new(model.clone()).ask("What do they come to?", registry).await.unwrap();
        assert!(run.results().iter().all(|result| result.is_ok()));
        model.requests().iter().map(|request| request.to_string().len()).sum()
    }
    let (registry, shop) = shop();
    let code = "let sum = 0; for (let id = 0; id < 50; id++) sum += (await tools.orders_lookup({id})).total; return sum";
    let scripted =
        bytes_sent(scripting(code), &registry.subset(["script.run", "orders.*"]).unwrap()).await;
    // All fifty in one reply is the least that plain calls can send.
    let lookups = (0..50).map(|id| ("orders_lookup", json!({ "id": id })));
    let model = ScriptedModel::new().calls_together(lookups).says("Done.");
    let plain = bytes_sent(model, &registry.subset(["orders.*"]).unwrap()).await;
    println!("{scripted} bytes with a script, {plain} with plain calls");
    assert_eq!(shop.ran().len(), 100);
    assert!(scripted * 10 < plain, "{scripted} against {plain}");
}

#[tokio::test]
async fn a_script_that_is_given_up_tells_the_model_what_it_did() {
    let (registry, _) = shop();
    let client =
        Client::new(scripting("await tools.note({text: 'a'}); await tools.pay({cents: 1})"));
    let run = client.ask("Go.", &registry).await.unwrap();
    let run = client.resume(run.follow_up("Hold on."), &registry).await.unwrap();
    let told = run.messages()[2]["content"].as_str().unwrap();
    let account = "1. note({\"text\":\"a\"}): ok\n2. pay({\"cents\":1}): stopped at a question";
    assert!(told.ends_with(account), "{told}");
}
