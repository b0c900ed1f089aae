//! A streamed reply is the same as a whole one, however its bytes arrive.

use modis_tools::agent::{Client, Run, Status};
use modis_tools::{Dialect, ToolRegistry};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::mock::{Mock, Response};
use crate::replies::{answer, event_stream, two_calls};
use crate::support::{Log, PROVIDERS, contents, desk, spoken};

async fn ask(client: &Client, registry: &ToolRegistry) -> (Run, String) {
    let events = Log::new();
    let run = client.ask("Weather?", registry).on_event(events.recorder()).await.unwrap();
    (run, spoken(&events))
}

#[tokio::test]
async fn a_stream_split_at_any_byte_gives_the_unstreamed_run() {
    for dialect in PROVIDERS {
        let (registry, _) = desk();
        let mock = Mock::start([two_calls(), answer()].map(|it| it.response(dialect, false))).await;
        let (whole, text) = ask(&mock.client(dialect, false), &registry).await;
        assert_eq!(text, "Let me look.It rains in Tromsø ☔.");
        assert_eq!(contents(&whole), ["Rain in Tromsø", "noted"]);
        let usage = whole.usage();
        assert_eq!(
            (usage.input_tokens(), usage.cached_tokens(), usage.output_tokens()),
            (200, 80, 40)
        );

        let (client, stream) = (mock.client(dialect, true), two_calls().response(dialect, true));
        let splits = (1..stream.len()).map(|at| stream.clone().split_at(at));
        for (number, split) in splits.chain([stream.clone().bytewise()]).enumerate() {
            mock.push(split);
            let last = answer().response(dialect, true);
            mock.push(if number == 0 { last.bytewise() } else { last });
            let (run, streamed_text) = ask(&client, &registry).await;
            assert_eq!(run.messages(), whole.messages(), "{dialect}, split {number}");
            assert_eq!((&streamed_text, run.usage().total_tokens()), (&text, 240), "{dialect}");
        }
    }
}

#[tokio::test]
async fn every_framing_of_events_is_read() {
    for dialect in PROVIDERS {
        let plain = event_stream(dialect, &answer().events(dialect)).replace("\r\n", "\n");
        let framings = [
            plain.replace('\n', "\r"),
            plain.replace('\n', "\r\n"),
            format!("\u{feff}{plain}"),
            plain.replace("data: ", ": keep-alive\n\nid: 7\ndata:"),
            plain.replace("data: {", "data: {\ndata: "),
            format!("event: ping\ndata: {{\"type\": \"ping\"}}\n\ndata:\n\n{plain}"),
            plain.trim_end().to_owned(),
            plain.replace("data: [DONE]\n\n", ""),
        ];
        for framing in framings {
            let mock = Mock::start([Response::stream(framing.clone()).bytewise()]).await;
            let (run, text) = ask(&mock.client(dialect, true), &ToolRegistry::new()).await;
            assert_eq!((run.text(), text.as_str()), (answer().text, answer().text), "{framing:?}");
        }
    }
}

#[tokio::test]
async fn a_server_that_does_not_stream_is_still_read() {
    let mock = Mock::start([answer().response(Dialect::Anthropic, false)]).await;
    let (_, text) = ask(&mock.client(Dialect::Anthropic, true), &ToolRegistry::new()).await;
    assert_eq!(text, answer().text);
}

/// Runs a Chat stream of these deltas, with no finish reason, as Ollama sends none.
pub(crate) async fn after_deltas(deltas: impl IntoIterator<Item = Value>) -> (Run, Vec<String>) {
    let events: Vec<_> = deltas.into_iter().map(|it| json!({"choices": [{"delta": it}]})).collect();
    let (dialect, (registry, log)) = (Dialect::OpenAiChat, desk());
    let script =
        [Response::stream(event_stream(dialect, &events)), answer().response(dialect, true)];
    let (run, _) = ask(&Mock::start(script).await.client(dialect, true), &registry).await;
    (run, log.all())
}

