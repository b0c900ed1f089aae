//! A stored task with its content read, and how it looks on the wire.

use a2a::{A2AError, Artifact, Message, Part, PartContent, Role};
use chrono::DateTime;
use serde::{Deserialize, Serialize};

use crate::ContentPart;
use crate::a2a::{questions, text_of};
use crate::agent::{Run, Status};
use crate::store::backend::TaskRecord;
use crate::store::{TaskState, now};

const STATES: [(TaskState, a2a::TaskState); 7] = [
    (TaskState::Submitted, a2a::TaskState::Submitted),
    (TaskState::Working, a2a::TaskState::Working),
    (TaskState::InputRequired, a2a::TaskState::InputRequired),
    (TaskState::AuthRequired, a2a::TaskState::AuthRequired),
    (TaskState::Completed, a2a::TaskState::Completed),
    (TaskState::Failed, a2a::TaskState::Failed),
    (TaskState::Canceled, a2a::TaskState::Canceled),
];

/// `content` is written back to the record by each change of status.
#[derive(Clone)]
pub(in crate::a2a) struct Task {
    pub(in crate::a2a) record: TaskRecord,
    content: Content,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Content {
    /// What explains the status.
    message: Option<Message>,
    history: Vec<Message>,
    artifacts: Vec<Artifact>,
}

impl Task {
    pub(super) fn new(owner: &str, message: Message) -> Self {
        let record = TaskRecord {
            id: a2a::new_task_id(),
            owner: owner.to_owned(),
            context_id: message.context_id.clone().unwrap_or_else(a2a::new_context_id),
            message_id: message.message_id.clone(),
            ..TaskRecord::default()
        };
        let mut task = Self { record, content: Content::default() };
        task.receive(message);
        task
    }

    pub(in crate::a2a) fn read(record: TaskRecord) -> Result<Self, A2AError> {
        let content =
            serde_json::from_str(&record.content).map_err(|error| unreadable(&record, &error))?;
        Ok(Self { record, content })
    }

    /// What the model is first told.
    pub(super) fn prompt(&self) -> String {
        let parts = self.content.history.iter().take(1).flat_map(|message| &message.parts);
        parts.filter_map(text_of).collect::<Vec<_>>().join("\n\n")
    }

    /// Whether the task has had this very message. Another one under the same id is an error, since
    /// taking it for a repeat would drop it unseen.
    pub(super) fn has_received(&self, message: &Message) -> Result<bool, A2AError> {
        let mut history = self.content.history.iter();
        let Some(earlier) = history.find(|it| it.message_id == message.message_id) else {
            return Ok(false);
        };
        // Storing may change a number's last digit, so the new parts go through JSON too.
        let parts: Vec<Part> = serde_json::to_string(&message.parts)
            .and_then(|text| serde_json::from_str(&text))
            .unwrap_or_default();
        let says_the_same =
            parts.iter().map(|it| &it.content).eq(earlier.parts.iter().map(|it| &it.content));
        let is_elsewhere = message.context_id.is_some() && message.context_id != earlier.context_id;
        if !says_the_same || is_elsewhere {
            return Err(A2AError::invalid_params(format!(
                "this messageId belongs to a different message, of the task {}: give each message its own",
                self.record.id
            )));
        }
        Ok(true)
    }

    /// Its question, why it failed, or its answer.
    pub(super) fn text(&self) -> &str {
        let answer = || self.content.artifacts.first()?.parts.first()?.as_text();
        self.content.message.as_ref().and_then(Message::text).or_else(answer).unwrap_or_default()
    }

    /// Takes a caller's message, and waits for its turn.
    pub(super) fn receive(&mut self, message: Message) {
        let message = self.addressed(message);
        self.content.history.extend(self.content.message.take().into_iter().chain([message]));
        self.set_status(TaskState::Submitted, Vec::new());
    }

    /// Sets the state and what explains it, and gives up any lease.
    pub(super) fn set_status(&mut self, state: TaskState, parts: Vec<Part>) {
        let message = (!parts.is_empty()).then(|| self.addressed(Message::new(Role::Agent, parts)));
        self.content.history.extend(std::mem::replace(&mut self.content.message, message));
        self.record.content = serde_json::to_string(&self.content).expect("messages are JSON");
        self.record.state = state;
        // Followers tell one status from the next by its time, whichever replica's clock gave it.
        self.record.status_time = now().max(self.record.status_time + 1);
        self.record.holder.clear();
    }

