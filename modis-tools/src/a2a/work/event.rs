//! What the host hears of tasks.

use super::Task;
use crate::store::TaskState;

/// A task has a new status. See [`A2aServer::on_task`](crate::a2a::A2aServer::on_task).
#[derive(Clone, Debug)]
pub struct TaskEvent {
    id: String,
    context_id: String,
    owner: String,
    state: TaskState,
    text: String,
}

impl TaskEvent {
    pub(super) fn of(task: &Task) -> Self {
        Self {
            id: task.record.id.clone(),
            context_id: task.record.context_id.clone(),
            owner: task.record.owner.clone(),
            state: task.record.state,
            text: task.text().to_owned(),
        }
    }

    /// The task's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The id of its conversation.
    pub fn context_id(&self) -> &str {
        &self.context_id
    }

    /// The [name](crate::server::Caller::name) of the caller that it belongs to.
    pub fn caller(&self) -> Option<&str> {
        Some(self.owner.as_str()).filter(|name| !name.is_empty())
    }

    /// Where it stands now.
    pub fn state(&self) -> TaskState {
        self.state
    }

    /// Its answer, its question or why it failed. Empty in other states.
    pub fn text(&self) -> &str {
        &self.text
    }
}