#[tokio::test]
async fn calls_from_compatible_servers_are_told_apart() {
    let whole =
        |text: &str| json!({"name": "note", "arguments": json!({"text": text}).to_string()});
    let (a, b) = (whole("a"), whole("b"));
    let start = json!({"name": "note", "arguments": r#"{"text":"#});
    let end = |text: &str| json!({"arguments": format!("\"{text}\"}}")});
    let streams = [
        json!([{"id": "1", "function": a}, {"id": "2", "function": b}]),
        json!([{"function": a}, {"function": b}]),
        json!([{"index": 0, "function": a}, {"index": 0, "function": b}]),
        json!([{"index": 0, "id": "1", "function": a}, {"index": 1, "id": "1", "function": b}]),
        json!([{"index": 0, "id": "1", "function": {"name": "note", "arguments": {"text": "a"}}},
               {"index": 0, "id": "2", "function": b}]),
        json!([{"id": "1", "function": start}, {"id": "", "function": end("a")}, {"id": "2", "function": b}]),
        json!([{"id": "1", "function": start}, {"id": "1", "function": {"name": "note", "arguments": "\"a\"}"}},
               {"id": "2", "function": b}]),
        json!([{"index": 0, "id": "1", "function": start}, {"index": 1, "id": "2", "function": start},
               {"index": 0, "function": end("a")}, {"index": 1, "function": end("b")}]),
        json!([{"index": 0, "id": "1", "function": start}, {"index": 0, "id": "2"},
               {"index": 0, "id": "3", "function": end("a")}, {"index": 0, "id": "4"},
               {"index": 1, "id": "5", "function": b}]),
        json!([{"index": 0, "id": "1", "function": a}, {"index": 0, "id": "2"}, {"index": 0, "function": b}]),
    ];
    for pieces in streams {
        let deltas = pieces.as_array().unwrap().iter().map(|piece| json!({"tool_calls": [piece]}));
        let (run, log) = after_deltas(deltas).await;
        assert_eq!(log, ["note a", "note b"], "{pieces}");
        assert_eq!(contents(&run), ["noted", "noted"], "{pieces}");
    }
}

#[tokio::test]
async fn text_that_comes_only_as_deltas_is_kept() {
    let dialect = Dialect::OpenAiResponses;
    let delta = |text: &str| json!({"type": "response.output_text.delta", "delta": text});
    let events = [delta("Ra"), delta("in"), json!({"type": "response.completed", "response": {}})];
    let mock = Mock::start([Response::stream(event_stream(dialect, &events))]).await;
    let (run, heard) = ask(&mock.client(dialect, true), &ToolRegistry::new()).await;
    assert_eq!((run.text(), heard.as_str()), ("Rain", "Rain"));
    assert_eq!(run.messages()[1]["content"][0]["text"], "Rain");
}

#[tokio::test]
async fn a_reply_under_the_wrong_content_type_is_read() {
    let whole = json!({"choices": [{"message": {"content": "Rain"}, "finish_reason": "stop"}]});
    let piece = json!({"choices": [{"delta": {"content": "Rain"}, "finish_reason": "stop"}]});
    for body in [
        format!("{whole}"),
        format!("{whole:#}\n"),
        format!("data: {piece}"),
        format!("data: {piece}\n\n"),
    ] {
        let mock = Mock::start([Response::of(200, "text/plain", body)]).await;
        let (run, heard) = ask(&mock.client(Dialect::OpenAiChat, true), &ToolRegistry::new()).await;
        assert_eq!((run.text(), heard.as_str()), ("Rain", "Rain"));
    }
}

#[tokio::test]
async fn reasoning_from_compatible_servers_is_kept() {
    let signature = json!({"google": {"thought_signature": "abc"}});
    let detail = |text: &str| json!({"type": "reasoning.text", "index": 0, "text": text});
    let (run, _) = after_deltas([
        json!({"reasoning_content": "Hm", "reasoning_details": [detail("Hm")]}),
        json!({"reasoning_content": ", so.", "reasoning_details": [detail(", so.")]}),
        json!({"tool_calls": [{"id": "1", "function": {"name": "light"}}]}),
        json!({"tool_calls": [{"extra_content": signature}]}),
    ])
    .await;
    let message = &run.messages()[1];
    assert_eq!(message["reasoning_content"], "Hm, so.");
    assert_eq!(message["reasoning_details"], json!([detail("Hm, so.")]));
    assert_eq!(message["tool_calls"][0]["extra_content"], signature);
    assert_eq!(contents(&run), ["on"]);
}

/// Puts `junk` in the place of the value that is `skip` steps into a walk of `value`.
fn spoil(value: &mut Value, skip: &mut usize, junk: &Value) {
    *skip = skip.wrapping_sub(1);
    match value {
        _ if *skip == 0 => *value = junk.clone(),
        Value::Array(items) => items.iter_mut().for_each(|item| spoil(item, skip, junk)),
        Value::Object(fields) => fields.values_mut().for_each(|field| spoil(field, skip, junk)),
        _ => {}
    }
}

proptest! {
    #![proptest_config(modis_tools_tests::seeded(400))]

    #[test]
    fn a_misshapen_stream_is_a_run_or_an_error(which in 0..4_usize, mut skip in 2..200_usize, junk in 0..6_usize) {
        let dialect = PROVIDERS[which];
        let junk = &[json!(null), json!(u64::MAX), json!("x"), json!([]), json!([1]), json!({})][junk];
        let mut events = Value::from(two_calls().events(dialect));
        spoil(&mut events, &mut skip, junk);
        let stream = Response::stream(event_stream(dialect, events.as_array().unwrap()));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let outcome = runtime.block_on(async {
            let mock = Mock::start([stream, answer().response(dialect, true)]).await;
            mock.client(dialect, true).ask("Weather?", &desk().0).await
        });
        match outcome {
            Ok(run) => prop_assert_ne!(run.status(), Status::Running),
            Err(error) => prop_assert_eq!(error.run().messages().len(), 1),
        }
    }
}
