//! What a model's failure leaves behind.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use axum::Router;
use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, Provider, ScriptedModel, ScriptedReply};
use modis_tools::{Dialect, ToolRegistry};
use modis_tools_tests::serve;
use serde_json::json;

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

#[tokio::test]
async fn a_reply_that_breaks_off_starts_over() {
    let is_whole = Arc::new(AtomicBool::new(false));
    let reply = move || async move {
        let choice = match is_whole.fetch_not(SeqCst) {
            false => json!({"index": 0, "delta": {"content": "Part of "}}),
            true => json!({"index": 0, "delta": {"content": "whole"}, "finish_reason": "stop"}),
        };
        (
            [("content-type", "text/event-stream")],
            format!("data: {}\n\n", json!({"choices": [choice]})),
        )
    };
    let provider = Provider::new(Dialect::OpenAiChat, "m")
        .with_base_url(serve(Router::new().fallback(reply)).await)
        .with_retry_delay(Duration::from_millis(1));
    let (_server, api) = start(A2aServer::new(Client::new(provider), ToolRegistry::new())).await;
    assert_eq!(answer(&api.send(message("hi")).await), "whole");

    let request = api.request("SendStreamingMessage", json!({"message": message("hi")}));
    let events = events(request.send().await.unwrap()).await;
    let chunks = events.iter().filter_map(|event| event.get("artifactUpdate"));
    let seen: Vec<_> = chunks
        .map(|it| (it["artifact"]["parts"][0]["text"].as_str().unwrap(), it["append"] == true))
        .collect();
    assert_eq!(seen, [("Part of ", false), ("whole", false), ("whole", false)]);
}
