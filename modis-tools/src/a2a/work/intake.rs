//! What callers do to tasks: start, answer, read and cancel them.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use a2a::{A2AError, Message, error_code};

use super::follow::Subscription;
use super::task::unreadable;
use super::{Follower, Phase, Replica, Task, job, runs, store_failed, unavailable};
use crate::a2a::questions;
use crate::store::TaskState;
use crate::store::backend::{Piece, TaskQuery, TaskRecord};
use crate::store::history::ReadError;
#[cfg(feature = "browser")]
use crate::web::browser::Need;

const MAX_ID_BYTES: usize = 256;

/// How often a change is tried on a task that others keep changing first.
const MAX_TRIES: usize = 100;

/// Whether every store can hold and index this id.
pub(in crate::a2a) fn is_usable_id(id: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len()) && !id.contains(char::is_control)
}

impl Replica {
    /// Someone else's task is as unknown as one that does not exist.
    pub(in crate::a2a) async fn task(&self, owner: &str, id: &str) -> Result<Task, A2AError> {
        if !is_usable_id(id) {
            return Err(A2AError::task_not_found("the id is malformed"));
        }
        let record = self.store.get(id).await.map_err(store_failed)?;
        let own = record.filter(|record| record.owner == owner);
        Task::read(own.ok_or_else(|| A2AError::task_not_found(id))?)
    }

    pub(in crate::a2a) async fn follow(
        self: &Arc<Self>,
        owner: &str,
        id: &str,
        has_text: bool,
    ) -> Result<Follower, A2AError> {
        let subscription = Subscription::new(self, id, has_text);
        Ok(subscription.starting_at(self.task(owner, id).await?))
    }

    /// Stores a message as a new task, or as the answer to the task that it names. `has_text` says
    /// whether the follower wants the model's text as it comes.
    pub(in crate::a2a) async fn receive(
        self: &Arc<Self>,
        owner: &str,
        message: Message,
        has_text: bool,
    ) -> Result<Follower, A2AError> {
        let busy = self.busy.subscribe();
        if self.phase() != Phase::Serving {
            return Err(unavailable("this replica is shutting down"));
        }
        let (replica, owner) = (self.clone(), owner.to_owned());
        // A caller who hangs up must not leave a task stored and not started.
        let received = tokio::spawn(async move {
            let _busy = busy;
            match message.task_id.clone() {
                Some(id) => replica.answer(&owner, &id, message, has_text).await,
                None => replica.start(&owner, message, has_text).await,
            }
        });
        received.await.map_err(|_| A2AError::internal("the message could not be taken"))?
    }

    async fn start(
        self: &Arc<Self>,
        owner: &str,
        message: Message,
        has_text: bool,
    ) -> Result<Follower, A2AError> {
        // In a context that may have other tasks, the store decides whose turn it is.
        let may_start = message.context_id.is_none() && !self.is_behind.load(SeqCst);
        let mut task = Task::new(owner, message.clone());
        if task.prompt().trim().is_empty() {
            return Err(A2AError::invalid_params("the message has no text or data"));
        }
        if message.context_id.is_some() && questions::is_yes_or_no(&task.prompt()) {
            self.refuse_stray_answer(&task.record).await?;
        }
        let store = &self.store;
        let slot = may_start.then(|| self.slots.clone().try_acquire_owned().ok()).flatten();
        if slot.is_some() {
            (task.record.state, task.record.holder) = (TaskState::Working, self.name.clone());
        } else if store.waiting().await.map_err(store_failed)? >= self.settings.max_waiting {
            return Err(unavailable("the agent has too many tasks waiting"));
        }

        let subscription = Subscription::new(self, &task.record.id, has_text);
        let earlier =
            store.insert(&task.record, self.settings.lease).await.map_err(store_failed)?;
        if let Some(earlier) = earlier {
            let follower = self.follow(owner, &earlier.id, has_text).await?;
            follower.task().has_received(&message)?;
            return Ok(follower);
        }
        self.announce(&task);
        match slot {
            Some(slot) => job::spawn(self, task.clone(), Some(slot)),
            None => self.wake.notify_one(),
        }
        Ok(subscription.starting_at(task))
    }

