//! A model that follows a script, for testing agents.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Model, ModelError, ModelErrorKind, Turn};
use crate::Dialect;
use crate::io::lock;

/// A [`Model`] for tests, which gives the replies that it was told to. It speaks OpenAI Chat.
///
/// Clones share the script, so keep one to see [what the model was sent](Self::requests).
///
/// ```
/// use modis_tools::agent::ScriptedModel;
/// use serde_json::json;
///
/// let model = ScriptedModel::new().calls("weather", json!({"city": "Oslo"})).says("It is raining.");
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct ScriptedModel {
    script: Arc<Mutex<Script>>,
    rule: Option<Rule>,
}

type Rule = Arc<dyn Fn(&Turn<'_>) -> ScriptedReply + Send + Sync>;

#[derive(Default)]
struct Script {
    replies: VecDeque<ScriptedReply>,
    requests: Vec<Value>,
}

impl ScriptedModel {
    /// A model with an empty script. A turn beyond the script's end is an error.
    pub fn new() -> Self {
        Self::default()
    }

    /// A model that works out each reply from the turn, so that many runs can share it. It keeps no
    /// record of those turns.
    pub fn from_fn(rule: impl Fn(&Turn<'_>) -> ScriptedReply + Send + Sync + 'static) -> Self {
        Self { rule: Some(Arc::new(rule)), ..Self::default() }
    }

    /// Adds a reply to the script.
    pub fn then(self, reply: ScriptedReply) -> Self {
        lock(&self.script).replies.push_back(reply);
        self
    }

    /// Adds an answer.
    pub fn says(self, text: impl Into<String>) -> Self {
        self.then(ScriptedReply::text(text))
    }

    /// Adds a reply with one call.
    pub fn calls(self, tool: impl Into<String>, arguments: Value) -> Self {
        self.then(ScriptedReply::call(tool, arguments))
    }

    /// Adds a reply with several calls.
    pub fn calls_together(
        self,
        calls: impl IntoIterator<Item = (impl Into<String>, Value)>,
    ) -> Self {
        self.then(ScriptedReply::calls(calls))
    }

    /// Adds a provider's error.
    pub fn fails(self, message: impl Into<String>) -> Self {
        self.then(ScriptedReply::failure(message))
    }

    /// The turns so far, each an object with `system`, `messages` and `tools`.
    pub fn requests(&self) -> Vec<Value> {
        lock(&self.script).requests.clone()
    }

    fn next_reply(&self, turn: &Turn<'_>) -> ScriptedReply {
        let mut script = lock(&self.script);
        if let Some(rule) = self.rule.as_ref().filter(|_| script.replies.is_empty()) {
            drop(script);
            return rule(turn);
        }
        let (system, messages, tools) = (turn.system_prompt(), turn.messages(), turn.tools());
        script.requests.push(json!({"system": system, "messages": messages, "tools": tools}));
        let ended = format!("the script has no reply for request {}", script.requests.len());
        script.replies.pop_front().unwrap_or_else(|| ScriptedReply::failure(ended))
    }
}

impl Model for ScriptedModel {
    fn dialect(&self) -> Dialect {
        Dialect::OpenAiChat
    }

    async fn respond(&self, turn: Turn<'_>) -> Result<Value, ModelError> {
        self.next_reply(&turn).into_response(turn.messages())
    }
}

impl fmt::Debug for ScriptedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let replies = &lock(&self.script).replies;
        f.debug_struct("ScriptedModel").field("replies", replies).finish_non_exhaustive()
    }
}

/// One reply of a [`ScriptedModel`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ScriptedReply {
    text: Option<String>,
    calls: Vec<(String, Value)>,
    failure: Option<String>,
    tokens: (u64, u64),
}

impl ScriptedReply {
    /// An answer.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// One call. A string is taken as the arguments' text, which need not be valid.
    pub fn call(tool: impl Into<String>, arguments: Value) -> Self {
        Self::calls([(tool, arguments)])
    }

    /// Several calls. Their ids are `call_1`, `call_2` and so on through the conversation.
    pub fn calls(calls: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Self {
        let calls = calls.into_iter().map(|(tool, arguments)| (tool.into(), arguments)).collect();
        Self { calls, ..Self::default() }
    }

    /// A provider's error.
    pub fn failure(message: impl Into<String>) -> Self {
        Self { failure: Some(message.into()), ..Self::default() }
    }

    /// Sets the tokens that the reply reports. By default it reports none.
    pub fn with_tokens(self, input: u64, output: u64) -> Self {
        Self { tokens: (input, output), ..self }
    }

    fn into_response(self, history: &[Value]) -> Result<Value, ModelError> {
        if let Some(message) = self.failure {
            return Err(ModelError::new(ModelErrorKind::Provider, message));
        }
        let earlier = history.iter().filter(|message| message["role"] == "tool").count();
        let entry = |(number, (name, arguments))| json!({"id": format!("call_{number}"), "function": {"name": name, "arguments": arguments}});
        let calls: Vec<Value> = (earlier + 1..).zip(self.calls).map(entry).collect();
        Ok(json!({
            "choices": [{
                "finish_reason": if calls.is_empty() { "stop" } else { "tool_calls" },
                "message": {"content": self.text, "tool_calls": calls},
            }],
            "usage": {"prompt_tokens": self.tokens.0, "completion_tokens": self.tokens.1},
        }))
    }
}
