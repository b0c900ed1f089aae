//! What real servers send that their APIs do not promise, and what they refuse to take back.

use modis_tools::agent::{Agent, Client, Limit, ModelErrorKind, Run, ScriptedModel, Status};
use modis_tools::{Dialect, ToolRegistry};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::faults::wait_after;
use crate::mock::{Ending, KEY, Mock, Response};
use crate::replies::{Said, answer, event_stream, two_calls};
use crate::streams::after_deltas;
use crate::support::{Log, PROVIDERS, assert_contains, desk, spoken, task};

const CHAT: Dialect = Dialect::OpenAiChat;
const NOTE: &str = r#"{"text":"a"}"#;

fn opening(index: u32, id: &str, arguments: &str) -> Value {
    json!({"tool_calls": [{"index": index, "id": id, "function": {"name": "note", "arguments": arguments}}]})
}

fn more(index: u32, arguments: &str) -> Value {
    json!({"tool_calls": [{"index": index, "function": {"arguments": arguments}}]})
}

/// Runs a script, and gives the run, its tools' log and the requests.
async fn after(dialect: Dialect, script: Vec<Response>) -> (Run, Vec<String>, Vec<Value>) {
    let (mock, (registry, log)) = (Mock::start(script).await, desk());
    let run = mock.client(dialect, true).ask("Go.", &registry).await.unwrap();
    (run, log.all(), mock.bodies())
}

fn whole(dialect: Dialect, script: impl IntoIterator<Item = Said>) -> Vec<Response> {
    script.into_iter().map(|said| said.response(dialect, false)).collect()
}

