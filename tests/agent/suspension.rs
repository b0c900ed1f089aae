//! Runs that wait for a person.

use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

use modis_tools::agent::{Agent, Client, Event, Run, ScriptedModel, Status};
use modis_tools::{Answer, Decision, Request};
use serde_json::json;

use crate::support::{Log, assert_contains, contents, desk, note, only_request, pay, stored, task};

fn paying() -> Client {
    Client::new(
        ScriptedModel::new().calls_together([note("before"), pay(5), note("after")]).says("Done."),
    )
}

#[tokio::test]
async fn with_a_handler_the_run_asks_and_goes_on() {
    let (mut registry, log) = desk();
    registry.wait_for(|_| async { Answer::accept() });
    assert_eq!(paying().ask("Pay.", &registry).await.unwrap().status(), Status::Done);
    assert_eq!(log.all(), ["note before", "pay 5", "note after"]);
}

#[tokio::test]
async fn a_run_is_suspended_in_one_process_and_resumed_in_another() {
    let (registry, log) = desk();
    if let Some(file) = std::env::var_os("MODIS_TEST_SUSPEND_TO") {
        let run = paying().ask("Pay.", &registry).await.unwrap();
        assert_eq!(log.all(), ["note before"]);
        return std::fs::write(file, serde_json::to_vec(&run).unwrap()).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut first = Command::new(std::env::current_exe().unwrap());
    first.args(["--exact", "suspension::a_run_is_suspended_in_one_process_and_resumed_in_another"]);
    let output = first.env("MODIS_TEST_SUSPEND_TO", file.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");

    let mut run: Run = serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
    assert_eq!((run.status(), run.requests()[0].kind()), (Status::Pending, "approval"));
    run.answer(&only_request(&run), Answer::accept()).unwrap();
    let run = Client::new(ScriptedModel::new().says("Done.")).resume(run, &registry).await.unwrap();
    assert_eq!(log.all(), ["pay 5", "note after"]);
    assert_eq!((run.status(), contents(&run)), (Status::Done, vec!["noted", "paid 5", "noted"]));
    assert_eq!((run.usage().turns(), run.usage().tool_calls()), (2, 3));
}

#[tokio::test]
async fn a_declined_request_reaches_the_model_as_such() {
    let (client, (registry, log)) = (paying(), desk());
    let mut run = client.ask("Pay.", &registry).await.unwrap();
    run.answer(&only_request(&run), Answer::decline()).unwrap();
    let run = client.resume(stored(&run), &registry).await.unwrap();
    assert_contains(&run.messages()[3]["content"], "declined: Allow `pay` to run?");
    assert_eq!(log.all(), ["note before", "note after"]);
}

#[tokio::test]
async fn an_expired_request_reaches_the_model_as_such_answered_or_not() {
    for is_answered in [false, true] {
        let (mut registry, log) = desk();
        let past = SystemTime::now() - Duration::from_secs(1);
        registry.before_call(move |_| async move {
            Decision::Ask(Request::approval("Now?").with_expiry(past))
        });
        let client = Client::new(ScriptedModel::new().calls_together([note("a")]).says("Oh."));
        let mut run = client.ask("Go.", &registry).await.unwrap();
        if is_answered {
            run.answer(&only_request(&run), Answer::accept()).unwrap();
        }
        let run = client.resume(stored(&run), &registry).await.unwrap();
        assert_contains(&run.messages()[2]["content"], "expired: Now?");
        assert!(log.all().is_empty());
    }
}

#[tokio::test]
async fn an_answer_given_in_time_holds_after_the_expiry() {
    let clerk = Agent::new("clerk", "Notes.").with_tools_named(["note"]);
    let noting = || ScriptedModel::new().calls_together([note("a")]).says("Noted.");
    let lead = Agent::new("lead", "Leads.")
        .with_model(ScriptedModel::new().calls_together([task("clerk")]).says("Done."))
        .with_team([clerk.clone().with_model(noting())]);
    let check = async |agent: Agent| {
        let asking_until = |millis| {
            let (mut registry, log) = desk();
            let expiry = SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
            registry.before_call(move |call| {
                let is_note = call.name() == "note";
                let ask = Decision::Ask(Request::approval("Now?").with_expiry(expiry));
                async move { if is_note { ask } else { Decision::Allow } }
            });
            (registry, log)
        };
        let (future, past) = (99_000_000_000_000, 1_000);
        let mut run = agent.run("Go.", &asking_until(future).0).await.unwrap();
        assert_contains(json!(run), &future.to_string());
        run.answer(&only_request(&run), Answer::accept()).unwrap();
        // Time passes, as far as the stored run can tell.
        let later = json!(run).to_string().replace(&future.to_string(), &past.to_string());
        let (registry, log) = asking_until(past);
        let run = agent.resume(serde_json::from_str(&later).unwrap(), &registry).await.unwrap();
        assert_eq!((run.status(), log.all()), (Status::Done, vec!["note a".into()]));
    };
    tokio::join!(check(clerk.with_model(noting())), check(lead));
}

#[tokio::test]
async fn overlapping_calls_are_answered_one_by_one() {
    let questions = ["Who?", "Why?"].map(|text| ("question", json!({"text": text})));
    let (client, (registry, _)) =
        (Client::new(ScriptedModel::new().calls_together(questions).says("Ah.")), desk());
    let run = client.ask("Ask me.", &registry).await.unwrap();
    let mut run = client.resume(run, &registry).await.unwrap();
    assert_eq!((run.status(), run.requests().len(), run.messages().len()), (Status::Pending, 2, 1));

    run.answer("call_2:1", Answer::accept().with_data("Because")).unwrap();
    let mut run = client.resume(stored(&run), &registry).await.unwrap();
    assert_eq!(run.requests()[0].prompt(), "Who?");
    run.answer(&only_request(&run), Answer::accept().with_data("Me")).unwrap();
    assert_eq!(contents(&client.resume(run, &registry).await.unwrap()), ["Me", "Because"]);
}

#[tokio::test]
async fn an_answer_counts_for_its_own_request_only() {
    let model = ScriptedModel::new().calls_together([pay(5)]).calls_together([pay(5)]);
    let (client, (registry, log)) = (Client::new(model), desk());
    let mut run = client.ask("Pay twice.", &registry).await.unwrap();
    let first = only_request(&run);
    assert_contains(
        run.answer("call_9:1", Answer::accept()).unwrap_err(),
        r#"`call_9:1` is unknown or already answered; the run waits for ["call_1:1"]"#,
    );
    run.answer(&first, Answer::accept()).unwrap();
    assert!(run.answer(&first, Answer::decline()).is_err());

    let mut run = client.resume(run, &registry).await.unwrap();
    assert_eq!((run.status(), log.all()), (Status::Pending, vec!["pay 5".into()]));
    assert!(run.answer(&first, Answer::accept()).is_err());
}

#[tokio::test]
async fn an_answer_does_not_count_for_other_arguments() {
    let (client, (registry, log)) = (paying(), desk());
    let mut run = client.ask("Pay.", &registry).await.unwrap();
    run.answer(&only_request(&run), Answer::accept()).unwrap();
    let mut changed = serde_json::to_value(&run).unwrap();
    changed["open"]["slots"][1]["call"]["function"]["arguments"] = json!(r#"{"amount":5000}"#);
    let run = client.resume(serde_json::from_value(changed).unwrap(), &registry).await.unwrap();
    assert_eq!(run.requests()[0].data().unwrap()["arguments"], json!({"amount": 5000}));
    assert_eq!(log.all(), ["note before"]);
}

#[tokio::test]
async fn a_follow_up_gives_up_the_open_calls() {
    let (client, (registry, log)) = (paying(), desk());
    let run = client.ask("Pay.", &registry).await.unwrap();
    let run = client.resume(run.follow_up("Never mind."), &registry).await.unwrap();
    assert_contains(&run.messages()[3]["content"], "cancelled: Allow `pay` to run?");
    assert_contains(&run.messages()[4]["content"], "never started");
    assert_eq!((&run.messages()[5]["content"], log.all().len()), (&json!("Never mind."), 1));
}

#[tokio::test]
async fn a_blank_follow_up_is_refused_and_gives_up_nothing() {
    let (client, (registry, log)) = (paying(), desk());
    let run = client.ask("Pay.", &registry).await.unwrap();
    let error = client.resume(stored(&run.follow_up(" ")), &registry).await.unwrap_err();
    assert_contains(error.to_string(), "the prompt is empty");
    let mut run = error.into_run();
    run.answer(&only_request(&run), Answer::accept()).unwrap();
    assert_eq!(client.resume(run, &registry).await.unwrap().status(), Status::Done);
    assert_eq!(log.all(), ["note before", "pay 5", "note after"]);
}

#[tokio::test]
async fn a_follow_up_says_that_a_suspended_sub_agent_had_started() {
    let model =
        ScriptedModel::new().calls_together([task("payer")]).calls_together([note("a"), pay(5)]);
    let lead = Agent::new("lead", "Leads.").with_model(model);
    let lead = lead.with_team([Agent::new("payer", "Pays.").with_tools_named(["note", "pay"])]);
    let (registry, log) = desk();
    let run = lead.run("Pay.", &registry).await.unwrap().follow_up("Never mind.");
    assert_contains(&run.messages()[2]["content"], "may have had effects");
    assert_eq!(log.all(), ["note a"]);
}

#[tokio::test]
async fn stored_state_goes_with_the_run_and_its_follow_ups() {
    /// Count the calls of this conversation.
    #[modis_tools::tool]
    async fn count(context: &modis_tools::ToolContext) -> anyhow::Result<u32> {
        let count = context.stored_state::<AtomicU32>("count")?;
        Ok(count.fetch_add(1, Ordering::Relaxed) + 1)
    }
    let (mut registry, _) = desk();
    registry.register(CountTool).unwrap();
    let count = || ("count", json!({}));
    let model = ScriptedModel::new().calls_together([count(), pay(5), count()]).says("Paid.");
    let client = Client::new(model.calls_together([count()]).says("Counted."));

    let mut run = stored(&client.ask("Pay.", &registry).await.unwrap());
    run.answer(&only_request(&run), Answer::accept()).unwrap();
    let run = client.resume(run, &registry).await.unwrap();
    assert_eq!(contents(&run), ["1", "paid 5", "2"]);
    let run = client.resume(stored(&run).follow_up("Again."), &registry).await.unwrap();
    assert_eq!(contents(&run), ["3"]);

    for _ in 0..2 {
        let client = Client::new(ScriptedModel::new().calls_together([count()]).says("Counted."));
        let branch = client.resume(run.clone().follow_up("Again."), &registry).await.unwrap();
        assert_eq!(branch.saved_state()["count"], 4);
    }
}

#[tokio::test]
async fn a_panic_under_the_lock_of_stored_state_does_not_end_the_run() {
    /// Keep a note, and read one.
    #[modis_tools::tool]
    async fn keep(context: &modis_tools::ToolContext, read: usize) -> anyhow::Result<usize> {
        let notes = context.stored_state::<std::sync::Mutex<Vec<usize>>>("notes")?;
        let mut notes = notes.lock().unwrap();
        notes.push(read);
        Ok(notes[read])
    }
    let (mut registry, _) = desk();
    registry.register(KeepTool).unwrap();
    let calls = [0, 9, 1].map(|read| ("keep", json!({ "read": read })));
    let client = Client::new(ScriptedModel::new().calls_together(calls).says("Kept."));
    let run = client.ask("Keep.", &registry).await.unwrap();
    assert_eq!((run.text(), &run.saved_state()["notes"]), ("Kept.", &json!([0, 1])));
}

#[tokio::test]
async fn a_suspension_is_an_event_of_its_own() {
    let (client, events) = (Client::new(ScriptedModel::new().calls_together([pay(5)])), Log::new());
    client.ask("Pay.", &desk().0).on_event(events.recorder()).await.unwrap();
    let events = events.all();
    let [Event::CallStarted(_), Event::CallSuspended { call, request, .. }] = &events[..] else {
        panic!("{events:?}")
    };
    assert_eq!((call.name(), request.id()), ("pay", "call_1:1"));
}
