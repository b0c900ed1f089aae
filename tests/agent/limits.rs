//! Each limit at its edge and just past it. Those of a budget are in `budgets`.

use std::time::Duration;

use modis_tools::agent::{Agent, Budget, Client, Event, ModelErrorKind, ScriptedModel};
use modis_tools::agent::{ScriptedReply, Status, compose_soul};
use modis_tools::{Answer, ContentPart, Dialect, Session, ToolRegistry, tool};
use serde_json::json;
use tokio::time;

use crate::faults::{refusal, wait_after};
use crate::mock::{Ending, Mock, Response};
use crate::replies::answer;
use crate::support::{assert_contains, desk, note, only_request, pay, stored, task};

const CHAT: Dialect = Dialect::OpenAiChat;

/// Makes one call, and then repeats its result.
fn relaying(call: (&'static str, serde_json::Value)) -> ScriptedModel {
    ScriptedModel::from_fn(move |turn| match turn.messages() {
        [_, .., last] => ScriptedReply::text(last["content"].as_str().unwrap()),
        _ => ScriptedReply::calls([call.clone()]),
    })
}

/// An agent with this many levels below it, the lowest of which pays.
fn chain(levels: u32, budget: Budget) -> Agent {
    let agent = |call| Agent::new("next", "").with_model(relaying(call)).with_budget(budget);
    let payer = agent(pay(1)).with_tools_named(["pay"]);
    (0..levels).fold(payer, |member, _| agent(task("next")).with_team([member]))
}

#[tokio::test]
async fn three_levels_of_sub_agents_is_the_default() {
    let run = async |levels| chain(levels, Budget::new()).run("Go.", &desk().0).await.unwrap();
    assert_eq!(run(3).await.status(), Status::Pending);
    assert_contains(run(4).await.text(), "the limit on the depth of sub-agents");
}

#[tokio::test]
async fn a_run_that_is_paused_thirty_levels_down_stays_small_and_resumes() {
    let lead = chain(30, Budget::new().with_max_depth(30).with_max_turns(100));
    let (registry, _) = desk();
    let mut run = lead.run("Go.", &registry).await.unwrap();
    let bytes = serde_json::to_vec(&run).unwrap().len();
    assert!(bytes < 500_000, "{bytes}");
    run.answer(&only_request(&run), Answer::accept()).unwrap();
    assert_eq!(lead.resume(stored(&run), &registry).await.unwrap().text(), "paid 1");
}

#[tokio::test]
async fn a_run_of_three_hundred_turns_is_stored_whole() {
    let model = ScriptedModel::from_fn(|_| ScriptedReply::calls([note("a")]));
    let client = Client::new(model).with_budget(Budget::new().with_max_turns(300));
    let run = stored(&client.ask("Go.", &desk().0).await.unwrap());
    assert_eq!((run.turns(), run.results().len(), run.messages().len()), (300, 300, 601));
}

/// Draw a picture.
#[tool]
async fn draw(number: u8) -> ContentPart {
    ContentPart::from_bytes("image/png", [number])
}

#[tokio::test]
async fn a_lead_gets_the_last_eight_files() {
    for (drawn, first) in [(8, 1), (9, 2)] {
        let calls = (1..=drawn).map(|number| ("draw", json!({"number": number})));
        let model = ScriptedModel::new().calls_together([task("artist")]).calls_together(calls);
        let lead = Agent::new("lead", "").with_model(model.says("Drawn.").says("Done."));
        let lead = lead.with_team([Agent::new("artist", "").with_tool(DrawTool)]);
        let run = lead.run("Go.", &ToolRegistry::new()).await.unwrap();
        let files: Vec<_> = run.files().map(|file| file.bytes().unwrap()[0]).collect();
        assert_eq!(files, Vec::from_iter(first..=drawn));
    }
}

#[test]
fn a_soul_file_is_cut_past_two_mebibytes() {
    let folder = tempfile::tempdir().unwrap();
    for (extra, ending) in [(0, "aa"), (1, "is left out.]")] {
        std::fs::write(folder.path().join("SOUL.md"), "a".repeat((2 << 20) + extra)).unwrap();
        let soul = compose_soul(folder.path()).unwrap();
        assert!(soul.text().ends_with(ending));
        assert_eq!(soul.text().lines().nth(2).unwrap().len(), 2 << 20);
    }
}

#[tokio::test]
async fn a_reply_a_hundred_levels_deep_can_be_stored() {
    let ask = async |levels: usize| {
        // The response, its choices, the first of those and its message are four levels.
        let deep = (4..levels).fold(json!(1), |inner, _| json!([inner]));
        let call = json!({"id": "a", "function": {"name": "pay", "arguments": r#"{"amount":1}"#}});
        let body =
            json!({"choices": [{"message": {"tool_calls": [call], "reasoning_details": deep}}]});
        let mock = Mock::start([Response::json(200, &body)]).await;
        mock.client(CHAT, false).ask("Go.", &desk().0).await
    };
    assert_eq!(stored(&ask(100).await.unwrap()).status(), Status::Pending);
    assert_contains(ask(101).await.unwrap_err(), "nested more than 100 levels deep");
}

#[tokio::test]
async fn a_response_may_be_as_large_as_its_limit() {
    for is_streamed in [false, true] {
        let response = answer().response(CHAT, is_streamed);
        let mock = Mock::start([response.clone(), response.clone()]).await;
        let ask = |bytes| {
            let provider = mock.provider(CHAT).with_streaming(is_streamed);
            Client::new(provider.with_max_response_bytes(bytes)).ask("Hi", &ToolRegistry::new())
        };
        assert_eq!(ask(response.len()).await.unwrap().text(), answer().text);
        assert_contains(ask(response.len() - 1).await.unwrap_err(), "larger than the limit");
    }
    let huge = Response::of(200, "application/json", vec![b' '; (64 << 20) + 1]);
    assert_contains(wait_after(CHAT, huge).await.unwrap_err(), "the limit of 67108864 bytes");
}

#[tokio::test]
async fn a_providers_error_is_cut_at_two_thousand_characters() {
    let error = async |text: String| {
        wait_after(CHAT, Response::of(400, "text/plain", text)).await.unwrap_err().to_string()
    };
    let opening = "the provider answered HTTP 400: ";
    let fitting = "é".repeat(2000 - opening.len());
    assert_eq!(error(fitting.clone()).await, format!("{opening}{fitting}"));
    assert_eq!(error(format!("{fitting}é")).await, format!("{opening}{fitting}…"));
    assert!(error("x".repeat(1 << 20)).await.ends_with("x…"));
    assert_eq!(error("x".repeat((1 << 20) + 1)).await, "the provider answered HTTP 400");
}

#[tokio::test]
async fn a_server_may_ask_for_two_minutes() {
    let wait = |seconds| wait_after(CHAT, refusal(CHAT, 429).with_header("retry-after", seconds));
    assert_eq!(wait(120).await.unwrap(), Duration::from_secs(120));
    assert_contains(wait(121).await.unwrap_err(), "a wait of 121 s");
}

/// Moves the clock on, and lets it run again, so that no request times out meanwhile.
async fn skip(duration: Duration) {
    time::pause();
    time::advance(duration).await;
    time::resume();
}

#[tokio::test]
async fn the_delay_stops_doubling() {
    for (dialect, longest) in [(CHAT, 8), (Dialect::Gemini, 60)] {
        let longest = Duration::from_secs(longest);
        let (mock, session) = (Mock::start(vec![refusal(dialect, 503); 2]).await, Session::new());
        let client = Client::new(mock.provider(dialect).with_retry_delay(longest));
        let (heard, mut delays) = tokio::sync::mpsc::unbounded_channel();
        let ask = client.ask("Hello", &ToolRegistry::new()).with_session(&session);
        let ask = ask.on_event(move |event| {
            if let Event::Retrying { delay, .. } = event {
                heard.send(delay).unwrap();
            }
        });
        let running = tokio::spawn(ask.into_future());
        skip(delays.recv().await.unwrap()).await;
        assert!((longest * 3 / 4..=longest).contains(&delays.recv().await.unwrap()));
        session.cancel();
        running.await.unwrap().unwrap();
    }
}

#[tokio::test]
async fn each_default_wait_ends() {
    for (is_streamed, idle, seconds, cause) in [
        (false, None, 600, "did not finish within 600s"),
        (true, None, 300, "stalled for 300s"),
        (true, Some(Duration::from_secs(86_400)), 3600, "did not finish within 3600s"),
    ] {
        let mock = Mock::start([Response::nothing(Ending::Stalled)]).await;
        let provider = mock.provider(CHAT).with_streaming(is_streamed).with_max_retries(0);
        let provider = idle.into_iter().fold(provider, |it, idle| it.with_idle_timeout(idle));
        let running =
            tokio::spawn(Client::new(provider).ask("Hi", &ToolRegistry::new()).into_future());
        mock.stall.notified().await;
        skip(Duration::from_secs(seconds - 60)).await;
        time::sleep(Duration::from_millis(10)).await;
        assert!(!running.is_finished());
        skip(Duration::from_secs(60)).await;
        let error = running.await.unwrap().unwrap_err();
        assert_eq!(error.model_error().unwrap().kind(), ModelErrorKind::Timeout);
        assert_contains(error, cause);
    }
}
