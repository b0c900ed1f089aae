//! The wire formats of model providers.
//!
//! A [`Dialect`] translates three things: definitions out ([`definitions`], with [`schema`]), calls in
//! from a [`Reply`], and results back (with their files, by [`attachments`]). Each format has a folder
//! that implements [`wire`]'s trait, and `api`'s if models speak it. This file only chooses among them.

mod anthropic;
#[cfg(feature = "agent")]
pub(crate) mod api;
mod attachments;
mod chat;
#[cfg(feature = "agent")]
mod choice;
mod definitions;
mod error;
mod gemini;
mod ids;
mod mcp;
mod path;
mod reply;
mod responses;
mod schema;
mod text;
mod wire;

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

#[cfg(feature = "agent")]
pub use choice::ToolChoice;
pub use error::DialectError;
#[cfg(feature = "agent")]
pub(crate) use error::{error_in, message_of};
pub use reply::Reply;

use self::reply::ReplyBuilder;
use crate::{ToolCall, ToolResult};

/// The format in which one kind of API takes tools, makes calls and reads results.
///
/// As text and in serde, a dialect is spelled `openai-chat`, `openai-responses`, `anthropic`,
/// `gemini`, `mcp` or `text`.
///
/// ```
/// use modis_tools::{Dialect, DialectError};
/// use serde_json::json;
///
/// let response = json!({
///     "stop_reason": "tool_use",
///     "content": [{"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {"city": "Oslo"}}],
/// });
/// let calls = Dialect::Anthropic.tool_calls(&response)?;
/// assert_eq!(calls[0].arguments(), r#"{"city":"Oslo"}"#);
/// # Ok::<(), DialectError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// OpenAI Chat Completions, and the many servers that are compatible with it.
    OpenAiChat,
    /// OpenAI Responses.
    OpenAiResponses,
    /// Anthropic Messages.
    Anthropic,
    /// Gemini's `generateContent`.
    Gemini,
    /// The Model Context Protocol, as a server speaks it.
    Mcp,
    /// For models with no tool API: tools are listed in the prompt and called in `<tool_call>` tags.
    Text,
}

impl Dialect {
    /// Every dialect.
    pub const ALL: &'static [Self] = &[
        Self::OpenAiChat,
        Self::OpenAiResponses,
        Self::Anthropic,
        Self::Gemini,
        Self::Mcp,
        Self::Text,
    ];

    /// The calls in the body of a response. Short for [`read_reply`](Self::read_reply) and
    /// [`Reply::into_calls`].
    ///
    /// # Errors
    /// If the body is a provider's error, or no reply in this dialect.
    pub fn tool_calls(self, response: &Value) -> Result<Vec<ToolCall>, DialectError> {
        self.read_reply(response).map(Reply::into_calls)
    }

    /// Reads the body of a response: its calls, its text, and the messages to keep as history.
    ///
    /// [`Mcp`](Self::Mcp) reads a `tools/call` request or its `params`. [`Text`](Self::Text) reads a
    /// string or a Chat Completions response.
    ///
    /// # Errors
    /// If the body is a provider's error, or no reply in this dialect.
    pub fn read_reply(self, response: &Value) -> Result<Reply, DialectError> {
        DialectError::reported_in(response).map_or(Ok(()), Err)?;
        let said = self.format().said.and_then(|place| path::at(response, place)).cloned();
        let earlier = BTreeSet::new();
        self.format()
            .wire
            .read_reply(ReplyBuilder::new(response, &earlier), said.unwrap_or_default())
    }

    /// The same, in a conversation that has used the `earlier` ids. The messages are moved out of
    /// the response.
    #[cfg(feature = "agent")]
    pub(crate) fn take_reply(
        self,
        response: &mut Value,
        earlier: &BTreeSet<String>,
    ) -> Result<Reply, DialectError> {
        DialectError::reported_in(response).map_or(Ok(()), Err)?;
        let said = self.format().said.and_then(|place| path::at_mut(response, place));
        let said = said.map(Value::take).unwrap_or_default();
        self.format().wire.read_reply(ReplyBuilder::new(response, earlier), said)
    }

    /// The messages that answer one reply's calls, to go straight after that reply in the history.
    /// Pass all its results at once: several providers want them in a single message.
    ///
    /// For [`Mcp`](Self::Mcp), each value is the `result` of one `tools/call` request.
    pub fn result_messages(self, results: &[ToolResult]) -> Vec<Value> {
        if results.is_empty() {
            return Vec::new();
        }
        self.format().wire.result_messages(results)
    }

    /// How to talk to a model, if any speaks this dialect.
    #[cfg(feature = "agent")]
    pub(crate) fn api(self) -> Option<&'static dyn api::Api> {
        self.format().api
    }

    fn format(self) -> &'static wire::Format {
        match self {
            Self::OpenAiChat => &chat::FORMAT,
            Self::OpenAiResponses => &responses::FORMAT,
            Self::Anthropic => &anthropic::FORMAT,
            Self::Gemini => &gemini::FORMAT,
            Self::Mcp => &mcp::FORMAT,
            Self::Text => &text::FORMAT,
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.format().spelling)
    }
}

impl FromStr for Dialect {
    type Err = DialectError;

    fn from_str(name: &str) -> Result<Self, DialectError> {
        let found = Self::ALL.iter().find(|dialect| dialect.format().spelling == name);
        found.copied().ok_or_else(|| DialectError::UnknownDialect { name: name.to_owned() })
    }
}

impl Serialize for Dialect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.format().spelling)
    }
}

impl<'de> Deserialize<'de> for Dialect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
