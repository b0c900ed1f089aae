//! A tool-calling conversation with nothing but reqwest and a dialect.
//!
//! ```sh
//! API_KEY=... cargo run --example provider --features provider -- \
//!     anthropic https://api.anthropic.com/v1 MODEL "Lookup order A-17."
//! ```
//!
//! A local server needs no key.

use std::error::Error;
use std::time::Duration;

use modis_tools::{Dialect, ToolRegistry, tool};
use serde_json::{Value, json};

const USAGE: &str = "usage: provider DIALECT BASE_URL MODEL PROMPT";
const MAX_TURNS: usize = 8;

/// Look up an order.
#[tool(read_only)]
async fn lookup_order(
    /// Order identifier.
    order_id: &str,
) -> String {
    format!("Order {order_id} has shipped.")
}

struct Provider {
    http: reqwest::Client,
    dialect: Dialect,
    base_url: String,
    model: String,
}

impl Provider {
    async fn send(&self, history: &[Value], tools: &Value) -> Result<Value, Box<dyn Error>> {
        let Self { http, dialect, base_url, model } = self;
        let (path, body) = match dialect {
            Dialect::OpenAiChat => (
                "chat/completions".into(),
                json!({"model": model, "messages": history, "tools": tools}),
            ),
            Dialect::OpenAiResponses => {
                ("responses".into(), json!({"model": model, "input": history, "tools": tools}))
            }
            Dialect::Anthropic => (
                "messages".into(),
                json!({"model": model, "max_tokens": 1024, "messages": history, "tools": tools}),
            ),
            Dialect::Gemini => (
                format!("models/{model}:generateContent"),
                json!({"contents": history, "tools": tools}),
            ),
            other => return Err(format!("this example does not speak {other}").into()),
        };
        let mut request =
            http.post(format!("{}/{path}", base_url.trim_end_matches('/'))).json(&body);
        if *dialect == Dialect::Anthropic {
            request = request.header("anthropic-version", "2023-06-01");
        }
        if let Ok(key) = std::env::var("API_KEY") {
            request = match dialect {
                Dialect::Gemini => request.header("x-goog-api-key", key),
                _ => request.bearer_auth(key),
            };
        }
        let response = request.send().await?;
        let (status, text) = (response.status(), response.text().await?);
        if !status.is_success() {
            return Err(format!("{status}: {text}").into());
        }
        Ok(serde_json::from_str(&text)?)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [dialect, base_url, model, prompt] = arguments.try_into().map_err(|_| USAGE)?;
    let dialect: Dialect = dialect.parse()?;

    let http = reqwest::Client::builder().timeout(Duration::from_secs(600)).build()?;
    let provider = Provider { http, dialect, base_url, model };

    let mut registry = ToolRegistry::new();
    registry.register(LookupOrderTool)?;
    let tools = registry.definitions_for(dialect)?;

    let mut history = vec![match dialect {
        Dialect::Gemini => json!({"role": "user", "parts": [{"text": prompt}]}),
        _ => json!({"role": "user", "content": prompt}),
    }];
    for _ in 0..MAX_TURNS {
        let reply = dialect.read_reply(&provider.send(&history, &tools).await?)?;
        if reply.calls().is_empty() {
            println!("{}", reply.text());
            return Ok(());
        }
        let results = registry.execute_tool_calls(reply.calls()).await;
        for result in &results {
            println!("{}({}) -> {}", result.name(), result.call().arguments(), result.content());
        }
        history.extend_from_slice(reply.messages());
        history.extend(dialect.result_messages(&results));
    }
    Err(format!("no answer after {MAX_TURNS} turns").into())
}
