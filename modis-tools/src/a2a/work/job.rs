//! One task under one lease, taken as far as it goes.
//!
//! The agent loop waits for each checkpoint, and a checkpoint is stored only over the revision that
//! this job last wrote. So a job that has lost its task, to a cancellation or to another replica,
//! starts no further call.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::{Mutex, OwnedSemaphorePermit};
use tokio::time::{Instant, sleep};

use super::{Phase, Replica, Task, Update, runs};
use crate::Session;
use crate::agent::{Event, Run, RunErrorKind, Status};
use crate::io::lock;
use crate::store::StoreError;
use crate::store::backend::{Piece, TaskRecord};
use crate::store::history::{History, ReadError};
#[cfg(feature = "browser")]
use crate::web::browser::Need;

/// A step that takes its replica down this many times in a row is given up.
const MAX_TAKEOVERS: i64 = 20;

/// How long a step is kept in memory for a store that fails, and how often it is offered.
const PATIENCE: Duration = Duration::from_secs(300);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

struct Job {
    replica: Arc<Replica>,
    key: (String, i64),
    session: Session,
    held: Mutex<Held>,
}

/// The task as it was last stored, and how many replies the model had given by then.
struct Held {
    task: Task,
    turns: u64,
    /// What the task's row continues.
    history: History,
    /// Whether a task came before it. Most conversations have one task, which then needs no piece.
    is_follow_up: bool,
}

