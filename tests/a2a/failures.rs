//! What a model's failure leaves behind.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use futures_util::{StreamExt, stream};
use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, Provider, ScriptedModel, ScriptedReply};
use modis_tools::{Dialect, ToolRegistry};
use modis_tools_tests::serve;
use serde_json::json;
use tokio::sync::Notify;

use crate::support::*;

on_every_store!(a_prompt_that_got_no_answer_can_be_sent_again);

async fn a_prompt_that_got_no_answer_can_be_sent_again(storage: Storage) {
    let is_down = Arc::new(AtomicBool::new(false));
    let fails = is_down.clone();
    let model = ScriptedModel::from_fn(move |turn| match fails.swap(false, SeqCst) {
        true => ScriptedReply::failure("the model is down"),
        false => obey(turn),
    });
    let agent = A2aServer::new(Client::new(model), ToolRegistry::new());
    let (_server, api) = start(agent.with_store(storage.0)).await;
    let send = async |text| api.send(with(message(text), "contextId", "one")).await;
    for (prompt, heard) in [("Pay Ann.", "Pay Ann. => "), ("Pay Bo.", "Pay Ann. | Pay Bo. => ")] {
        is_down.store(true, SeqCst);
        assert_eq!(state(&send(prompt).await), "FAILED");
        assert_eq!(answer(&send(prompt).await), heard);
    }
}

/// An agent whose model's first reply is `Part of `, which breaks off once `breaks` is notified.
async fn with_a_broken_reply(breaks: Arc<Notify>) -> A2aServer {
    let has_broken = Arc::new(AtomicBool::new(false));
    let reply = move || async move {
        let event = |choice| format!("data: {}\n\n", json!({"choices": [choice]}));
        if has_broken.swap(true, SeqCst) {
            return event(json!({"delta": {"content": "whole"}, "finish_reason": "stop"})).into();
        }
        let end = async move {
            breaks.notified().await;
            String::new()
        };
        let pieces = stream::iter([event(json!({"delta": {"content": "Part of "}}))]);
        Body::from_stream(pieces.chain(stream::once(end)).map(Ok::<_, Infallible>))
    };
    let provider = Provider::new(Dialect::OpenAiChat, "m")
        .with_base_url(serve(Router::new().fallback(reply)).await)
        .with_retry_delay(Duration::ZERO);
    A2aServer::new(Client::new(provider), ToolRegistry::new())
}

#[tokio::test]
async fn a_reply_that_breaks_off_unseen_is_asked_for_again() {
    let breaks = Arc::new(Notify::new());
    breaks.notify_one();
    let (_server, api) = start(with_a_broken_reply(breaks).await).await;
    assert_eq!(answer(&api.send(message("hi")).await), "whole");
}

#[tokio::test]
async fn a_reply_that_breaks_off_before_a_callers_eyes_fails_its_task() {
    let breaks = Arc::new(Notify::new());
    let (_server, api) = start(with_a_broken_reply(breaks.clone()).await).await;
    let request = api.request("SendStreamingMessage", json!({"message": message("hi")}));
    let (mut response, mut seen) = (request.send().await.unwrap(), String::new());
    while !seen.contains("Part of ") {
        seen += str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap();
    }
    breaks.notify_one();
    let rest = response.text().await.unwrap();
    assert!(rest.contains("TASK_STATE_FAILED") && !rest.contains(r#""whole""#), "{rest}");
}