fn calling(calls: &[(&'static str, &'static str, &'static str)]) -> Said {
    Said { calls: calls.to_vec(), ..Said::default() }
}

#[tokio::test]
async fn a_call_runs_once_however_its_pieces_come() {
    let (a, b, c) = (&NOTE[..3], &NOTE[3..9], &NOTE[9..]);
    let streams = [
        vec![opening(0, "1", NOTE), opening(1, "1", NOTE)],
        vec![opening(0, "1", NOTE), opening(0, "1", r#"{"text": "a"}"#)],
        vec![opening(0, "1", NOTE), opening(0, "", NOTE)],
        vec![opening(0, "1", a), more(0, b), more(0, c), opening(0, "1", NOTE)],
        vec![opening(0, "1", a), more(0, b), more(0, c), more(0, NOTE)],
        vec![opening(0, "1", "{}"), more(0, a), more(0, b), more(0, c)],
        vec![opening(0, "1", "{}"), opening(0, "1", NOTE)],
        vec![opening(0, "1", NOTE), more(0, "{}")],
        vec![opening(0, "1", a), more(0, &NOTE[..9]), more(0, NOTE)],
        vec![opening(0, "1", a), opening(0, "1", &NOTE[..9]), opening(0, "1", NOTE)],
        vec![opening(0, "1", a), more(1, b), more(2, c)],
    ];
    for deltas in streams {
        let (run, log) = after_deltas(deltas.clone()).await;
        assert_eq!((log, run.results().len()), (vec!["note a".into()], 1), "{}", json!(deltas));
    }
    let (run, log) = after_deltas([opening(0, "1", NOTE), more(0, r#"{"text":"b"}"#)]).await;
    assert!(log.is_empty() && !run.results()[0].is_ok(), "two objects are no one call's arguments");
}

#[tokio::test]
async fn equal_calls_run_twice_only_under_two_ids() {
    for dialect in PROVIDERS {
        for (second, runs) in [("call_a", 1), ("call_b", 2)] {
            let calls = calling(&[("call_a", "note", NOTE), (second, "note", NOTE)]);
            let (run, log, _) = after(dialect, whole(dialect, [calls, answer()])).await;
            assert_eq!((log.len(), run.results().len()), (runs, runs), "{dialect}");
        }
    }
}

proptest! {
    #![proptest_config(modis_tools_tests::seeded(100))]

    #[test]
    fn an_ordinary_stream_is_never_damaged(text in r#"[{}":a]{0,12}"#, step in 1..6_usize) {
        let arguments = json!({"text": text}).to_string();
        let pieces = arguments.as_bytes().chunks(step).map(|it| more(0, str::from_utf8(it).unwrap()));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (_, log) = runtime.block_on(after_deltas([opening(0, "1", "")].into_iter().chain(pieces)));
        prop_assert_eq!(log, [format!("note {text}")]);
    }
}

#[tokio::test]
async fn an_emoji_in_halves_is_whole() {
    let deltas = [
        json!({"content": "a FIRST"}),
        json!({"content": r"SECOND b \ud83c SECOND"}),
        opening(0, "1", r#"{"text":"FIRST"#),
        more(0, r#"SECOND"}"#),
    ];
    let events = deltas.map(|it| json!({"choices": [{"delta": it}]}));
    let text = event_stream(CHAT, &events).replace("FIRST", r"\ud83c").replace("SECOND", r"\udf32");
    let (run, log, _) =
        after(CHAT, vec![Response::stream(text), answer().response(CHAT, true)]).await;
    assert_eq!(log, ["note 🌲"]);
    assert_eq!(run.messages()[1]["content"], "a 🌲 b \\ud83c \u{fffd}");
}

#[tokio::test]
async fn a_name_that_the_model_made_up_goes_back_in_a_valid_form() {
    for dialect in PROVIDERS {
        let script = whole(dialect, [calling(&[("call_a", "functions.no such", "{}")]), answer()]);
        let request = after(dialect, script).await.2[1].to_string();
        assert!(!request.contains(r#""name":"functions."#), "{request}");
        assert_contains(request, r#""name":"functions_no_such""#);
    }
}

#[tokio::test]
async fn a_replaced_id_keeps_the_servers_form() {
    let ids = async |first, second| {
        let script =
            [calling(&[(first, "light", "{}")]), calling(&[(second, "light", "{}")]), answer()];
        after(CHAT, whole(CHAT, script)).await.0.results()[1].call().id().to_owned()
    };
    assert_eq!(ids("functions.light:0", "functions.light:0").await, "functions.light:1");
    assert_eq!(ids("functions.light:1", "").await, "functions.light:2");
    let id = ids("aB3dE6gH9", "aB3dE6gH9").await;
    assert!(id != "aB3dE6gH9" && id.len() == 9 && id.chars().all(|it| it.is_ascii_alphanumeric()));
}

#[tokio::test]
async fn mistral_gets_a_reply_between_a_result_and_a_prompt() {
    let mock =
        Mock::start(whole(CHAT, [calling(&[("aB3dE6gH9", "pay", r#"{"amount":1}"#)]), answer()]))
            .await;
    let (client, (registry, _)) = (mock.client(CHAT, false), desk());
    let pending = client.ask("Pay.", &registry).await.unwrap();
    let run = client.resume(pending.follow_up("No."), &registry).await.unwrap();
    let roles: Vec<_> = run.messages().iter().map(|message| &message["role"]).collect();
    assert_eq!(roles, ["user", "assistant", "tool", "assistant", "user", "assistant"]);
}

#[tokio::test]
async fn deepseek_gets_its_empty_reasoning_back_and_groq_no_channel() {
    let first = json!({"reasoning_content": "", "channel": "analysis"});
    let (run, _) = after_deltas([first, opening(0, "1", NOTE)]).await;
    let message = &run.messages()[1];
    assert_eq!(
        (message.get("reasoning_content"), message.get("channel")),
        (Some(&json!("")), None)
    );
}

#[tokio::test]
async fn a_reply_that_is_no_answer_is_asked_for_again_and_then_an_error() {
    let texts = [
        "",
        " \n",
        "<think>Hm.</think>",
        "<function=note>\n<parameter=text>a</parameter>",
        "[TOOL_CALLS]light{}",
    ];
    for (dialect, text) in PROVIDERS.into_iter().flat_map(|it| texts.map(|text| (it, text))) {
        let bad = Said { text, ..Said::default() };
        let (run, _, requests) = after(dialect, whole(dialect, [bad.clone(), answer()])).await;
        assert_eq!((run.text(), requests.len()), (answer().text, 2), "{dialect}: {text}");

        let mock = Mock::start(whole(dialect, [bad.clone(), bad.clone(), bad, answer()])).await;
        let (client, (registry, _)) = (mock.client(dialect, false), desk());
        let error = client.ask("Pay Ann.", &registry).await.unwrap_err();
        assert_eq!(error.model_error().unwrap().kind(), ModelErrorKind::InvalidReply);
        client.resume(error.into_run().follow_up("Hello"), &registry).await.unwrap();
        assert!(!mock.bodies()[3].to_string().contains("Pay Ann."));
    }
    let none =
        json!({"choices": [{"message": {"content": "I will."}, "finish_reason": "tool_calls"}]});
    let script = vec![Response::json(200, &none), answer().response(CHAT, false)];
    assert_eq!(after(CHAT, script).await.0.text(), answer().text);
}

#[tokio::test]
async fn talk_about_markup_is_an_answer() {
    for text in
        ["Qwen calls note as `<tool_call>`.", "```\n<function=note>\n```", "<tool_call> is a tag."]
    {
        let run =
            Client::new(ScriptedModel::new().says(text)).ask("How?", &desk().0).await.unwrap();
        assert_eq!(run.text(), text);
    }
}

#[tokio::test]
async fn a_refusal_ends_the_run_and_not_the_conversation() {
    let places = [
        ("/choices/0/finish_reason", "content_filter"),
        ("/incomplete_details/reason", "content_filter"),
        ("/stop_reason", "refusal"),
        ("/candidates/0/finishReason", "SAFETY"),
    ];
    for (dialect, (place, reason)) in PROVIDERS.into_iter().zip(places) {
        let mut body = Said { is_cut_off: true, ..two_calls() }.body(dialect);
        *body.pointer_mut(place).unwrap() = json!(reason);
        body["stop_details"] = json!({"category": "cyber"});
        let mock =
            Mock::start([Response::json(200, &body), answer().response(dialect, false)]).await;
        let (client, (registry, log)) = (mock.client(dialect, false), desk());
        let run = client.ask("Do harm.", &registry).await.unwrap();
        assert_eq!((run.status(), mock.bodies().len()), (Status::Incomplete(Limit::Output), 1));
        assert!(log.all().is_empty() && run.stop_details().unwrap()["category"] == "cyber");
        client.resume(run.follow_up("Hello"), &registry).await.unwrap();
        assert!(!mock.bodies()[1].to_string().contains("Do harm."), "{dialect}");
    }
}

#[tokio::test]
async fn gemini_is_asked_for_the_rest_of_a_reply() {
    let part = |text: &str, reason: &str, token: Option<&str>| {
        let content = json!({"role": "model", "parts": [{"text": text}]});
        let candidate =
            json!({"content": content, "finishReason": reason, "continuationToken": token});
        let event =
            json!({"candidates": [candidate], "usageMetadata": {"candidatesTokenCount": 2}});
        Response::stream(event_stream(Dialect::Gemini, &[event]))
    };
    let script = vec![part("One ", "CONTINUATION", Some("YWJj")), part("whole.", "STOP", None)];
    let (run, _, requests) = after(Dialect::Gemini, script).await;
    assert_eq!(
        (run.status(), run.text(), run.usage().output_tokens()),
        (Status::Done, "One whole.", 4)
    );
    assert_eq!(
        (&requests[1]["continuationToken"], &requests[1]["contents"]),
        (&json!("YWJj"), &requests[0]["contents"])
    );
}

#[tokio::test]
async fn commentary_is_no_part_of_the_answer_and_goes_back_with_its_phase() {
    let item = |phase: &str, text: &str| json!({"type": "message", "role": "assistant", "phase": phase, "content": [{"type": "output_text", "text": text}]});
    let body =
        json!({"output": [item("commentary", "Let me see. "), item("final_answer", "Rain.")]});
    let (run, ..) = after(Dialect::OpenAiResponses, vec![Response::json(200, &body)]).await;
    assert_eq!((run.text(), &run.messages()[1]["phase"]), ("Rain.", &json!("commentary")));
}

#[tokio::test]
async fn claudes_own_summary_is_kept_counted_and_gone_on_from() {
    let dialect = Dialect::Anthropic;
    let steps = json!([{"type": "compaction", "input_tokens": 900, "output_tokens": 50}, {"type": "message", "input_tokens": 7}]);
    let events = [
        json!({"type": "message_start", "message": {"role": "assistant", "usage": {"cache_creation_input_tokens": 7}}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "compaction", "content": "old"}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "compaction_delta", "content": "So far."}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "compaction"}, "usage": {"iterations": steps}}),
        json!({"type": "message_stop"}),
    ];
    let last = json!({"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"});
    let script = vec![Response::stream(event_stream(dialect, &events)), Response::json(200, &last)];
    let (run, _, requests) = after(dialect, script).await;
    assert_eq!(
        requests[1]["messages"][1]["content"],
        json!([{"type": "compaction", "content": "So far."}])
    );
    let usage = run.usage();
    assert_eq!(
        (usage.input_tokens(), usage.cache_write_tokens(), usage.output_tokens()),
        (907, 7, 50)
    );
}

#[tokio::test]
async fn errors_have_the_providers_codes_and_only_some_are_retried() {
    let malformed = json!({"error": {"message": "Bad call.", "code": "tool_use_failed"}});
    for status in [400, 200] {
        wait_after(CHAT, Response::json(status, &malformed)).await.unwrap();
    }
    let spent = "enforced_spend_limit_reached";
    let cases = [
        (429, json!({"type": "insufficient_quota"}), "insufficient_quota", "insufficient_quota"),
        (
            429,
            json!({"code": "project_spend_limit_exceeded", "type": "billing"}),
            "project_spend_limit_exceeded",
            "billing",
        ),
        (
            429,
            json!({"type": "rate_limit_error", "details": {"error_code": spent}}),
            spent,
            "rate_limit_error",
        ),
        (
            403,
            json!({"code": 403, "status": "PERMISSION_DENIED"}),
            "PERMISSION_DENIED",
            "PERMISSION_DENIED",
        ),
        (401, json!({"code": KEY, "type": "auth"}), "[redacted]", "auth"),
    ];
    for (status, error, code, category) in cases {
        let failure =
            wait_after(CHAT, Response::json(status, &json!({"error": error}))).await.unwrap_err();
        let error = failure.model_error().unwrap();
        assert_eq!((error.code(), error.category()), (Some(code), Some(category)));
    }
    let relayed = json!({"error": {"message": "Provider returned error", "metadata": {"raw": format!("bad key {KEY}")}}});
    assert_contains(
        wait_after(CHAT, Response::json(400, &relayed)).await.unwrap_err(),
        "error: bad key [redacted]",
    );
}

#[tokio::test]
async fn a_broken_stream_is_tried_again_if_nobody_has_seen_its_text() {
    let stream = answer().response(CHAT, true);
    let end = event_stream(CHAT, &answer().events(CHAT)).find("\"finish_reason\":\"").unwrap();
    for is_seen in [false, true] {
        let mock = Mock::start([stream.clone().cut_at(end, Ending::Dropped), stream.clone()]).await;
        let (ask, heard) = (mock.client(CHAT, true).ask("Hello", &ToolRegistry::new()), Log::new());
        let outcome = ask.on_event(heard.recorder()).with_text_seen(move || is_seen).await;
        assert_eq!(
            (outcome.is_err(), spoken(&heard)),
            (is_seen, answer().text.repeat(2 - usize::from(is_seen)))
        );
    }

    let mock = Mock::start([stream.clone().cut_at(end, Ending::Dropped), stream]).await;
    let member = Agent::new("member", "Helps.").with_model(mock.provider(CHAT));
    let model = ScriptedModel::new().calls_together([task("member")]).says("Done.");
    let lead = Agent::new("lead", "Leads.").with_model(model).with_team([member]);
    let ask = lead.run("Go.", &ToolRegistry::new()).on_event(drop).with_text_seen(|| false);
    assert_eq!(ask.await.unwrap().results()[0].content(), answer().text);
}
