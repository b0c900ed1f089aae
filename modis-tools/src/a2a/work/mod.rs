//! Running tasks, whoever asked for them.
//!
//! A [`Replica`] is one server's share of the work on a store. `intake` stores what callers send,
//! `keeper` claims tasks and renews their leases, and `job` takes one task through the agent loop.
//! `task` is a record with its content read. `hub` tells this replica's requests of changes at once;
//! of other replicas' changes a [`Follower`] learns from the store (`follow`). `event` is what the host
//! hears, `runs` reads and writes the loop's state, and `sessions` keeps each context's tool state.

mod event;
mod follow;
mod hub;
mod intake;
mod job;
mod keeper;
mod runs;
mod sessions;
mod task;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use a2a::A2AError;
use tokio::sync::{Notify, Semaphore, watch};

pub use self::event::TaskEvent;
pub(super) use self::follow::Follower;
use self::hub::Hub;
pub(super) use self::hub::Update;
pub(super) use self::intake::is_usable_id;
pub(super) use self::keeper::Worker;
use self::runs::Histories;
use self::sessions::Sessions;
pub(super) use self::task::{Task, answer_artifact, state_from_wire};
use crate::agent::Client;
use crate::io::lock;
use crate::store::backend::Backend;
use crate::store::{StoreError, TaskState, TaskStore};
use crate::{Session, ToolRegistry};

/// The JSON-RPC code of a refusal that is worth trying again. It goes with HTTP 503.
pub(super) const UNAVAILABLE: i32 = -32000;

pub(super) struct Settings {
    pub(super) store: TaskStore,
    pub(super) max_running: usize,
    pub(super) max_waiting: u64,
    pub(super) lease: Duration,
    pub(super) drain: Duration,
    pub(super) retention: Option<Duration>,
    pub(super) has_several_callers: bool,
    pub(super) on_task: Option<Box<TaskListener>>,
}

type TaskListener = dyn Fn(&TaskEvent) + Send + Sync;

impl Default for Settings {
    fn default() -> Self {
        Self {
            store: TaskStore::memory(),
            max_running: 64,
            max_waiting: 1000,
            lease: Duration::from_secs(15),
            drain: Duration::from_secs(20),
            retention: None,
            has_several_callers: true,
            on_task: None,
        }
    }
}

pub(super) struct Replica {
    settings: Settings,
    agent: String,
    /// The tasks of that agent.
    pub(super) store: Arc<dyn Backend>,
    client: Client,
    registry: ToolRegistry,
    /// What its leases are held under.
    name: String,
    sessions: Sessions,
    histories: Histories,
    hub: Hub,
    slots: Arc<Semaphore>,
    /// The session of each job, by its task's id and the revision that it began with.
    jobs: Mutex<HashMap<(String, i64), Session>>,
    /// Has a receiver for each piece of work that a drain must wait for.
    busy: watch::Sender<()>,
    phase: watch::Sender<Phase>,
    /// Has the keeper look for tasks now.
    wake: Notify,
    /// Whether tasks may be waiting in the store, which a new one must not overtake.
    is_behind: AtomicBool,
    /// Whether the keeper's last claim or renewal failed.
    is_cut_off: AtomicBool,
}

/// The steps of a drain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Serving,
    /// Nothing new is taken.
    Finishing,
    /// Jobs stop at their next checkpoint.
    HandingOver,
    /// Jobs stop at once.
    Interrupting,
    Stopped,
}

impl Replica {
    pub(super) fn new(
        agent: &str,
        client: Client,
        registry: ToolRegistry,
        settings: Settings,
    ) -> Arc<Self> {
        Arc::new(Self {
            store: settings.store.backend(agent),
            agent: agent.to_owned(),
            client,
            registry,
            name: a2a::new_task_id(),
            sessions: Sessions::new(settings.has_several_callers),
            histories: Histories::default(),
            hub: Hub::default(),
            slots: Arc::new(Semaphore::new(settings.max_running)),
            jobs: Mutex::default(),
            busy: watch::Sender::new(()),
            phase: watch::Sender::new(Phase::Serving),
            wake: Notify::new(),
            is_behind: AtomicBool::new(false),
            is_cut_off: AtomicBool::new(false),
            settings,
        })
    }

    fn phase(&self) -> Phase {
        *self.phase.borrow()
    }

    async fn reaches(&self, phase: Phase) {
        _ = self.phase.subscribe().wait_for(|now| *now >= phase).await;
    }

    /// Tells the host and the task's followers of a status that has been stored.
    fn announce(&self, task: &Task) {
        if task.record.state == TaskState::Failed {
            tracing::error!(task = task.record.id.as_str(), cause = ?task.text(), "a task failed");
        }
        if let Some(on_task) = &self.settings.on_task {
            _ = catch_unwind(AssertUnwindSafe(|| on_task(&TaskEvent::of(task))));
        }
        self.hub.publish_status(task);
    }

    fn cancel_jobs_of(&self, task_id: &str) {
        let jobs = lock(&self.jobs);
        jobs.iter().filter(|((id, _), _)| id == task_id).for_each(|(_, session)| session.cancel());
    }
}

pub(super) fn unavailable(why: &str) -> A2AError {
    A2AError::new(UNAVAILABLE, format!("{why}: send the request again later"))
}

/// The cause is for the host's log, and no business of the caller's.
pub(super) fn store_failed(error: StoreError) -> A2AError {
    tracing::error!(%error, "a request could not use the task store");
    unavailable("the agent cannot reach its task store")
}
