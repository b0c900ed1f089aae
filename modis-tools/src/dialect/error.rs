//! What can go wrong in a translation.

use serde_json::Value;

use super::Dialect;
use crate::io::text::first_chars;

/// The most characters of a provider's error that are kept.
const MAX_MESSAGE_LENGTH: usize = 2_000;

/// Tools that a provider cannot be given, or a response that holds no reply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DialectError {
    /// A tool's schema has a part that the provider cannot be given without changing its meaning.
    #[error("tool `{tool}` cannot be sent to {dialect}: {}{reason}", location(path))]
    #[non_exhaustive]
    Inexpressible {
        /// The dialect that was asked for.
        dialect: Dialect,
        /// The tool's registered name.
        tool: String,
        /// Where in the arguments, such as `lines[].extras`. Empty for the tool as a whole.
        path: String,
        /// Which of the provider's rules is in the way.
        reason: String,
    },
    /// There are more tools than one request may hold.
    #[error("{dialect} takes at most {limit} tools, not {count}: `{tool}` is the first too many")]
    #[non_exhaustive]
    TooManyTools {
        /// The dialect that was asked for.
        dialect: Dialect,
        /// The registered name of the first tool beyond the limit.
        tool: String,
        /// How many tools there are.
        count: usize,
        /// How many the provider takes.
        limit: usize,
    },
    /// The response is an error of the provider's own.
    #[error("the provider reported an error: {message}")]
    #[non_exhaustive]
    Provider {
        /// The provider's message, up to 2,000 characters.
        message: String,
    },
    /// The response does not have this dialect's shape.
    #[error("the response is not in the {dialect} dialect: expected {expected}")]
    #[non_exhaustive]
    UnexpectedReply {
        /// The dialect that read the response.
        dialect: Dialect,
        /// What the response lacks.
        expected: &'static str,
    },
    /// The text is no dialect's name.
    #[error("unknown dialect `{name}`: expected one of {}", spellings())]
    #[non_exhaustive]
    UnknownDialect {
        /// The text that was given.
        name: String,
    },
}

impl DialectError {
    /// The error that `body` holds, if any. Some servers send one with status 200.
    pub(super) fn reported_in(body: &Value) -> Option<Self> {
        let message = first_chars(&message_of(error_in(body)?), MAX_MESSAGE_LENGTH).to_owned();
        Some(Self::Provider { message })
    }
}

/// The error in a response, or in one event of a stream, wherever its server puts it.
pub(crate) fn error_in(body: &Value) -> Option<&Value> {
    // Gemini wraps an error in a list.
    let body = body.get(0).unwrap_or(body);
    let (fields, mut places) = (body.as_object()?, [&Value::Null; 4]);
    // Every event of a stream comes here, and one pass costs less than a lookup for each key.
    for (key, value) in fields {
        match key.as_str() {
            "error" => places[0] = value,
            "response" => places[1] = &value["error"],
            "choices" => places[2] = &value[0]["error"],
            // As FastAPI servers call it.
            "detail" if fields.len() == 1 => places[0] = value,
            "type" | "object" if value == "error" => places[3] = body,
            _ => {}
        }
    }
    places.into_iter().find(|error| match error {
        Value::String(message) => !message.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => false,
    })
}

#[cold]
pub(crate) fn message_of(error: &Value) -> String {
    error.as_str().or(error["message"].as_str()).map_or_else(|| error.to_string(), String::from)
}

impl Dialect {
    pub(super) fn expected(self, expected: &'static str) -> DialectError {
        DialectError::UnexpectedReply { dialect: self, expected }
    }
}

fn location(path: &str) -> String {
    if path.is_empty() { String::new() } else { format!("at `{path}`, ") }
}

fn spellings() -> String {
    Dialect::ALL.iter().map(Dialect::to_string).collect::<Vec<_>>().join(", ")
}
