//! Providers that refuse, break off or stall.

use std::time::{Duration, SystemTime};

use modis_tools::agent::{Client, Event, ModelError, ModelErrorKind, RunError, Status};
use modis_tools::{Dialect, Session, ToolRegistry};
use serde_json::json;

use crate::mock::{Ending, KEY, Mock, Response};
use crate::replies::{answer, error_body, error_event, event_stream, two_calls};
use crate::support::{Log, PROVIDERS, assert_contains, contents, desk, spoken, stored};

fn model_error(error: &RunError) -> &ModelError {
    error.model_error().unwrap_or_else(|| panic!("not the model's: {error:?}"))
}

pub(crate) fn refusal(dialect: Dialect, status: u16) -> Response {
    Response::json(status, &error_body(dialect, status))
}

#[tokio::test]
async fn passing_faults_are_retried_and_no_tool_runs_twice() {
    for (dialect, is_streamed) in PROVIDERS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let calls = two_calls().response(dialect, is_streamed);
        let faults = [
            refusal(dialect, 429),
            refusal(dialect, 529),
            Response::nothing(Ending::Dropped),
            calls.clone().cut_at(calls.len() * 2 / 3, Ending::Dropped),
            match is_streamed {
                true => Response::stream(event_stream(dialect, &[error_event(dialect)])),
                false => Response::json(200, &error_body(dialect, 529)),
            },
        ];
        for fault in faults {
            let script =
                [fault.clone(), calls.clone(), fault, answer().response(dialect, is_streamed)];
            let (mock, (registry, log)) = (Mock::start(script).await, desk());
            let run = mock.client(dialect, is_streamed).ask("Weather?", &registry).await.unwrap();
            assert_eq!((run.text(), run.turns()), (answer().text, 2));
            assert_eq!(log.all(), ["weather Tromsø", "note ☔"]);
            let bodies = mock.bodies();
            assert_eq!((&bodies[0], &bodies[2]), (&bodies[1], &bodies[3]));
        }
    }
}

#[tokio::test]
async fn a_failed_run_hands_back_its_history_and_can_be_resumed() {
    for dialect in PROVIDERS {
        let attempts = if dialect == Dialect::Gemini { 5 } else { 3 };
        let mut script = vec![two_calls().response(dialect, false)];
        script.extend(vec![refusal(dialect, 529); attempts]);
        script.push(answer().response(dialect, false));
        let (mock, (registry, log)) = (Mock::start(script).await, desk());
        let client = mock.client(dialect, false);

        let error = client.ask("Weather?", &registry).await.unwrap_err();
        let expected = format!("the provider answered HTTP 529: Try later. (attempt {attempts})");
        assert_eq!((error.to_string(), model_error(&error).status()), (expected, Some(529)));
        assert_eq!(contents(error.run()), ["Rain in Tromsø", "noted"]);

        let run = client.resume(stored(error.run()), &registry).await.unwrap();
        assert_eq!((run.status(), log.all().len()), (Status::Done, 2));
    }
}

/// The wait that follows a response, which is not sat out; or the error, if there is no retry.
pub(crate) async fn wait_after(dialect: Dialect, response: Response) -> Result<Duration, RunError> {
    let mock = Mock::start([response]).await;
    let provider =
        modis_tools::agent::Provider::new(dialect, "m").with_base_url(&mock.url).with_api_key(KEY);
    let (session, delays) = (Session::new(), Log::new());
    let ask = Client::new(provider).ask("Hello", &ToolRegistry::new()).with_session(&session);
    let record = delays.recorder();
    let run = ask.on_event(move |event| {
        if let Event::Retrying { delay, .. } = event {
            record(delay);
            session.cancel();
        }
    });
    assert_eq!(run.await?.status(), Status::Cancelled);
    Ok(delays.all()[0])
}

#[tokio::test]
async fn each_providers_delays_are_followed() {
    let (chat, gemini) = (Dialect::OpenAiChat, Dialect::Gemini);
    let millis = async |dialect, response| wait_after(dialect, response).await.unwrap().as_millis();
    let limited = || refusal(chat, 429);
    assert!((375..=500).contains(&millis(chat, limited()).await));
    assert!((750..=1000).contains(&millis(gemini, refusal(gemini, 503)).await));
    assert_eq!(millis(Dialect::Anthropic, limited().with_header("retry-after", 17)).await, 17_000);
    let both = limited().with_header("retry-after", 17).with_header("retry-after-ms", 1250);
    assert_eq!(millis(chat, both).await, 1250);
    for nonsense in ["-3", "NaN", "soon", "Sun, 06 Nov 1994 08:49:37 GMT"] {
        assert!(millis(chat, limited().with_header("retry-after", nonsense)).await <= 500);
    }
    let in_body =
        json!({"error": {"code": 429, "message": "", "details": [{"retryDelay": "45.5s"}]}});
    assert_eq!(millis(gemini, Response::json(429, &in_body)).await, 45_500);
    assert!(millis(chat, refusal(chat, 400).with_header("x-should-retry", true)).await <= 500);

    // 2100-01-01, as seconds since 1970.
    let wait = 4_102_444_800 - SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let dated = limited().with_header("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT");
    let error = wait_after(chat, dated).await.unwrap_err().to_string();
    let asked: u64 = error.rsplit(' ').nth(1).unwrap().parse().unwrap();
    assert!(asked.abs_diff(wait) < 600, "{error}");
}