    pub(super) fn fail(&mut self, why: impl Into<String>) {
        self.set_status(TaskState::Failed, vec![Part::text(why)]);
    }

    /// Takes the outcome of the agent loop.
    pub(super) fn settle(&mut self, run: &Run) {
        match run.status() {
            Status::Running => self.record.holder.clear(),
            Status::Cancelled => self.set_status(TaskState::Canceled, Vec::new()),
            Status::Pending => {
                let requests = run.requests();
                let state = match requests.first().map(|request| request.kind()) {
                    Some("authorization") => TaskState::AuthRequired,
                    _ => TaskState::InputRequired,
                };
                self.set_status(state, questions::ask(&Vec::from_iter(&requests)));
            }
            Status::Done => {
                self.content.artifacts = artifacts(run);
                self.set_status(TaskState::Completed, Vec::new());
            }
            Status::Incomplete(limit) => {
                self.content.artifacts = artifacts(run);
                self.fail(format!("The agent stopped early, because {limit} was reached."));
            }
        }
    }

    fn addressed(&self, message: Message) -> Message {
        let TaskRecord { id, context_id, .. } = &self.record;
        Message { task_id: Some(id.clone()), context_id: Some(context_id.clone()), ..message }
    }

    pub(in crate::a2a) fn artifacts(&self) -> &[Artifact] {
        &self.content.artifacts
    }

    pub(in crate::a2a) fn status(&self) -> a2a::TaskStatus {
        let state = STATES.into_iter().find(|(ours, _)| *ours == self.record.state);
        a2a::TaskStatus {
            state: state.map(|(_, theirs)| theirs).unwrap_or_default(),
            message: self.content.message.clone(),
            timestamp: DateTime::from_timestamp_millis(self.record.status_time),
        }
    }

    /// The task as its owner sees it, with at most `history_length` of its latest messages.
    pub(in crate::a2a) fn to_wire(&self, history_length: Option<usize>) -> a2a::Task {
        let Content { history, artifacts, .. } = &self.content;
        let history =
            &history[history.len().saturating_sub(history_length.unwrap_or(usize::MAX))..];
        a2a::Task {
            id: self.record.id.clone(),
            context_id: self.record.context_id.clone(),
            status: self.status(),
            artifacts: (!artifacts.is_empty()).then(|| artifacts.clone()),
            history: (!history.is_empty()).then(|| history.to_vec()),
            metadata: None,
        }
    }
}

/// `None` for a state that our tasks are never in.
pub(in crate::a2a) fn state_from_wire(state: &a2a::TaskState) -> Option<TaskState> {
    STATES.into_iter().find(|(_, theirs)| theirs == state).map(|(ours, _)| ours)
}

pub(in crate::a2a) fn answer_artifact(text: &str) -> Artifact {
    artifact("answer", vec![Part::text(text)])
}

fn artifacts(run: &Run) -> Vec<Artifact> {
    let files: Vec<_> = run.files().map(file_part).collect();
    let files = (!files.is_empty()).then(|| artifact("files", files));
    [answer_artifact(run.text())].into_iter().chain(files).collect()
}

fn artifact(name: &str, parts: Vec<Part>) -> Artifact {
    Artifact {
        artifact_id: name.to_owned(),
        name: Some(name.to_owned()),
        description: None,
        parts,
        metadata: None,
        extensions: None,
    }
}

fn file_part(file: &ContentPart) -> Part {
    Part {
        content: file.bytes().map_or_else(|| PartContent::Url(file.url().into()), PartContent::Raw),
        filename: file.name().map(String::from),
        media_type: Some(file.mime_type().to_owned()),
        metadata: None,
    }
}

pub(super) fn unreadable(record: &TaskRecord, error: &dyn std::fmt::Display) -> A2AError {
    tracing::error!(task = record.id.as_str(), %error, "a stored task cannot be read");
    A2AError::internal(format!("the stored task {} cannot be read", record.id))
}