    /// As a new task, a yes would leave the question open while the model took it for granted.
    async fn refuse_stray_answer(&self, new: &TaskRecord) -> Result<(), A2AError> {
        let query = TaskQuery {
            owner: new.owner.clone(),
            context_id: Some(new.context_id.clone()),
            limit: 1,
            ..TaskQuery::default()
        };
        let page = self.store.list(&query).await.map_err(store_failed)?;
        let is_asking = |latest: &&TaskRecord| {
            matches!(latest.state, TaskState::InputRequired | TaskState::AuthRequired)
                && latest.message_id != new.message_id
        };
        match page.tasks.first().filter(is_asking) {
            Some(TaskRecord { id, .. }) => Err(A2AError::invalid_params(format!(
                "the task {id} waits for an answer: send this with its taskId, or cancel it first"
            ))),
            None => Ok(()),
        }
    }

    async fn answer(
        self: &Arc<Self>,
        owner: &str,
        id: &str,
        message: Message,
        has_text: bool,
    ) -> Result<Follower, A2AError> {
        let subscription = Subscription::new(self, id, has_text);
        for _ in 0..MAX_TRIES {
            let mut task = self.task(owner, id).await?;
            // A repeated answer must not be taken for the answer to the next question.
            if task.has_received(&message)? {
                return Ok(subscription.starting_at(task));
            }
            let piece = self.take_answer(&mut task, &message).await?;
            if self.change(&mut task, piece.as_ref()).await? {
                return Ok(subscription.starting_at(task));
            }
        }
        Err(keeps_changing())
    }

    /// Gives the piece that must be stored with the task, if there is one.
    async fn take_answer(
        &self,
        task: &mut Task,
        message: &Message,
    ) -> Result<Option<Piece>, A2AError> {
        if message.context_id.as_ref().is_some_and(|id| *id != task.record.context_id) {
            return Err(A2AError::invalid_params("the task belongs to another context"));
        }
        let state = task.record.state;
        let not_asking = || {
            A2AError::unsupported_operation(format!(
                "the task is {state}, and waits for no answer: to go on, send its contextId without its taskId"
            ))
        };
        if state.is_active() || state.is_final() {
            return Err(not_asking());
        }
        let mut history = self.histories.take(&task.record);
        let mut run = match self.read_run(&task.record, &mut history).await {
            Ok(run) => run.ok_or_else(not_asking)?,
            Err(ReadError::Store(error)) => return Err(store_failed(error)),
            Err(error) => return Err(unreadable(&task.record, &error)),
        };
        let first = run.requests().into_iter().next().ok_or_else(not_asking)?;
        for (id, answer) in questions::read_answers(&message.parts, &first)? {
            run.answer(&id, answer).map_err(|error| A2AError::invalid_params(error.to_string()))?;
        }
        let cut = runs::pack(&run, &history, false, &mut task.record);
        self.histories.keep(&task.record, history);
        task.receive(message.clone());
        Ok(cut.map(|cut| cut.piece))
    }

    pub(in crate::a2a) async fn cancel(&self, owner: &str, id: &str) -> Result<Task, A2AError> {
        for _ in 0..MAX_TRIES {
            let mut task = self.task(owner, id).await?;
            let is_cancelled = match task.record.state {
                TaskState::Canceled => true,
                state if state.is_final() => {
                    let why = format!("the task has {state} already");
                    return Err(A2AError::new(error_code::TASK_NOT_CANCELABLE, why));
                }
                _ => {
                    task.set_status(TaskState::Canceled, Vec::new());
                    self.change(&mut task, None).await?
                }
            };
            if is_cancelled {
                // A job on another replica finds out when it next renews its lease, or stores a step.
                self.cancel_jobs_of(id);
                #[cfg(feature = "browser")]
                self.sessions.of(&task.record, &self.registry).state::<Need>().task_is_cancelled();
                return Ok(task);
            }
        }
        Err(keeps_changing())
    }

    /// Stores a task's next revision, unless someone else has, and says whether it did.
    async fn change(&self, task: &mut Task, piece: Option<&Piece>) -> Result<bool, A2AError> {
        task.record.revision += 1;
        let update = self.store.update(&task.record, piece, self.settings.lease);
        let is_stored = update.await.map_err(store_failed)?;
        if is_stored {
            self.announce(task);
            self.wake.notify_one();
        }
        Ok(is_stored)
    }
}

fn keeps_changing() -> A2AError {
    unavailable("the task keeps changing")
}