#[tokio::test]
async fn lasting_faults_are_not_retried() {
    let (chat, gemini) = (Dialect::OpenAiChat, Dialect::Gemini);
    let no_credit = json!({"error": {"message": "No credit.", "code": "insufficient_quota"}});
    let daily = json!({"error": {"message": "Tomorrow.", "details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]}});
    let blocked = json!({"promptFeedback": {"blockReason": "SAFETY"}});
    let failed = json!({"type": "response.failed", "response": {"error": {"code": "invalid_prompt", "message": "No."}}});
    let cases = [
        (chat, refusal(chat, 401), "HTTP 401: Try later."),
        (chat, refusal(chat, 500).with_header("x-should-retry", false), "HTTP 500"),
        (chat, refusal(chat, 429).with_header("retry-after", 121), "a wait of 121 s"),
        (chat, refusal(chat, 429).with_header("retry-after", "1e300"), "a wait of"),
        (chat, Response::json(429, &no_credit), "No credit."),
        (chat, Response::of(404, "text/html", "<h1>Not here</h1>"), "Not here</h1> (check the"),
        (chat, Response::of(404, "text/plain", ""), "HTTP 404 (check the base URL"),
        (chat, Response::of(200, "application/json", "<html>"), "not JSON"),
        (chat, Response::of(200, "text/html", "<html>\n\nSign in</html>"), "<html>Sign in"),
        (chat, Response::json(200, &json!({"hello": 1})), "not in the openai-chat dialect"),
        (
            chat,
            Response::stream("error: {\"code\": 400, \"message\": \"Too long.\"}\n\n"),
            "Too long.",
        ),
        (gemini, refusal(gemini, 409), "HTTP 409"),
        (gemini, Response::json(429, &daily), "Tomorrow."),
        (gemini, Response::stream(event_stream(gemini, &[blocked])), "blocked (SAFETY)"),
        (gemini, Response::stream(format!("{:#}\n", error_body(gemini, 400))), "Try later."),
        (
            Dialect::OpenAiResponses,
            Response::stream(format!("data: {failed}\n\n")),
            "an error: No.",
        ),
    ];
    for (dialect, response, cause) in cases {
        assert_contains(wait_after(dialect, response).await.unwrap_err(), cause);
    }
}

#[tokio::test]
async fn a_reply_that_fails_by_its_stop_reason_is_retried_and_then_an_error() {
    let chat =
        |reason: &str| json!({"choices": [{"message": {"content": ""}, "finish_reason": reason}]});
    let malformed = json!({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]});
    let streamed = Response::stream(format!("data: {malformed}\n\n"));
    let whole = |body: serde_json::Value| Response::json(200, &body);
    let cases = [
        (Dialect::OpenAiChat, whole(chat("error")), "error"),
        (Dialect::Text, whole(chat("abort")), "abort"),
        (Dialect::OpenAiResponses, whole(json!({"status": "failed", "output": []})), "failed"),
        (Dialect::Gemini, whole(malformed), "MALFORMED_FUNCTION_CALL"),
        (Dialect::Gemini, streamed, "MALFORMED_FUNCTION_CALL"),
    ];
    for (dialect, response, reason) in cases {
        let mock = Mock::start([response.clone(), response]).await;
        let client = Client::new(mock.provider(dialect).with_streaming(true).with_max_retries(1));
        let error = client.ask("Hello", &ToolRegistry::new()).await.unwrap_err();
        let expected = format!("the provider could not finish the reply ({reason}) (attempt 2)");
        assert_eq!(error.to_string(), expected);
        assert_eq!((error.run().status(), error.run().messages().len()), (Status::Running, 1));
    }
}

#[tokio::test]
async fn an_error_after_text_was_passed_on_ends_the_run() {
    for dialect in PROVIDERS {
        let mut events = answer().events(dialect);
        let last_text =
            events.iter().position(|event| event.to_string().contains("Tromsø")).unwrap();
        events.truncate(last_text + 3);
        events.retain(|event| !event.to_string().contains("STOP"));
        events.push(error_event(dialect));
        let (mock, heard) =
            (Mock::start([Response::stream(event_stream(dialect, &events))]).await, Log::new());
        let ask = mock.client(dialect, true).ask("Weather?", &ToolRegistry::new());
        let error = ask.on_event(heard.recorder()).await.unwrap_err();
        assert_eq!(error.to_string(), "the provider reported an error: Try later.");
        assert_eq!((spoken(&heard).as_str(), mock.bodies().len()), (answer().text, 1));
        assert_eq!(error.run().messages().len(), 1);
    }
}

#[tokio::test]
async fn a_stream_that_ends_early_runs_no_call() {
    for dialect in PROVIDERS {
        let text = event_stream(dialect, &two_calls().events(dialect));
        let reason =
            ["\"finish_reason\":\"", "response.completed", "\"stop_reason\":\"", "finishReason"];
        let end = reason.iter().find_map(|reason| text.find(reason)).unwrap();
        let (mock, (registry, log)) = (Mock::start([]).await, desk());
        let client = Client::new(mock.provider(dialect).with_streaming(true).with_max_retries(0));
        for (at, ending) in
            (0..end).step_by(7).zip([Ending::Clean, Ending::Dropped].into_iter().cycle())
        {
            mock.push(Response::stream(text.clone()).cut_at(at, ending));
            let error = client.ask("Weather?", &registry).await.unwrap_err();
            assert_eq!(model_error(&error).kind(), ModelErrorKind::Connection, "{dialect} at {at}");
        }
        assert!(log.all().is_empty());
    }
}

#[tokio::test]
async fn a_stall_times_out() {
    let soon = Duration::from_millis(100);
    for dialect in PROVIDERS {
        let stalled =
            |is_streamed| two_calls().response(dialect, is_streamed).cut_at(200, Ending::Stalled);
        let cases = [
            (true, stalled(true), "stalled for 100ms (attempt 2)"),
            (true, Response::nothing(Ending::Stalled), "stalled for 100ms (attempt 2)"),
            (false, stalled(false), "within 100ms (attempt 2)"),
        ];
        for (is_streamed, response, cause) in cases {
            let mock = Mock::start([response.clone(), response]).await;
            let provider = mock.provider(dialect).with_streaming(is_streamed).with_max_retries(1);
            let provider = if is_streamed {
                provider.with_idle_timeout(soon)
            } else {
                provider.with_timeout(soon)
            };
            let error = Client::new(provider).ask("Weather?", &desk().0).await.unwrap_err();
            assert_eq!(model_error(&error).kind(), ModelErrorKind::Timeout);
            assert_contains(error, cause);
        }
    }
}

#[tokio::test]
async fn a_finished_stream_that_stays_open_is_not_waited_for() {
    let stream = answer().response(Dialect::Anthropic, true);
    let mock = Mock::start([stream.clone().cut_at(stream.len(), Ending::Stalled)]).await;
    let provider = mock.provider(Dialect::Anthropic).with_streaming(true);
    let client = Client::new(provider.with_timeout(Duration::from_secs(60)));
    assert_eq!(client.ask("Hello", &ToolRegistry::new()).await.unwrap().text(), answer().text);
}

#[tokio::test]
async fn cancelling_hangs_up_on_the_provider() {
    let (mock, session) = (Mock::start([Response::nothing(Ending::Stalled)]).await, Session::new());
    let ask = mock.client(Dialect::OpenAiChat, true).ask("Hello", &ToolRegistry::new());
    let running = tokio::spawn(ask.with_session(&session).into_future());
    mock.stall.notified().await;
    session.cancel();
    assert_eq!(running.await.unwrap().unwrap().status(), Status::Cancelled);
    tokio::time::timeout(Duration::from_secs(60), mock.stall.notified()).await.unwrap();
}

#[tokio::test]
async fn an_oversized_response_is_refused() {
    for is_streamed in [false, true] {
        let mock = Mock::start([answer().response(Dialect::Gemini, is_streamed)]).await;
        let provider =
            mock.provider(Dialect::Gemini).with_streaming(is_streamed).with_max_response_bytes(99);
        let error = Client::new(provider).ask("Hello", &ToolRegistry::new()).await.unwrap_err();
        assert_eq!(error.to_string(), "the response is larger than the limit of 99 bytes");
    }
}

#[tokio::test]
async fn secrets_stay_out_of_errors_and_away_from_other_origins() {
    let elsewhere = Mock::start([]).await;
    let echo = json!({"error": {"message": format!("{KEY} and gateway-secret are wrong")}});
    let redirect = Response::of(307, "text/plain", "").with_header("location", &elsewhere.url);
    let mock =
        Mock::start([Response::json(401, &echo), Response::json(200, &echo), redirect]).await;
    let provider = mock.provider(Dialect::Gemini).with_header("x-gateway-token", "gateway-secret");
    let client = Client::new(provider.clone());
    for cause in ["[redacted] and [redacted]", "[redacted] and [redacted]", "HTTP 307"] {
        assert_contains(client.ask("Hello", &ToolRegistry::new()).await.unwrap_err(), cause);
    }
    assert!(elsewhere.bodies().is_empty());
    assert!(!format!("{provider:?}{client:?}").contains(KEY));
}
