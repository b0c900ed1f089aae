//! A real model, in the llama.cpp that `scripts/setup/model.sh` installs.
//!
//! To run the test of calls against another server, such as `llama-server --jinja` or Ollama, set
//! `MODIS_TEST_BASE_URL`, and if need be `MODIS_TEST_MODEL` (one that calls tools),
//! `MODIS_TEST_API_KEY` and `MODIS_TEST_DIALECTS` (by default `openai-chat,openai-responses,anthropic`).

use std::env;

use modis_tools::agent::{Client, Event, Provider, Run, Status, ToolChoice};
use modis_tools::{Dialect, ToolRegistry, tool};
use modis_tools_tests::{http_client, serve_model};
use serde_json::{Value, json};

use crate::support::{Log, spoken, stored};

/// Get the weather in a city.
#[tool(read_only)]
async fn weather(#[arg(max_len = 30)] city: &str) -> String {
    format!("heavy snow in {city}")
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

async fn complete_a_call(url: &str, dialect: Dialect, is_streamed: bool) {
    let provider = Provider::new(dialect, variable("MODIS_TEST_MODEL").unwrap_or("local".into()))
        .with_base_url(url)
        .with_api_key(variable("MODIS_TEST_API_KEY").unwrap_or_default())
        .with_streaming(is_streamed)
        .with_max_output_tokens(1000);
    let (mut registry, events) = (ToolRegistry::new(), Log::new());
    registry.register(WeatherTool).unwrap();
    let client = Client::new(provider).with_tool_choice(ToolChoice::Required);
    let ask = client.ask("What is the weather in Paris?", &registry).on_event(events.recorder());
    let run =
        ask.await.unwrap_or_else(|error| panic!("{dialect}, streamed: {is_streamed}: {error}"));

    let seen = format!("{dialect}, streamed: {is_streamed}: {:#}", json!(run));
    assert_eq!(run.status(), Status::Done, "{seen}");
    assert_eq!(run.results().first().map(|it| it.content()), Some("heavy snow in Paris"), "{seen}");
    assert!(run.text().to_lowercase().contains("snow"), "{seen}");
    assert!(run.usage().input_tokens() > 0 && run.usage().output_tokens() > 0, "{seen}");
    assert!(spoken(&events).ends_with(run.text()), "{seen}");
    let pieces = events.all().iter().filter(|event| matches!(event, Event::Text(_))).count();
    assert!(!is_streamed || pieces > 1, "{seen}");
}

#[tokio::test]
#[ignore = "needs a real model"]
async fn a_real_model_completes_a_call_in_each_dialect_streamed_and_not() {
    let (url, _server) = match variable("MODIS_TEST_BASE_URL") {
        Some(url) => (url, None),
        None => {
            let (url, server) = serve_model(2048).await;
            (url, Some(server))
        }
    };
    let dialects = variable("MODIS_TEST_DIALECTS");
    for dialect in
        dialects.as_deref().unwrap_or("openai-chat,openai-responses,anthropic").split(',')
    {
        for is_streamed in [false, true] {
            complete_a_call(&url, dialect.parse().unwrap(), is_streamed).await;
        }
    }
}

/// The server's own count of tokens is the measure, and the loop is told nothing of the window.
#[tokio::test]
#[ignore = "needs a real model"]
async fn a_conversation_goes_on_through_five_times_the_window() {
    const WINDOW: u32 = 768;

    /// Get the forecast for a city.
    #[tool(read_only)]
    async fn forecast(#[arg(max_len = 30)] city: &str) -> String {
        (1..=30).map(|day| format!("Day {day}: snow in {city}.\n")).collect()
    }
    let ((url, _server), mut registry) = (serve_model(WINDOW).await, ToolRegistry::new());
    registry.register(ForecastTool).unwrap();
    let provider = Provider::for_model("local").with_base_url(&url).with_api_key("");
    let client = Client::new(provider.with_max_output_tokens(40));
    let client = client.with_tool_choice(ToolChoice::Required);
    let (mut run, mut text, events) = (None::<Run>, String::new(), Log::new());
    for city in ["Paris", "Oslo", "Lima", "Bern"].into_iter().cycle().take(40) {
        let prompt = format!("What is the forecast in {city}?");
        text += &prompt;
        let next = run.map_or_else(|| Run::new(&prompt), |run| stored(&run).follow_up(&prompt));
        let next = client.resume(next, &registry).on_event(events.recorder()).await.unwrap();
        assert!(!next.text().is_empty(), "{next:?}");
        text.extend(next.results().iter().map(|result| result.content()).chain([next.text()]));
        run = Some(next);

        let counting =
            http_client().post(format!("{url}/tokenize")).json(&json!({"content": text}));
        let counted: Value = counting.send().await.unwrap().json().await.unwrap();
        if counted["tokens"].as_array().unwrap().len() > 5 * WINDOW as usize {
            return assert!(events.all().iter().any(|it| matches!(it, Event::Trimmed { .. })));
        }
    }
    panic!("the conversation stayed short: {text}");
}
