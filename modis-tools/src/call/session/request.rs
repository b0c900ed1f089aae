//! What a tool asks a person, and what they answer.

use std::fmt;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::io::text::printable;

/// Something that a call needs from a person. See [`ToolContext::ask`](crate::ToolContext::ask).
///
/// Display shows it to a person: the prompt, the URL, and all the data of an approval or an
/// authorization, with any character that could redraw a terminal spelled out.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub(super) id: String,
    kind: String,
    prompt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
    /// Milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) expires_at: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<Value>,
}

impl Request {
    /// A request of any kind. Ours are `approval`, `authorization`, `input` and `question`.
    pub fn new(kind: impl Into<String>, prompt: impl Into<String>) -> Self {
        let (id, url, data, expires_at, state) = Default::default();
        Self { id, kind: kind.into(), prompt: prompt.into(), url, data, expires_at, state }
    }

    /// Asks for a yes or a no.
    pub fn approval(prompt: impl Into<String>) -> Self {
        Self::new("approval", prompt)
    }

    /// Asks the person to sign in, or grant access, at a URL.
    pub fn authorization(url: impl Into<String>, prompt: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..Self::new("authorization", prompt) }
    }

    /// Adds data for whoever shows the request, such as a form's schema.
    #[must_use]
    pub fn with_data(self, data: Value) -> Self {
        Self { data: Some(data), ..self }
    }

    /// Sets a time after which any answer counts as [`Refusal::Expired`]. By default there is none.
    #[must_use]
    pub fn with_expiry(self, time: SystemTime) -> Self {
        let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self { expires_at: Some(since_1970.as_millis().try_into().unwrap_or(u64::MAX)), ..self }
    }

    /// Stores where the tool stopped, for [`ToolContext::take_answer`](crate::ToolContext::take_answer)
    /// to hand back. It is kept in the [`Pending`](crate::Pending), and left out of the result.
    #[must_use]
    pub fn with_state(self, state: Value) -> Self {
        Self { state: Some(state), ..self }
    }

    /// The call's id and the number of this request in that call. Empty until it is asked.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The kind, such as `approval`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// What to show the person.
    pub fn prompt(&self) -> &str {
        &self.prompt
    }

    /// Where to authorize.
    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    /// Data for whoever shows the request.
    pub fn data(&self) -> Option<&Value> {
        self.data.as_ref()
    }

    /// When the request expires.
    pub fn expiry(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(self.expires_at?))
    }

    /// Where the tool stopped.
    pub fn state(&self) -> Option<&Value> {
        self.state.as_ref()
    }

    /// Whether a tool that runs again is asking this again. Its expiry will have moved on.
    pub(super) fn asks_the_same(&self, other: &Self) -> bool {
        let none = &Value::Null;
        (&self.kind, &self.prompt, &self.url) == (&other.kind, &other.prompt, &other.url)
            && is_same(self.data().unwrap_or(none), other.data().unwrap_or(none))
            && is_same(self.state().unwrap_or(none), other.state().unwrap_or(none))
    }

    pub(crate) fn to_public_value(&self) -> Value {
        serde_json::to_value(Self { state: None, ..self.clone() }).unwrap_or_default()
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_yes_or_no = matches!(self.kind(), "approval" | "authorization");
        let url = self.url().map(|url| format!("\nOpen {url} and come back when you are done."));
        // In full: the person must see all that they allow.
        let data = self.data().filter(|_| is_yes_or_no);
        let data = data.map(|data| format!("\n{:#}", data.get("arguments").unwrap_or(data)));
        let text = [self.prompt(), &url.unwrap_or_default(), &data.unwrap_or_default()].concat();
        f.write_str(&printable(&text))
    }
}

/// Leaves out the state, which may hold what people have answered.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, kind, prompt, url, data, .. } = self;
        let mut shown = f.debug_struct("Request");
        shown.field("id", id).field("kind", kind).field("prompt", prompt);
        shown.field("url", url).field("data", data).finish_non_exhaustive()
    }
}

/// Equality that survives storage: unless asked otherwise, serde_json may read a float's last bit wrong.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b, a.as_f64().zip(b.as_f64())) {
        (Value::Array(a), Value::Array(b), _) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(a), Value::Object(b), _) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        (_, _, Some((x, y))) if a.is_f64() && b.is_f64() => x.to_bits().abs_diff(y.to_bits()) <= 4,
        _ => a == b,
    }
}

/// A person's reply to a [`Request`].
///
/// In JSON it has `ok`, and may have `data`, `reason`, `arguments` and the request's `id`. Any other
/// key is an error: with a misspelt `arguments`, the call would run as the person did not accept it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    #[serde(default, skip_serializing)]
    id: serde::de::IgnoredAny,
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Refusal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Value>,
}

/// Why a request was not granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Refusal {
    /// The person said no.
    Declined,
    /// The person dismissed it without choosing.
    Cancelled,
    /// No answer came in time.
    Expired,
}

impl Answer {
    /// Yes.
    pub fn accept() -> Self {
        Self { id: Default::default(), ok: true, data: None, reason: None, arguments: None }
    }

    /// No.
    pub fn decline() -> Self {
        Self::refuse(Refusal::Declined)
    }

    /// No, for a given reason.
    pub fn refuse(reason: Refusal) -> Self {
        Self { ok: false, reason: Some(reason), ..Self::accept() }
    }

    /// Adds what the person entered.
    #[must_use]
    pub fn with_data(self, data: impl Into<Value>) -> Self {
        Self { data: Some(data.into()), ..self }
    }

    /// Corrects the call: these arguments take the place of all that the model sent. They are
    /// checked and go through the hooks as the model's did, and the result tells the model of them.
    ///
    /// In JSON this is `{"ok": true, "arguments": {…}}`.
    #[must_use]
    pub fn with_arguments(self, arguments: Value) -> Self {
        // Null means no arguments, but would be read back from a store as no correction.
        let arguments = if arguments.is_null() { serde_json::json!({}) } else { arguments };
        Self { arguments: Some(arguments), ..self }
    }

    /// The arguments that the person accepted instead of the model's.
    pub fn arguments(&self) -> Option<&Value> {
        self.arguments.as_ref().filter(|_| self.ok)
    }

    /// What the person entered.
    pub fn data(&self) -> Option<&Value> {
        self.data.as_ref()
    }

    /// Why the request was not granted; `None` if it was.
    pub fn refusal(&self) -> Option<Refusal> {
        (!self.ok).then(|| self.reason.unwrap_or(Refusal::Declined))
    }
}

/// Leaves out the data, which may be a password.
impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Answer").field("refusal", &self.refusal()).finish_non_exhaustive()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Declined => "declined",
            Self::Cancelled => "cancelled",
            Self::Expired => "expired",
        })
    }
}
