//! Storing a job's steps, with patience for a store that fails.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{Halt, Held, Job};
use crate::a2a::work::{Phase, Task, runs};
use crate::agent::{Run, Status};
use crate::store::StoreError;
use crate::store::backend::{Piece, TaskRecord};

/// How long a step is kept in memory for a store that fails, and how often it is offered.
const PATIENCE: Duration = Duration::from_secs(300);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

impl Job {
    /// Gives up the lease. The last checkpoint says which calls were in flight, as after a crash.
    /// It is read back, since the job may have been interrupted while it was being written.
    pub(super) async fn release(&self) -> Result<(), Halt> {
        let stored = self.replica.store.get(&self.key.0).await?;
        let mut record = stored.filter(|it| it.holder == self.replica.name).ok_or(Halt::Lost)?;
        record.holder.clear();
        self.store(&mut record, None).await
    }

    pub(super) async fn checkpoint(self: Arc<Self>, run: &Run) -> Result<(), Halt> {
        // A run that has ended is stored with the task's outcome, a moment later.
        if run.status() != Status::Running {
            return Ok(());
        }
        // And a reply is stored with the start of its first call, unless that is not to start here.
        if run.is_about_to_call() && self.replica.phase() < Phase::HandingOver {
            return Ok(());
        }
        let mut held = self.held.lock().await;
        let mut task = held.task.clone();
        if run.turns() > held.turns {
            task.record.takeovers = 0;
        }

        self.store_step(&mut held, task, Some(run)).await?;
        held.turns = run.turns();
        // A failed checkpoint lets the calls in flight finish, and starts no others.
        if self.replica.phase() >= Phase::HandingOver { Err(Halt::HandingOver) } else { Ok(()) }
    }

    /// Makes the job's last change to its task.
    pub(super) async fn conclude(
        &self,
        run: Option<&Run>,
        change: impl FnOnce(&mut Task),
    ) -> Result<(), Halt> {
        let mut held = self.held.lock().await;
        let mut task = held.task.clone();
        change(&mut task);
        self.store_step(&mut held, task, run).await?;
        let Held { task, history, .. } = &mut *held;
        self.replica.histories.keep(&task.record, std::mem::take(history));
        if !task.record.state.is_active() {
            self.replica.announce(task);
        }
        Ok(())
    }

    /// Stores the task's next revision, with its run if that has changed.
    async fn store_step(
        &self,
        held: &mut Held,
        mut task: Task,
        run: Option<&Run>,
    ) -> Result<(), Halt> {
        let is_cut = held.is_follow_up && !task.record.state.is_active();
        let cut = run.and_then(|run| runs::pack(run, &held.history, is_cut, &mut task.record));
        self.store(&mut task.record, cut.as_ref().map(|cut| &cut.piece)).await?;
        held.task = task;
        Ok(cut.map_or(Ok(()), |cut| held.history.add(cut))?)
    }

    async fn store(&self, record: &mut TaskRecord, piece: Option<&Piece>) -> Result<(), Halt> {
        record.revision += 1;
        let (start, mut is_retry) = (Instant::now(), false);
        loop {
            match self.write(record, piece, is_retry).await {
                Ok(true) => return Ok(()),
                Ok(false) => {
                    self.session.cancel();
                    return Err(Halt::Lost);
                }
                Err(error)
                    if start.elapsed() > PATIENCE
                        || self.replica.phase() >= Phase::Interrupting =>
                {
                    return Err(error.into());
                }
                Err(error) => {
                    tracing::warn!(task = record.id.as_str(), %error, "a step is not stored yet")
                }
            }
            is_retry = true;
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn write(
        &self,
        record: &TaskRecord,
        piece: Option<&Piece>,
        is_retry: bool,
    ) -> Result<bool, StoreError> {
        let store = &self.replica.store;
        let is_written = store.update(record, piece, self.replica.settings.lease).await?;
        // A write whose connection broke may have been made all the same.
        Ok(is_written || is_retry && store.get(&record.id).await?.as_ref() == Some(record))
    }
}
