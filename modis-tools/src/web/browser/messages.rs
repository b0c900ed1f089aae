//! What goes to Chromium, and what comes from it.

use serde::Deserialize;
use serde_json::{Value, json};

/// A command, for a tab's session or for the browser.
pub(super) struct Order {
    pub(super) session: Option<String>,
    method: &'static str,
    params: Value,
}

impl Order {
    pub(super) fn new(session: Option<&str>, method: &'static str, params: Value) -> Self {
        Self { session: session.map(str::to_owned), method, params }
    }

    pub(super) fn encoded(&self, id: u64) -> Vec<u8> {
        let mut message = json!({"id": id, "method": self.method, "params": self.params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.as_str().into();
        }
        format!("{message}\0").into_bytes()
    }
}

/// A response, which has an id, or an event. Their contents are left as JSON, so that a newer
/// Chromium's still parse.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub(super) id: Option<u64>,
    pub(super) result: Value,
    pub(super) error: Option<Objection>,
    pub(super) method: String,
    pub(super) params: Value,
    #[serde(rename = "sessionId")]
    pub(super) session: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Objection {
    pub(super) message: String,
}

/// The string under a key, or an empty one.
pub(super) fn text(object: &Value, key: &str) -> String {
    object[key].as_str().unwrap_or("").to_owned()
}
