//! A served agent whose model fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use modis_tools::ToolRegistry;
use modis_tools::a2a::A2aServer;
use modis_tools::agent::{Client, Provider, ScriptedModel};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_stream_that_breaks_is_tried_again_if_nobody_follows_its_text() {
    let has_broken = Arc::new(AtomicBool::new(false));
    let model = move || {
        let choice = match has_broken.swap(true, Ordering::SeqCst) {
            false => json!({"delta": {"content": "Part of "}}),
            true => json!({"delta": {"content": "Whole."}, "finish_reason": "stop"}),
        };
        std::future::ready(format!("data: {}\n\n", json!({"choices": [choice]})))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(model)).await });
    let provider = Provider::for_model("m").with_base_url(url).with_api_key("");
    let client = Client::new(provider.with_retry_delay(Duration::ZERO));
    let (_server, api) = start(A2aServer::new(client, ToolRegistry::new())).await;
    assert_eq!(answer(&api.send(message("Hello")).await), "Whole.");
}

#[tokio::test]
async fn a_prompt_whose_task_failed_reaches_the_model_once_when_it_is_sent_again() {
    let model = ScriptedModel::new().fails("down").says("Paid.");
    let (_server, api) =
        start(A2aServer::new(Client::new(model.clone()), ToolRegistry::new())).await;
    let failed = api.send(message("Pay Ann 10.")).await;
    assert_eq!(answer(&api.send(after(&failed, "Pay Ann 10.")).await), "Paid.");
    assert_eq!(
        model.requests()[1]["messages"],
        json!([{"role": "user", "content": "Pay Ann 10."}])
    );
}
