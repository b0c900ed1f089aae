//! A registry's tools in a chat through async-openai: `with-async-openai MODEL PROMPT`.
//!
//! The Chat dialect writes OpenAI's own JSON, so serde turns it into async-openai's types and back.

use std::error::Error;

use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::types::chat::CreateChatCompletionRequest;
use modis_tools::{Dialect, ToolRegistry, tool};
use serde_json::{from_value, json};

const MAX_TURNS: usize = 10;

/// Get the weather in a city.
#[tool(read_only, name = "weather.now")]
fn weather(
    /// The city's name.
    city: &str,
) -> String {
    format!("It is raining in {city}.")
}

async fn chat(
    client: &Client<OpenAIConfig>,
    model: &str,
    prompt: &str,
) -> Result<String, Box<dyn Error>> {
    let (mut registry, dialect) = (ToolRegistry::new(), Dialect::OpenAiChat);
    registry.register(WeatherTool)?;

    let mut request = CreateChatCompletionRequest {
        model: model.into(),
        messages: vec![from_value(json!({"role": "user", "content": prompt}))?],
        tools: from_value(registry.definitions_for(dialect)?)?,
        ..Default::default()
    };
    for _ in 0..MAX_TURNS {
        let response = client.chat().create(request.clone()).await?;
        let reply = dialect.read_reply(&json!(response))?;
        if reply.calls().is_empty() {
            return Ok(reply.text().to_owned());
        }
        let results = registry.execute_tool_calls(reply.calls()).await;
        for message in reply.messages().iter().cloned().chain(dialect.result_messages(&results)) {
            request.messages.push(from_value(message)?);
        }
    }
    Err(format!("no answer after {MAX_TURNS} turns").into())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [model, prompt] = &arguments[..] else { return Err("usage: MODEL PROMPT".into()) };
    println!("{}", chat(&Client::new(), model, prompt).await?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use axum::{Json, Router, routing::post};
    use serde_json::Value;

    use super::*;

    /// Makes a good call and a bad one, and then answers with the request that it got.
    async fn model(Json(request): Json<Value>) -> Json<Value> {
        let call = |id, arguments| json!({"id": id, "type": "function", "function": {"name": "weather_now", "arguments": arguments}});
        let calls = [call("a", r#"{"city": "Oslo"}"#), call("b", "{}")];
        let (message, reason) = match request["messages"].get(1) {
            None => (json!({"role": "assistant", "tool_calls": calls}), "tool_calls"),
            Some(_) => (json!({"role": "assistant", "content": request.to_string()}), "stop"),
        };
        let choices = [json!({"index": 0, "message": message, "finish_reason": reason})];
        Json(
            json!({"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": choices}),
        )
    }

    #[tokio::test]
    async fn calls_and_results_survive_async_openais_types() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().route("/chat/completions", post(model));
        tokio::spawn(axum::serve(listener, router).into_future());
        let client =
            Client::with_config(OpenAIConfig::new().with_api_base(url).with_api_key("test"));

        let sent: Value =
            serde_json::from_str(&chat(&client, "m", "Coat?").await.unwrap()).unwrap();
        assert_eq!(sent["tools"][0]["function"]["parameters"]["required"], json!(["city"]));
        let messages = &sent["messages"];
        assert_eq!(messages[1]["tool_calls"][1]["id"], "b");
        let result =
            json!({"role": "tool", "tool_call_id": "a", "content": "It is raining in Oslo."});
        assert_eq!(messages[2], result);
        assert!(messages[3]["content"].as_str().unwrap().starts_with("Tool weather.now failed"));
    }
}
