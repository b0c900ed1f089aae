//! Our requests, and the mocks' replies, against the types of the official Python SDKs.

use std::io::{Seek, Write};
use std::process::Command;

use modis_tools::Dialect;
use modis_tools::ToolRegistry;
use modis_tools::agent::{Client, Status, ToolChoice};
use modis_tools_tests::peer;
use serde_json::{Value, json};

use crate::control::hosts_request;
use crate::long_runs::{claude_that_clears, trimmed_requests};
use crate::mock::Mock;
use crate::replies::{Said, answer, cut_off_mid_call, error_body, error_event, two_calls};
use crate::support::{PROVIDERS, desk, stored};

fn item(kind: &str, dialect: Dialect, values: impl IntoIterator<Item = Value>) -> Value {
    json!({"kind": kind, "dialect": dialect, "value": Vec::from_iter(values)})
}

fn problems(items: &[Value]) -> Vec<Vec<String>> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(&serde_json::to_vec(items).unwrap()).unwrap();
    input.rewind().unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/agent/checker.py");
    let output =
        Command::new(peer("sdks/bin/python")).args(["-B", script]).stdin(input).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn mock_replies(dialect: Dialect) -> Vec<Value> {
    let replies = [answer(), two_calls(), cut_off_mid_call()];
    let mut items = vec![
        item("responses", dialect, replies.iter().map(|said| said.body(dialect))),
        item("events", dialect, replies.iter().flat_map(|said| said.events(dialect))),
    ];
    // Google's SDK has no type for errors.
    if dialect != Dialect::Gemini {
        items.push(item("errors", dialect, [429, 529].map(|status| error_body(dialect, status))));
    }
    if dialect == Dialect::OpenAiResponses {
        items.push(item("events", dialect, [error_event(dialect)]));
    }
    items
}

/// A conversation with all that can spoil a history, and then each setting of a request.
async fn our_requests(dialect: Dialect, is_streamed: bool) -> Vec<Value> {
    let broken = Said { calls: vec![("call_e", "note", "{'text': oops")], ..Said::default() };
    let unanswered = Said { calls: vec![("call_f", "pay", r#"{"amount":5}"#)], ..Said::default() };
    let script = [two_calls(), two_calls(), cut_off_mid_call(), broken, unanswered];
    let script = script.into_iter().chain(vec![answer(); 5]);
    let mock = Mock::start(script.map(|said| said.response(dialect, is_streamed))).await;
    let provider = mock.provider(dialect).with_streaming(is_streamed).with_max_output_tokens(99);
    let (client, (registry, _)) = (Client::new(provider).with_system_prompt("Be brief."), desk());

    let run = client.ask("Weather?", &registry).await.unwrap();
    assert_eq!(run.status(), Status::Pending);
    client.resume(stored(&run).follow_up("Never mind."), &registry).await.unwrap();
    for choice in [ToolChoice::None, ToolChoice::Required, ToolChoice::Tool("weather.now".into())] {
        client.clone().with_tool_choice(choice).ask("Hello", &registry).await.unwrap();
    }
    client.ask("Hello", &ToolRegistry::new()).await.unwrap();
    mock.bodies()
}

#[tokio::test]
async fn the_sdks_accept_our_requests_and_the_mocks_replies() {
    let (mut valid, mut spoiled) = (Vec::new(), Vec::new());
    for dialect in PROVIDERS {
        valid.extend(mock_replies(dialect));
        for (kind, is_streamed) in [("request", false), ("streamed request", true)] {
            let requests = our_requests(dialect, is_streamed).await;
            assert_eq!(requests.len(), 10);
            let mut misspelt = requests[1].clone();
            misspelt["max_tokenz"] = json!(1);
            spoiled.push(item(kind, dialect, [misspelt]));
            valid.push(item(kind, dialect, requests));
        }
        // The beta's field has a type of its own, below.
        let mut trimmed = trimmed_requests(dialect).await;
        trimmed.retain(|request| request.get("context_management").is_none());
        trimmed.push(hosts_request(dialect).await);
        valid.push(item("request", dialect, trimmed));
        spoiled.push(item("events", dialect, [json!({"type": "news", "candidates": 1})]));
    }
    valid.push(item(
        "beta request",
        Dialect::Anthropic,
        claude_that_clears(true).await.bodies().pop(),
    ));
    let found = problems(&[valid.as_slice(), &spoiled].concat());
    let (of_valid, of_spoiled) = found.split_at(valid.len());
    assert_eq!(of_valid.concat(), Vec::<String>::new());
    assert_eq!(of_spoiled.iter().filter(|problems| !problems.is_empty()).count(), spoiled.len());
}
