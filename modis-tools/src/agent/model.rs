//! The trait that the loop asks, and what it asks with.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::event::Listener;
use super::{BoxFuture, Event, ModelError, ModelErrorKind};
use crate::dialect::ToolChoice;
use crate::dialect::api::Api;
use crate::io::lock;
use crate::{Dialect, DialectError, ToolDefinition};

/// Something that replies to a conversation. [`Provider`](super::Provider) does so over HTTP.
pub trait Model: Send + Sync + 'static {
    /// The format of the turns that it takes and the replies that it gives.
    fn dialect(&self) -> Dialect;

    /// Whether it can go on with a conversation in this dialect. By default only its own will do.
    fn speaks(&self, dialect: Dialect) -> bool {
        dialect == self.dialect()
    }

    /// Its name, under which a run remembers what it has learnt of the model's window.
    fn name(&self) -> &str {
        ""
    }

    /// How many tokens it can read. By default the loop learns that from its errors.
    fn context_window(&self) -> Option<u64> {
        None
    }

    /// What must be awaited before [`context_window`](Self::context_window) is known.
    #[doc(hidden)]
    fn ask_for_window(&self, _: Dialect) -> Option<BoxFuture<'_, ()>> {
        None
    }

    /// One reply, as the body of an unstreamed response in [the turn's dialect](Turn::dialect).
    ///
    /// The future is dropped if the run is cancelled. The loop tries again only with less: after a
    /// provider's error with the [code](ModelError::with_code) `context_length_exceeded`, for one.
    fn respond(&self, turn: Turn<'_>) -> impl Future<Output = Result<Value, ModelError>> + Send
    where
        Self: Sized;
}

impl<M: Model> Model for Arc<M> {
    fn dialect(&self) -> Dialect {
        M::dialect(self)
    }

    fn speaks(&self, dialect: Dialect) -> bool {
        M::speaks(self, dialect)
    }

    fn name(&self) -> &str {
        M::name(self)
    }

    fn context_window(&self) -> Option<u64> {
        M::context_window(self)
    }

    fn ask_for_window(&self, dialect: Dialect) -> Option<BoxFuture<'_, ()>> {
        M::ask_for_window(self, dialect)
    }

    fn respond(&self, turn: Turn<'_>) -> impl Future<Output = Result<Value, ModelError>> + Send {
        M::respond(self, turn)
    }
}

pub(super) fn api_of(dialect: Dialect) -> Result<&'static dyn Api, ModelError> {
    let unspoken = || format!("no model speaks the {dialect} dialect");
    dialect.api().ok_or_else(|| ModelError::new(ModelErrorKind::Configuration, unspoken()))
}

/// A [`Model`] of any type.
pub(super) trait AnyModel: Model {
    fn reply<'a>(&'a self, turn: Turn<'a>) -> BoxFuture<'a, Result<Value, ModelError>>;
}

impl<M: Model> AnyModel for M {
    fn reply<'a>(&'a self, turn: Turn<'a>) -> BoxFuture<'a, Result<Value, ModelError>> {
        Box::pin(self.respond(turn))
    }
}

pub(super) type IsSeen = Arc<dyn Fn() -> bool + Send + Sync>;

/// One request to a [`Model`], in its dialect.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub(super) dialect: Dialect,
    pub(super) system_prompt: Option<&'a str>,
    pub(super) messages: &'a [Value],
    pub(super) offer: &'a Offer,
    pub(super) tool_choice: &'a ToolChoice,
    /// The tokens from which the server is to clear old results itself.
    pub(super) server_clearing: Option<u64>,
    pub(super) traces_content: bool,
    pub(super) listener: Option<&'a Listener>,
    pub(super) is_seen: Option<&'a IsSeen>,
    pub(super) has_spoken: &'a AtomicBool,
    pub(super) encoded: &'a Mutex<EncodedHistory>,
}

impl<'a> Turn<'a> {
    /// The conversation's dialect: the model's own, or another that it [speaks](Model::speaks).
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The system prompt.
    pub fn system_prompt(&self) -> Option<&'a str> {
        self.system_prompt
    }

    /// What the model is to see of the conversation, without the system prompt.
    pub fn messages(&self) -> &'a [Value] {
        self.messages
    }

    /// The tools, as [`Dialect::definitions`] gives them.
    pub fn tools(&self) -> &'a Value {
        &self.offer.tools
    }

    /// The choice for this turn. It names a tool by its portable name.
    pub fn tool_choice(&self) -> &'a ToolChoice {
        self.tool_choice
    }

    /// Whether anyone listens to [`send_text`](Self::send_text).
    pub fn is_streamed(&self) -> bool {
        self.listener.is_some()
    }

    /// Passes on the next piece of the reply's text. If a model sends none, the loop passes on the
    /// whole text once it has the reply.
    pub fn send_text(&self, text: &str) {
        if let Some(listener) = self.listener.filter(|_| !text.is_empty()) {
            self.has_spoken.store(true, Ordering::Relaxed);
            listener(Event::Text(text.to_owned()));
        }
    }

    pub(super) fn has_spoken(&self) -> bool {
        self.has_spoken.load(Ordering::Relaxed)
    }

    /// Forgets the text that was sent, if the host says that nobody has seen it.
    pub(super) fn take_text_back(&self) -> bool {
        let is_unseen = self.is_seen.is_some_and(|is_seen| !is_seen());
        self.has_spoken.fetch_and(!is_unseen, Ordering::Relaxed);
        is_unseen
    }

    /// Gives `use_json` the messages as JSON, with commas between them.
    pub(super) fn with_encoded_messages<T>(&self, use_json: impl FnOnce(&[u8]) -> T) -> T {
        let EncodedHistory { json, count } = &mut *lock(self.encoded);
        json.reserve(1024_usize.saturating_sub(json.len()));
        for message in &self.messages[*count..] {
            if !json.is_empty() {
                json.push(b',');
            }
            write_json(json, message);
        }
        *count = self.messages.len();
        use_json(json)
    }
}

impl fmt::Debug for Turn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Turn").field("messages", &self.messages).finish_non_exhaustive()
    }
}

/// Between changes of the view, messages are only added, so each is encoded once.
#[derive(Default)]
pub(super) struct EncodedHistory {
    json: Vec<u8>,
    count: usize,
}

pub(super) fn write_json(json: &mut Vec<u8>, value: &(impl serde::Serialize + ?Sized)) {
    serde_json::to_writer(json, value).expect("text and JSON values can always be written");
}

/// A registry's tools in one dialect.
pub(super) struct Offer {
    pub(super) dialect: Dialect,
    pub(super) definitions: Vec<ToolDefinition>,
    pub(super) tools: Value,
    pub(super) json: String,
}

impl Offer {
    pub(super) fn new(
        definitions: Vec<ToolDefinition>,
        dialect: Dialect,
    ) -> Result<Self, DialectError> {
        let tools = dialect.definitions(&definitions)?;
        Ok(Self { json: tools.to_string(), dialect, definitions, tools })
    }
}
