//! What goes into a store, and what comes out.

use std::fmt;
use std::time::{Duration, SystemTime};

use super::TaskState;

/// One task, as a row. Its id, owner, context and message id never change.
///
/// It holds messages and people's answers, so keep it where only the host can read.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct TaskRecord {
    /// The task's id.
    pub id: String,
    /// The name of the caller who may see it. Empty for an anonymous one.
    pub owner: String,
    /// The conversation that it belongs to, among its owner's.
    pub context_id: String,
    /// The id of the message that started it.
    pub message_id: String,
    /// Where it stands.
    pub state: TaskState,
    /// When its status was set, in milliseconds since 1970.
    pub status_time: i64,
    /// Rises by one with each update and claim.
    pub revision: i64,
    /// The replica that has its lease. Empty if none has.
    pub holder: String,
    /// How often a lease on it has run out since the model last replied.
    pub takeovers: i64,
    /// What its owner may see, as JSON: messages and artifacts.
    pub content: String,
    /// The agent loop's state, as JSON, less what its conversation's [`Piece`]s hold. Empty until the
    /// first step.
    pub run: String,
}

impl TaskRecord {
    /// What tells its conversation from the agent's others.
    pub(crate) fn conversation(&self) -> (String, String) {
        (self.owner.clone(), self.context_id.clone())
    }
}

/// Some messages of a conversation, which never change. Pieces form a tree, since a task that waits
/// for an answer may go on after later ones have.
#[derive(Clone)]
pub struct Piece {
    /// Its own id.
    pub id: String,
    /// The piece that it follows. Empty for a first one.
    pub parent: String,
    /// One more than its parent's, from 1.
    pub position: i64,
    /// What it adds, as JSON.
    pub body: String,
}

/// Leaves out the conversation.
impl fmt::Debug for TaskRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TaskRecord")
            .field("id", &self.id)
            .field("state", &self.state)
            .field("revision", &self.revision)
            .field("holder", &self.holder)
            .finish_non_exhaustive()
    }
}

/// Which tasks to list. They come in falling order of status time, and then of id.
#[derive(Clone, Debug, Default)]
pub struct TaskQuery {
    /// Whose tasks.
    pub owner: String,
    /// Only those of this context.
    pub context_id: Option<String>,
    /// Only those in this state.
    pub state: Option<TaskState>,
    /// Only those whose status time is this or later.
    pub since: Option<i64>,
    /// The status time and id of the last task on the page before.
    pub after: Option<(i64, String)>,
    /// The most tasks to give.
    pub limit: usize,
}

/// Some of the tasks that fit a [`TaskQuery`].
#[derive(Clone, Debug, Default)]
pub struct TaskPage {
    /// The tasks on this page.
    pub tasks: Vec<TaskRecord>,
    /// How many there are on all pages.
    pub total: u64,
}

pub(crate) fn now() -> i64 {
    since_1970(SystemTime::now())
}

pub(super) fn since_1970(time: SystemTime) -> i64 {
    millis(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
}

/// Capped so that two of them can be added.
pub(super) fn millis(duration: Duration) -> i64 {
    duration.as_millis().min(i64::MAX as u128 / 2) as i64
}