/// Why a job stops with its task unfinished.
#[derive(Debug, thiserror::Error)]
enum Halt {
    #[error("it was cancelled, or another replica has taken it over")]
    Lost,
    #[error("this replica is shutting down")]
    HandingOver,
    /// The lease is left to run out, since a later release may be able to read it.
    #[error("its stored run cannot be read: {0}")]
    Unreadable(#[from] ReadError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Starts on a task whose lease this replica holds. Without a slot, it waits for one.
pub(super) fn spawn(replica: &Arc<Replica>, task: Task, slot: Option<OwnedSemaphorePermit>) {
    let key = (task.record.id.clone(), task.record.revision);
    let session = replica.sessions.of(&task.record, &replica.registry).child_without_stored_state();
    lock(&replica.jobs).insert(key.clone(), session.clone());
    #[cfg(feature = "browser")]
    session.state::<Need>().task_begins();
    let busy = replica.busy.subscribe();
    let history = replica.histories.take(&task.record);
    let held = Mutex::new(Held { task, turns: 0, history, is_follow_up: false });
    let job = Arc::new(Job { replica: replica.clone(), key, session, held });
    tokio::spawn(async move {
        let _busy = busy;
        match job.work(slot).await {
            Ok(()) | Err(Halt::Lost) => {}
            Err(halt) => {
                tracing::error!(task = job.key.0.as_str(), %halt, "a task is left for a takeover")
            }
        }
    });
}

impl Job {
    async fn work(self: &Arc<Self>, slot: Option<OwnedSemaphorePermit>) -> Result<(), Halt> {
        let in_a_slot = async {
            let _slot = match slot {
                Some(slot) => Some(slot),
                None => self.replica.slots.clone().acquire_owned().await.ok(),
            };
            self.advance().await
        };
        let outcome = tokio::select! {
            outcome = AssertUnwindSafe(in_a_slot).catch_unwind() => Some(outcome),
            () = self.replica.reaches(Phase::Interrupting) => None,
        };
        match outcome {
            Some(Ok(outcome)) => outcome,
            Some(Err(_panic)) => self.conclude(None, |task| task.fail("The agent panicked.")).await,
            None => self.release().await,
        }
    }

    /// Gives up the lease. The last checkpoint says which calls were in flight, as after a crash.
    /// It is read back, since the job may have been interrupted while it was being written.
    async fn release(&self) -> Result<(), Halt> {
        let stored = self.replica.store().get(&self.key.0).await?;
        let mut record = stored.filter(|it| it.holder == self.replica.name).ok_or(Halt::Lost)?;
        record.holder.clear();
        self.store(&mut record, None).await
    }

    async fn advance(self: &Arc<Self>) -> Result<(), Halt> {
        if self.held.lock().await.task.record.takeovers > MAX_TAKEOVERS {
            let why = format!("The task was given up after {MAX_TAKEOVERS} attempts at one step.");
            return self.conclude(None, |task| task.fail(why)).await;
        }
        let run = {
            let mut held = self.held.lock().await;
            let run = self.run_of(&mut held).await?;
            held.turns = run.turns();
            run
        };

        let job = self.clone();
        let ask = self.replica.client.resume(run, &self.replica.registry);
        let ask = ask.with_session(&self.session).on_event(self.relay());
        let error = match ask.on_checkpoint(move |run| job.clone().checkpoint(run)).await {
            Ok(run) => return self.conclude(Some(&run), |task| task.settle(&run)).await,
            Err(error) => error,
        };
        let outcome = |task: &mut Task| match error.kind() {
            RunErrorKind::Checkpoint => task.record.holder.clear(),
            _ => task.fail(crate::io::text::message_with_causes(&error)),
        };
        self.conclude(Some(error.run()), outcome).await
    }

    /// The stored run, or a new one that continues the context's conversation.
    async fn run_of(&self, held: &mut Held) -> Result<Run, Halt> {
        let Held { task, history, is_follow_up, .. } = held;
        if let Some(run) = self.replica.read_run(&task.record, history).await? {
            *is_follow_up = history.bytes() > 0;
            return Ok(run);
        }
        // Only the first task of a new context starts without being claimed.
        if task.record.revision == 0 {
            return Ok(Run::new(task.prompt()));
        }
        let store = self.replica.store();
        let mut earlier = store.previous(&task.record).await?;
        while let Some(record) = earlier {
            if let Some(run) = self.replica.read_run(&record, history).await? {
                *is_follow_up = true;
                return Ok(run.follow_up(task.prompt()));
            }
            earlier = store.previous(&record).await?;
        }
        // What is remembered under this context's name has been pruned.
        *history = History::default();
        Ok(Run::new(task.prompt()))
    }

    /// Passes the model's text on to the task's followers.
    fn relay(&self) -> impl Fn(Event) + Send + Sync + 'static {
        let (replica, id) = (self.replica.clone(), self.key.0.clone());
        let is_writing = AtomicBool::new(false);
        move |event| match event {
            Event::Text(text) => {
                let is_first = !is_writing.swap(true, SeqCst);
                replica.hub.publish(&id, || Update::Text { text: text.into(), is_first });
            }
            Event::CallStarted(_) => is_writing.store(false, SeqCst),
            _ => {}
        }
    }

    async fn checkpoint(self: Arc<Self>, run: Run) -> Result<(), Halt> {
        // A run that has ended is stored with the task's outcome, a moment later.
        if run.status() != Status::Running {
            return Ok(());
        }
        let mut held = self.held.lock().await;
        let mut task = held.task.clone();
        if run.turns() > held.turns {
            task.record.takeovers = 0;
        }

        self.store_step(&mut held, task, Some(&run)).await?;
        held.turns = run.turns();
        // A failed checkpoint lets the calls in flight finish, and starts no others.
        if self.replica.phase() >= Phase::HandingOver { Err(Halt::HandingOver) } else { Ok(()) }
    }

    /// Makes the job's last change to its task.
    async fn conclude(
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
        self.store(&mut task.record, cut.as_ref().map(|(piece, _)| piece)).await?;
        held.task = task;
        if let Some((_, history)) = cut {
            held.history = history;
        }
        Ok(())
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
        let store = self.replica.store();
        let is_written = store.update(record, piece, self.replica.settings.lease).await?;
        // A write whose connection broke may have been made all the same.
        Ok(is_written || is_retry && store.get(&record.id).await?.as_ref() == Some(record))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        #[cfg(feature = "browser")]
        {
            let state = self.held.get_mut().task.record.state;
            self.session.state::<Need>().task_stops(!state.is_active() && !state.is_final());
        }
        lock(&self.replica.jobs).remove(&self.key);
        self.replica.wake.notify_one();
    }
}
