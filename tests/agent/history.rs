//! What goes back to a provider is whole, and valid.

use std::collections::HashSet;

use modis_tools::agent::{Client, Limit, Run, RunErrorKind, ScriptedModel, Status};
use modis_tools::{CallStatus, Dialect, ToolRegistry};
use serde_json::{Value, json};

use crate::mock::{Mock, Response};
use crate::replies::{SIGNATURE, Said, answer, cut_off_mid_call, two_calls};
use crate::support::{PROVIDERS, assert_contains, desk};

/// Runs a script in every dialect, streamed and not. Gives each run with its tools' log and last request.
async fn everywhere(script: &[Said]) -> Vec<(Dialect, Run, Vec<String>, Value)> {
    let mut outcomes = Vec::new();
    for (dialect, is_streamed) in PROVIDERS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mock = Mock::start(script.iter().map(|said| said.response(dialect, is_streamed))).await;
        let (registry, log) = desk();
        let run = mock.client(dialect, is_streamed).ask("Go.", &registry).await.unwrap();
        outcomes.push((dialect, run, log.all(), mock.bodies().pop().unwrap()));
    }
    outcomes
}

#[tokio::test]
async fn reasoning_and_signatures_are_echoed_untouched() {
    for (dialect, _, _, request) in everywhere(&[two_calls(), answer()]).await {
        let (sent, received) = match dialect {
            Dialect::OpenAiResponses => ("/input/1", "/output/0"),
            Dialect::Anthropic => ("/messages/1/content", "/content"),
            Dialect::Gemini => ("/contents/1", "/candidates/0/content"),
            _ => ("/messages/1", "/choices/0/message"),
        };
        assert_eq!(
            request.pointer(sent).unwrap(),
            two_calls().body(dialect).pointer(received).unwrap()
        );
        assert_eq!(request.to_string().contains(SIGNATURE), dialect != Dialect::OpenAiChat);
    }
}

#[tokio::test]
async fn a_reply_cut_off_mid_call_runs_nothing_and_the_model_is_told() {
    for (dialect, run, log, request) in everywhere(&[cut_off_mid_call(), answer()]).await {
        assert_eq!((run.status(), log.len()), (Status::Done, 0), "{dialect}");
        let statuses: Vec<_> = run.results().iter().map(|result| result.status()).collect();
        assert_eq!(statuses, [CallStatus::NotStarted; 2]);
        assert_contains(&request, "The reply was cut off");
        assert!(!request.to_string().contains(r#"\"ha"#), "{request}");
    }
}

#[tokio::test]
async fn an_answer_that_is_cut_off_is_incomplete() {
    for (_, run, _, _) in everywhere(&[Said { is_cut_off: true, ..answer() }]).await {
        assert_eq!((run.status(), run.text()), (Status::Incomplete(Limit::Output), answer().text));
        assert!(run.stop_reason().is_some());
    }
    for (dialect, run, _, _) in everywhere(&[Said { is_cut_off: true, ..Said::default() }]).await {
        assert!(
            !json!(run.messages()).to_string().contains(SIGNATURE),
            "{dialect} kept lone reasoning"
        );
    }
}

#[tokio::test]
async fn ids_that_a_server_repeats_or_leaves_out_are_made_unique() {
    let nameless = Said { calls: vec![("", "light", "{}")], ..Said::default() };
    let script = [vec![two_calls(); 3], vec![nameless; 3], vec![answer()]].concat();
    for (dialect, run, log, _) in everywhere(&script).await {
        let ids: HashSet<_> = run.results().iter().map(|result| result.call().id()).collect();
        assert_eq!((ids.len(), log.len()), (9, 9), "{dialect}");
    }
}

#[tokio::test]
async fn a_paused_turn_goes_on() {
    let mut paused = answer().body(Dialect::Anthropic);
    paused["stop_reason"] = json!("pause_turn");
    let mock =
        Mock::start([Response::json(200, &paused), answer().response(Dialect::Anthropic, false)])
            .await;
    let run =
        mock.client(Dialect::Anthropic, false).ask("Search.", &ToolRegistry::new()).await.unwrap();
    assert_eq!((run.status(), run.turns()), (Status::Done, 2));
}

#[tokio::test]
async fn a_reply_too_deep_to_store_is_refused() {
    let deep = (0..120).fold(json!(1), |inner, _| json!([inner]));
    let model = ScriptedModel::new().calls("note", json!({"text": deep}));
    assert_contains(Client::new(model).ask("Go.", &desk().0).await.unwrap_err(), "100 levels");
}

#[tokio::test]
async fn a_conversation_keeps_its_dialect() {
    let (registry, mock) = (ToolRegistry::new(), Mock::start([]).await);
    let run = Client::new(ScriptedModel::new().says("Hi.")).ask("Hello", &registry).await.unwrap();
    let other = mock.client(Dialect::Gemini, false);
    let error = other.resume(run.follow_up("And?"), &registry).await.unwrap_err();
    assert_eq!(error.kind(), RunErrorKind::Setup);
    assert_contains(&error, "this conversation is in the");
    assert_eq!(error.run().messages().len(), 2);
}
