//! A run: the loop's state, which is also its outcome.
//!
//! [`Run`] is the public face of its `state`, which `stored` reads and writes, `folded` where it is
//! very deep. A reply whose calls are not
//! all finished is an `open` one, and stays out of the history until they are.

mod folded;
mod open;
mod state;
mod stored;

use std::fmt;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(super) use self::folded::MAX_DEPTH;
pub(crate) use self::folded::is_deeper_than;
pub(super) use self::open::{OpenReply, Resumption, Slot, Stage};
pub(super) use self::state::{NO_REPLY, Setback, State};
use super::{Limit, Usage};
use crate::{Answer, ContentPart, Dialect, Request, Session, ToolRegistry, ToolResult};

/// One prompt and all that came of it, with the conversation before it.
///
/// With serde it is a versioned value that another process can [resume](super::Client::resume). It
/// holds the answers that people gave, so store it where only the host can read and write.
#[derive(Clone)]
pub struct Run {
    /// Boxed, since a run is passed by value at every step.
    pub(super) state: Box<State>,
    /// The tools' own state, for a host that gives no session. It is not stored.
    session: Option<Session>,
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
        let mut state = Box::<State>::default();
        state.prompts = vec![prompt.into()];
        Self { state, session: None }
    }

    /// A run that starts from the host's own history, to give to
    /// [`Client::resume`](super::Client::resume). If that does not end in the user's turn, add a
    /// [follow-up](Self::follow_up).
    ///
    /// The messages are in the model's dialect. Plain ones, with a `role` of `user` or `assistant` and
    /// text as their `content`, suit every dialect.
    pub fn from_messages(messages: impl IntoIterator<Item = Value>) -> Self {
        let mut state = Box::<State>::default();
        state.imported.extend(messages);
        Self { state, session: None }
    }

    /// Adds an image, a PDF or a text file to the prompt that is still to be sent. Gemini also takes
    /// sound and video. An image is scaled down to at most 2,000 pixels a side and 3.75 MB.
    ///
    /// A file that cannot be sent fails the run, and no later one.
    #[must_use]
    pub fn with_file(mut self, file: ContentPart) -> Self {
        if self.state.prompts.is_empty() || self.state.open.is_some() {
            *self.state = self.state.into_next();
            self.state.prompts.push(String::new());
        }
        self.state.files.push(file);
        self
    }

    /// The next run of this conversation, to give to [`Client::resume`](super::Client::resume).
    ///
    /// It has the same messages and stored state, and its own text, results and usage. The model is
    /// told of any call that was left unfinished, and that call never runs. If this run ended before
    /// the model answered its prompt, the model is no longer shown that prompt.
    #[must_use]
    pub fn follow_up(mut self, prompt: impl Into<String>) -> Self {
        let prompt = prompt.into();
        // A blank prompt will be refused, which must not cost the calls that wait.
        if self.state.open.is_none() || !prompt.trim().is_empty() {
            *self.state = self.state.into_next();
        }
        self.state.prompts.push(prompt);
        self
    }

    /// Where the run stands.
    pub fn status(&self) -> Status {
        self.state.status
    }

    /// What the model wrote in its latest reply: the answer, if the run is done.
    pub fn text(&self) -> &str {
        &self.state.text
    }

    /// The answer of a client [with an output](super::Client::with_output), as a `T`.
    ///
    /// # Errors
    /// The run is not done, or its answer is no `T`.
    pub fn output<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        match self.status() {
            Status::Done => serde_json::from_str(self.text()),
            status => Err(serde_json::Error::custom(format_args!(
                "the run has no answer: it is {status}"
            ))),
        }
    }

    /// The dialect of the conversation, once a model has been asked.
    pub fn dialect(&self) -> Option<Dialect> {
        self.state.dialect
    }

    /// The whole conversation in the model's dialect, without the system prompt.
    ///
    /// It only grows, however little of it the model is still shown. A reply joins it once each of its
    /// calls has a result.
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

    /// What the provider said beside that reason, such as the category of a refusal.
    pub fn stop_details(&self) -> Option<&Value> {
        self.state.stop_details.as_ref()
    }

    /// The tools' [stored state](Session::stored_state), by key. To read it by type,
    /// [restore](Session::restore_state) it in a new session.
    pub fn saved_state(&self) -> &Map<String, Value> {
        &self.state.tool_state
    }

    /// The requests that have no answer yet. They are copies, so a loop over them can answer each.
    ///
    /// Show one with `{}`. Its [state](Request::state) is not for showing: it may hold a sub-agent's run.
    pub fn requests(&self) -> Vec<Request> {
        self.unanswered().cloned().collect()
    }

    fn unanswered(&self) -> impl Iterator<Item = &Request> {
        self.state.open.iter().flat_map(|open| &open.slots).filter_map(Slot::request)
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
        let open = self.unanswered().map(|request| request.id().to_owned()).collect();
        let mut slots = self.state.open.iter_mut().flat_map(|open| &mut open.slots);
        let slot = slots.find(|slot| slot.request().is_some_and(|asked| asked.id() == request_id));
        slot.ok_or_else(|| AnswerError { id: request_id.to_owned(), open })
    }

    /// Whether the model has just asked for calls, and none of them has been taken up.
    #[cfg(feature = "a2a")]
    pub(crate) fn is_about_to_call(&self) -> bool {
        let is_queued = |slot: &Slot| matches!(slot.stage, Stage::Queued);
        self.state.open.as_ref().is_some_and(|open| open.slots.iter().all(is_queued))
    }

    pub(super) fn own_session(&mut self, registry: &ToolRegistry) -> Session {
        self.session.get_or_insert_with(|| registry.session().fork()).child_without_stored_state()
    }
}

/// Leaves out the conversation and the requests' states, which hold what people have answered.
impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let requests: Vec<_> = self.unanswered().map(Request::prompt).collect();
        f.debug_struct("Run")
            .field("status", &self.status())
            .field("text", &self.text())
            .field("requests", &requests)
            .field("usage", &self.usage())
            .finish_non_exhaustive()
    }
}
