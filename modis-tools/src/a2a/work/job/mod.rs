//! One task under one lease, taken as far as it goes.
//!
//! The agent loop waits for each checkpoint, and a checkpoint is stored only over the revision that
//! this job last wrote. So a job that has lost its task, to a cancellation or to another replica,
//! starts no further call.

mod steps;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use futures_util::{FutureExt, TryFutureExt};
use tokio::sync::{Mutex, OwnedSemaphorePermit};

use super::{Phase, Replica, Task, Update};
use crate::Session;
use crate::agent::{Event, Run, RunErrorKind};
use crate::io::lock;
use crate::store::StoreError;
use crate::store::history::{History, ReadError};
#[cfg(feature = "browser")]
use crate::web::browser::Need;

/// A step that takes its replica down this many times in a row is given up.
const MAX_TAKEOVERS: i64 = 20;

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
        let registry = self.replica.registry.as_at_start_of(&self.session);
        let ask = self.replica.client.resume(run, &registry);
        let is_seen = Arc::<AtomicBool>::default();
        let ask = ask.with_session(&self.session).on_event(self.relay(is_seen.clone()));
        let ask = ask.with_text_seen(move || is_seen.load(SeqCst));
        let ask =
            ask.on_borrowed_checkpoint(move |run| Box::pin(job.clone().checkpoint(run).err_into()));
        let error = match ask.await {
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
        let store = &self.replica.store;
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
    fn relay(&self, is_seen: Arc<AtomicBool>) -> impl Fn(Event) + Send + Sync + 'static {
        let (replica, id) = (self.replica.clone(), self.key.0.clone());
        let is_writing = AtomicBool::new(false);
        move |event| match event {
            Event::Text(text) => {
                let is_first = !is_writing.swap(true, SeqCst);
                let is_seen = is_seen.clone();
                replica.hub.publish(&id, true, || Update::Text {
                    text: text.into(),
                    is_first,
                    is_seen,
                });
            }
            Event::CallStarted(_) | Event::Retrying { .. } => {
                is_writing.store(false, SeqCst);
                is_seen.store(false, SeqCst);
            }
            _ => {}
        }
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
