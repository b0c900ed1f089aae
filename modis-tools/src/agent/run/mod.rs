//! A run: the loop's state, which is also its outcome.
//!
//! [`Run`] is the public face of `State`, which `stored` reads and writes. A reply whose calls are not
//! all finished is an `open` one, and stays out of the history until they are.

mod open;
mod stored;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(super) use self::open::{OpenReply, Resumption, Slot, Stage};
use super::{Limit, Usage};
use crate::{Answer, ContentPart, Dialect, Request, Session, ToolRegistry, ToolResult};

/// One prompt and all that came of it, with the conversation before it.
///
/// With serde it is a versioned value that another process can [resume](super::Client::resume). It
/// holds the answers that people gave, so store it where only the host can read and write.
#[derive(Clone)]
pub struct Run {
    pub(super) state: State,
    /// The tools' own state, for a host that gives no session. It is not stored.
    session: Option<Session>,
}

/// The names of these fields, and of all in them, are the stored format: see `stored`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct State {
    version: stored::Version,
    pub(super) status: Status,
    /// Unknown until a model is asked.
    pub(super) dialect: Option<Dialect>,
    pub(super) messages: Vec<Value>,
    /// What the user has said that is not in `messages` yet.
    pub(super) prompts: Vec<String>,
    pub(super) open: Option<OpenReply>,
    /// The id of every call in the conversation.
    pub(super) call_ids: BTreeSet<String>,
    #[serde(with = "stored::results")]
    results: Vec<ToolResult>,
    pub(super) text: String,
    pub(super) stop_reason: Option<String>,
    pub(super) turns: u64,
    pub(super) usage: Usage,
    /// The session's [stored state](Session::stored_state).
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub(super) tool_state: Map<String, Value>,
}

/// Where a run stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It has not ended: it is new, a checkpoint, or was handed back by a failure.
    #[default]
    Running,
    /// The model has answered.
    Done,
    /// A call waits for an answer. See [`Run::requests`].
    Pending,
    /// A limit ended it.
    Incomplete(Limit),
    /// Its session was cancelled.
    Cancelled,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running => f.write_str("running"),
            Self::Done => f.write_str("done"),
            Self::Pending => f.write_str("waiting for an answer"),
            Self::Incomplete(limit) => write!(f, "stopped by {limit}"),
            Self::Cancelled => f.write_str("cancelled"),
        }
    }
}

/// An answer was given to a request that the run is not waiting on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the request `{id}` is unknown or already answered; the run waits for {open:?}")]
pub struct AnswerError {
    id: String,
    open: Vec<String>,
}

impl Run {
    /// A run that has not started, for a host that stores it first.
    pub fn new(prompt: impl Into<String>) -> Self {
        Self { state: State { prompts: vec![prompt.into()], ..State::default() }, session: None }
    }

    /// The next run of this conversation, to give to [`Client::resume`](super::Client::resume).
    ///
    /// It has the same messages and stored state, and its own text, results and usage. The model is
    /// told of any call that was left unfinished, and that call never runs.
    #[must_use]
    pub fn follow_up(mut self, prompt: impl Into<String>) -> Self {
        self.state.close_reply();
        let State { dialect, messages, mut prompts, call_ids, tool_state, .. } = self.state;
        prompts.retain(|unsent| !unsent.trim().is_empty());
        prompts.push(prompt.into());
        let state = State { dialect, messages, prompts, call_ids, tool_state, ..State::default() };
        Self { state, ..self }
    }

    /// Where the run stands.
    pub fn status(&self) -> Status {
        self.state.status
    }

    /// What the model wrote in its latest reply: the answer, if the run is done.
    pub fn text(&self) -> &str {
        &self.state.text
    }

    /// The whole conversation in the model's dialect, without the system prompt.
    ///
    /// It is always valid to send: a reply joins it only once each of its calls has a result.
    pub fn messages(&self) -> &[Value] {
        &self.state.messages
    }

    /// The results that this run has given the model, in order. Each has its [call](ToolResult::call).
    pub fn results(&self) -> &[ToolResult] {
        &self.state.results
    }

    /// The images, sounds and files in those results.
    pub fn files(&self) -> impl Iterator<Item = &ContentPart> {
        self.results().iter().flat_map(ToolResult::parts)
    }

    /// How many replies the model has given in this run. [`Usage::turns`] counts sub-agents' too.
    pub fn turns(&self) -> u64 {
        self.state.turns
    }

    /// What this run and its sub-agents have used.
    pub fn usage(&self) -> Usage {
        self.state.usage
    }

    /// Why the model ended its latest reply, in the provider's own word.
    pub fn stop_reason(&self) -> Option<&str> {
        self.state.stop_reason.as_deref()
    }

    /// The tools' [stored state](Session::stored_state), by key. To read it by type,
    /// [restore](Session::restore_state) it in a new session.
    pub fn saved_state(&self) -> &Map<String, Value> {
        &self.state.tool_state
    }

    /// The requests that have no answer yet.
    ///
    /// Show one with `{}`. Its [state](Request::state) is not for showing: it may hold a sub-agent's run.
    pub fn requests(&self) -> Vec<&Request> {
        self.state.open.iter().flat_map(|open| &open.slots).filter_map(Slot::request).collect()
    }

    /// Answers the request with this [id](Request::id). Its call goes on when the run is resumed,
    /// even if other requests are still open. An answer given after the request's
    /// [expiry](Request::expiry) counts as expired; one given before it holds whenever the run resumes.
    ///
    /// # Errors
    /// The run has no such request, or it has been answered already.
    pub fn answer(&mut self, request_id: &str, answer: Answer) -> Result<(), AnswerError> {
        let slot = self.slot_asking(request_id)?;
        slot.expire();
        slot.settle(answer);
        Ok(())
    }

    /// Takes an answer that the run above this one has checked against the expiry.
    pub(super) fn pass_down(
        &mut self,
        request_id: &str,
        answer: Answer,
    ) -> Result<(), AnswerError> {
        self.slot_asking(request_id).map(|slot| slot.settle(answer))
    }

    fn slot_asking(&mut self, request_id: &str) -> Result<&mut Slot, AnswerError> {
        let open = self.requests().iter().map(|request| request.id().to_owned()).collect();
        let mut slots = self.state.open.iter_mut().flat_map(|open| &mut open.slots);
        let slot = slots.find(|slot| slot.request().is_some_and(|asked| asked.id() == request_id));
        slot.ok_or_else(|| AnswerError { id: request_id.to_owned(), open })
    }

    pub(super) fn own_session(&mut self, registry: &ToolRegistry) -> Session {
        self.session.get_or_insert_with(|| registry.session().fork()).child_without_stored_state()
    }
}

/// Leaves out the conversation and the requests' states, which hold what people have answered.
impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let requests: Vec<_> = self.requests().into_iter().map(Request::prompt).collect();
        f.debug_struct("Run")
            .field("status", &self.status())
            .field("text", &self.text())
            .field("requests", &requests)
            .field("usage", &self.usage())
            .finish_non_exhaustive()
    }
}

impl State {
    /// Moves the open reply into the history, with a result for each call, finished or not.
    pub(super) fn close_reply(&mut self) {
        let (Some(open), Some(dialect)) = (self.open.take(), self.dialect) else { return };
        let first = self.results.len();
        self.results.extend(open.slots.into_iter().map(Slot::into_result));
        self.messages.extend(open.messages);
        self.messages.extend(dialect.result_messages(&self.results[first..]));
    }
}
