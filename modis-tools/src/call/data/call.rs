//! One call, as a model sent it.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

/// A model's request to run a tool. Cheap to clone.
///
/// With serde it is a MoDIS call, whose arguments may be a string or an object.
#[derive(Clone, PartialEq, Eq)]
pub struct ToolCall(Arc<Inner>);

#[derive(Clone, PartialEq, Eq)]
struct Inner {
    /// The id, the name and the arguments in one allocation.
    text: String,
    name_start: usize,
    arguments_start: usize,
    digits_as_sent: bool,
    refusal: Option<Box<str>>,
}

impl ToolCall {
    /// A call whose arguments are text, exactly as the model wrote it.
    #[inline]
    pub fn new(id: impl AsRef<str>, name: impl AsRef<str>, arguments: impl AsRef<str>) -> Self {
        let (id, name, arguments) = (id.as_ref(), name.as_ref(), arguments.as_ref());
        let mut text = String::with_capacity(id.len() + name.len() + arguments.len());
        text.push_str(id);
        text.push_str(name);
        text.push_str(arguments);
        Self(Arc::new(Inner {
            text,
            name_start: id.len(),
            arguments_start: id.len() + name.len(),
            digits_as_sent: true,
            refusal: None,
        }))
    }

    /// A call whose arguments are already parsed. A string is taken as their text, and null as none.
    pub fn from_value(id: impl AsRef<str>, name: impl AsRef<str>, arguments: &Value) -> Self {
        match arguments {
            Value::Null => Self::new(id, name, ""),
            Value::String(text) => Self::new(id, name, text),
            parsed if has_float(parsed) => Self::new(id, name, parsed.to_string()).reencoded(),
            parsed => Self::new(id, name, parsed.to_string()),
        }
    }

    /// Notes that the text was written from parsed floats, so `3.10` may have become `3.1`.
    pub(crate) fn reencoded(mut self) -> Self {
        Arc::make_mut(&mut self.0).digits_as_sent = false;
        self
    }

    /// Marks a call that must never run, such as one from a reply that was cut off.
    ///
    /// It still gets a result: a [`NotStarted`](crate::ErrorKind::NotStarted) one, with this reason.
    #[must_use]
    pub fn refused(mut self, reason: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.0).refusal = Some(reason.into().into());
        self
    }

    /// The provider's id for the call; empty if it gave none.
    #[inline]
    pub fn id(&self) -> &str {
        &self.0.text[..self.0.name_start]
    }

    /// The tool's name as the model sent it, which may be the portable one.
    #[inline]
    pub fn name(&self) -> &str {
        &self.0.text[self.0.name_start..self.0.arguments_start]
    }

    /// The text of the arguments.
    #[inline]
    pub fn arguments(&self) -> &str {
        &self.0.text[self.0.arguments_start..]
    }

    /// Why the call must never run, if it was [refused](Self::refused).
    #[inline]
    pub fn refusal(&self) -> Option<&str> {
        self.0.refusal.as_deref()
    }

    pub(crate) fn has_digits_as_sent(&self) -> bool {
        self.0.digits_as_sent
    }
}

fn has_float(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_float),
        Value::Object(fields) => fields.values().any(has_float),
        other => other.is_f64(),
    }
}

impl fmt::Debug for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolCall")
            .field("id", &self.id())
            .field("name", &self.name())
            .field("arguments", &self.arguments())
            .finish()
    }
}
