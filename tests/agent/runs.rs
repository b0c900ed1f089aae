//! One client and its runs: outcomes, events, conversations and cancellation.

use std::sync::atomic::{AtomicU32, Ordering};

use modis_tools::agent::{Client, Event, RunErrorKind, ScriptedModel, Status, ToolChoice};
use modis_tools::{AnyTool, CallStatus, ContentPart, Progress, Session, ToolContext, ToolOutput};
use modis_tools::{ToolRegistry, tool};
use serde_json::json;

use crate::support::{Log, assert_contains, contents, desk, note, stored};

/// Draw a chart.
#[tool]
async fn chart(context: &ToolContext) -> ToolOutput {
    context.progress(Progress::new(1).with_message("drawing"));
    ToolOutput::text("drawn").with_part(ContentPart::from_bytes("image/png", b"png"))
}

/// Count the calls in this conversation.
#[tool]
async fn count(context: &ToolContext) -> u32 {
    context.state::<AtomicU32>().fetch_add(1, Ordering::SeqCst) + 1
}

#[tokio::test]
async fn a_run_has_its_text_calls_files_and_counts_before_and_after_storing() {
    let (mut registry, _) = desk();
    registry.register(ChartTool).unwrap();
    let calls =
        [("weather_now", json!({"city": "Oslo"})), ("chart", json!({})), ("nope", json!({}))];
    let model = ScriptedModel::new().calls_together(calls).says("Wet.");
    let run = Client::new(model).ask("Weather?", &registry).await.unwrap();

    for run in [stored(&run), run] {
        assert_eq!((run.status(), run.text(), run.turns()), (Status::Done, "Wet.", 2));
        let [weather, _, unknown] = run.results() else { panic!("{run:?}") };
        assert_eq!((weather.name(), weather.call().name()), ("weather.now", "weather_now"));
        assert_eq!(
            (weather.call().arguments(), weather.content()),
            (r#"{"city":"Oslo"}"#, "Rain in Oslo")
        );
        assert_eq!(unknown.status(), CallStatus::NotStarted);
        assert_eq!(run.files().map(|file| file.bytes().unwrap()).collect::<Vec<_>>(), [b"png"]);
        assert_eq!((run.usage().turns(), run.usage().tool_calls()), (2, 3));
    }
}

#[tokio::test]
async fn events_come_in_order() {
    let (mut registry, events) = (ToolRegistry::new(), Log::new());
    registry.register(ChartTool).unwrap();
    let client = Client::new(ScriptedModel::new().calls("chart", json!({})).says("Here."));
    client.ask("Draw.", &registry).on_event(events.recorder()).await.unwrap();
    let describe = |event| match event {
        Event::CallStarted(call) => format!("started {}", call.name()),
        Event::Progress { call, progress, .. } => {
            format!("{} is {}", call.name(), progress.message().unwrap())
        }
        Event::CallFinished(result) => result.content().to_owned(),
        Event::Text(text) => text,
        other => panic!("{other:?}"),
    };
    let heard: Vec<_> = events.all().into_iter().map(describe).collect();
    assert_eq!(heard, ["started chart", "chart is drawing", "drawn", "Here."]);
}

#[tokio::test]
async fn a_follow_up_keeps_the_messages_and_the_tools_state_and_a_new_conversation_does_not() {
    let mut registry = ToolRegistry::new();
    registry.register(CountTool).unwrap();
    let model =
        (0..3).fold(ScriptedModel::new(), |it, _| it.calls("count", json!({})).says("Counted."));
    let client = Client::new(model);
    let first = client.ask("Count.", &registry).await.unwrap();
    let second = client.resume(first.follow_up("Again."), &registry).await.unwrap();
    assert_eq!((contents(&second), second.turns(), second.messages().len()), (vec!["2"], 2, 8));
    assert_eq!(contents(&client.ask("Count.", &registry).await.unwrap()), ["1"]);
}

#[tokio::test]
async fn a_client_follows_changes_to_the_registry() {
    let model = ScriptedModel::new().says("1").says("2");
    let (client, mut registry) = (Client::new(model.clone()), ToolRegistry::new());
    for description in ["Old.", "New."] {
        registry.replace(AnyTool::new(CountTool).with_description(description)).unwrap();
        client.ask("Hello", &registry).await.unwrap();
        let request = model.requests().pop().unwrap();
        assert_eq!(request["tools"][0]["function"]["description"], description);
    }
}

#[tokio::test]
async fn cancelling_reaches_the_tool_and_leaves_a_history_to_go_on_from() {
    let ((registry, log), session) = (desk(), Session::new());
    let client = Client::new(
        ScriptedModel::new().calls_together([("hang", json!({})), note("late")]).says("Oh."),
    );
    let running = tokio::spawn(client.ask("Wait.", &registry).with_session(&session).into_future());
    // On this one thread, the run goes as far as it can before the test does.
    tokio::task::yield_now().await;
    session.cancel();
    let run = running.await.unwrap().unwrap();

    assert_eq!((run.status(), log.all()), (Status::Cancelled, vec!["hang was cancelled".into()]));
    let statuses: Vec<_> = run.results().iter().map(|result| result.status()).collect();
    assert_eq!(statuses, [CallStatus::Interrupted, CallStatus::NotStarted]);
    assert_eq!(client.resume(run, &registry).await.unwrap().text(), "Oh.");
}

#[tokio::test]
async fn no_write_starts_while_a_timed_out_thread_still_runs() {
    /// Block a thread until the test is over.
    #[tool(timeout = "500ms")]
    fn stuck(context: &ToolContext) {
        context.value::<std::sync::Barrier>().unwrap().wait();
    }
    let (mut registry, log) = desk();
    registry.register(StuckTool).unwrap();
    registry.session().insert(std::sync::Barrier::new(2));
    let model = ScriptedModel::new().calls_together([("stuck", json!({})), note("a")]).says("Oh.");
    let run = Client::new(model).ask("Go.", &registry).await.unwrap();
    let barrier = registry.session().value::<std::sync::Barrier>().unwrap();
    std::thread::spawn(move || barrier.wait());
    assert_contains(contents(&run)[1], "still running");
    assert!(log.all().is_empty());
}

#[tokio::test]
async fn mistakes_are_refused_before_the_model_is_asked() {
    let (model, (registry, _)) = (ScriptedModel::new(), desk());
    let client = Client::new(model.clone());
    let empty = client.ask(" \n", &registry).await.unwrap_err();
    assert_eq!((empty.kind(), &*empty.to_string()), (RunErrorKind::Setup, "the prompt is empty"));
    let choosy = client.clone().with_tool_choice(ToolChoice::Tool("nope".into()));
    assert_contains(
        choosy.ask("Hello", &registry).await.unwrap_err(),
        "`nope`, and there is no such tool",
    );
    assert!(model.requests().is_empty());
    assert_contains(client.ask("Hello", &registry).await.unwrap_err(), "no reply for request 1");
}
