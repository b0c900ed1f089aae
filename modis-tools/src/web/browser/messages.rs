//! What goes to Chromium, and what comes from it unasked.

use chromiumoxide::types::{EventMessage, MethodId};
use chromiumoxide::{Command, Method};
use serde::Deserialize;
use serde_json::Value;

/// An event whose parameters are left as JSON, so that a newer Chromium's still parse.
#[derive(Debug, Deserialize)]
pub(super) struct Event {
    pub(super) method: String,
    #[serde(rename = "sessionId")]
    pub(super) session: Option<String>,
    #[serde(default)]
    pub(super) params: Value,
}

impl Method for Event {
    fn identifier(&self) -> MethodId {
        self.method.clone().into()
    }
}

impl EventMessage for Event {
    fn session_id(&self) -> Option<&str> {
        self.session.as_deref()
    }
}

/// A command, for a tab's session or for the browser.
pub(super) struct Order {
    pub(super) method: MethodId,
    pub(super) session: Option<String>,
    pub(super) params: Value,
}

impl Order {
    pub(super) fn new(session: Option<&str>, command: impl Command) -> Self {
        let params = serde_json::to_value(&command).unwrap_or_default();
        Self { method: command.identifier(), session: session.map(str::to_owned), params }
    }
}
