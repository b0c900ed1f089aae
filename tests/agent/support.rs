//! Tools that record their runs, and shortcuts that the tests share.

use std::sync::{Arc, Mutex};

use modis_tools::agent::{Event, Run};
use modis_tools::{Dialect, Request, ToolContext, ToolError, ToolRegistry, tool, tool_group};
use serde_json::{Value, json};

pub(crate) const PROVIDERS: [Dialect; 4] =
    [Dialect::OpenAiChat, Dialect::OpenAiResponses, Dialect::Anthropic, Dialect::Gemini];

/// A list that clones share.
pub(crate) struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone + Send + 'static> Log<T> {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    pub(crate) fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    pub(crate) fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }

    pub(crate) fn recorder(&self) -> impl Fn(T) + Send + Sync + use<T> {
        let log = self.clone();
        move |entry| log.push(entry)
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

struct Desk(Log<String>);

#[tool_group]
impl Desk {
    /// Get the weather in a city.
    #[tool(name = "weather.now", read_only)]
    async fn weather(&self, city: String) -> String {
        self.0.push(format!("weather {city}"));
        format!("Rain in {city}")
    }

    /// Write a note.
    #[tool]
    async fn note(&self, text: String) -> String {
        self.0.push(format!("note {text}"));
        "noted".to_owned()
    }

    /// Turn the light on.
    #[tool(idempotent)]
    async fn light(&self) -> String {
        self.0.push("light".to_owned());
        "on".to_owned()
    }

    /// Pay an amount.
    #[tool(requires_approval)]
    async fn pay(&self, amount: u32) -> String {
        self.0.push(format!("pay {amount}"));
        format!("paid {amount}")
    }

    /// Ask the user something.
    #[tool(read_only)]
    async fn question(&self, context: &ToolContext, text: String) -> Result<Value, ToolError> {
        Ok(context.ask(Request::new("question", text))?.data().cloned().unwrap_or_default())
    }

    /// Wait until cancelled.
    #[tool]
    async fn hang(&self, context: &ToolContext) {
        context.cancelled().await;
        self.0.push("hang was cancelled".to_owned());
    }
}

/// A registry, and the log of what its tools did.
pub(crate) fn desk() -> (ToolRegistry, Log<String>) {
    let (mut registry, log) = (ToolRegistry::new(), Log::new());
    registry.include(Desk(log.clone())).unwrap();
    (registry, log)
}

pub(crate) fn note(text: &str) -> (&'static str, Value) {
    ("note", json!({"text": text}))
}

pub(crate) fn pay(amount: u32) -> (&'static str, Value) {
    ("pay", json!({"amount": amount}))
}

pub(crate) fn task(agent: &str) -> (&'static str, Value) {
    ("task", json!({"agent": agent, "prompt": "Do your part."}))
}

/// The run as another process would read it.
pub(crate) fn stored(run: &Run) -> Run {
    serde_json::from_str(&serde_json::to_string(run).unwrap()).unwrap()
}

pub(crate) fn contents(run: &Run) -> Vec<&str> {
    run.results().iter().map(|result| result.content()).collect()
}

pub(crate) fn only_request(run: &Run) -> String {
    let [request] = &run.requests()[..] else { panic!("expected one request in {run:#?}") };
    request.id().to_owned()
}

pub(crate) fn spoken(events: &Log<Event>) -> String {
    let text = |event| if let Event::Text(text) = event { Some(text) } else { None };
    events.all().into_iter().filter_map(text).collect()
}

#[track_caller]
pub(crate) fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in: {text}");
}
