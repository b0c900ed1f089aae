//! A replica's background work: claiming tasks, renewing leases and pruning; and how it ends.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, SystemTime};

use tokio::time::{sleep, timeout};

use super::{Phase, Replica, Task, job};
use crate::io::lock;
use crate::store::backend::TaskRecord;
use crate::store::{StoreError, TaskState};

/// The longest that a replica takes to notice a task that is due, or was cancelled elsewhere.
const SLOWEST_TICK: Duration = Duration::from_secs(1);
const SLOWEST_PRUNING: Duration = Duration::from_secs(600);

/// How long interrupted jobs have to give up their leases.
const RELEASE: Duration = Duration::from_secs(2);

/// What runs a server's tasks. Dropping it interrupts them, and leaves them for another replica.
pub(in crate::a2a) struct Worker(Arc<Replica>);

impl Worker {
    pub(in crate::a2a) fn start(replica: Arc<Replica>) -> Self {
        let keeper = replica.clone();
        tokio::spawn(async move {
            let keep = async {
                tokio::join!(keeper.keep_claiming(), keeper.keep_renewing(), keeper.keep_pruning())
            };
            tokio::select! {
                _ = keep => {}
                () = keeper.reaches(Phase::Stopped) => {}
            }
        });
        Self(replica)
    }

    /// A function that says whether it takes messages, and can reach its store.
    pub(in crate::a2a) fn health(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        let replica = self.0.clone();
        move || replica.phase() == Phase::Serving && !replica.is_cut_off.load(SeqCst)
    }

    /// Goes through the phases of a drain, until no task runs here any more.
    pub(in crate::a2a) async fn drain(self) {
        let half = self.0.settings.drain / 2;
        let steps =
            [(Phase::Finishing, half), (Phase::HandingOver, half), (Phase::Interrupting, RELEASE)];
        for (phase, time) in steps {
            self.0.phase.send_replace(phase);
            if timeout(time, self.0.busy.closed()).await.is_ok() {
                return;
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.phase.send_replace(Phase::Stopped);
    }
}

impl Replica {
    fn tick(&self) -> Duration {
        SLOWEST_TICK.min(self.settings.lease / 4)
    }

    /// Keeps track of whether the store answers, and logs the start of an outage.
    fn noted<T>(&self, outcome: Result<T, StoreError>) -> Result<T, StoreError> {
        if let (false, Err(error)) = (self.is_cut_off.swap(outcome.is_err(), SeqCst), &outcome) {
            tracing::error!(%error, "tasks cannot go on until the store answers again");
        }
        outcome
    }

    async fn keep_claiming(self: &Arc<Self>) {
        loop {
            let busy = self.busy.subscribe();
            if self.phase() != Phase::Serving {
                return;
            }
            if let Err(error) = self.claim().await {
                tracing::warn!(%error, "cannot claim tasks");
            }
            drop(busy);
            _ = timeout(self.tick(), self.wake.notified()).await;
        }
    }

    async fn claim(self: &Arc<Self>) -> Result<(), StoreError> {
        // After an outage of the store our own leases have run out, and their jobs are still alive.
        let running: Vec<_> = lock(&self.jobs).keys().map(|(id, _)| id.clone()).collect();
        let free = self.settings.max_running.saturating_sub(running.len());
        let claimed = match free {
            0 => Vec::new(),
            _ => {
                self.noted(self.store.claim(&self.name, &running, free, self.settings.lease).await)?
            }
        };
        self.is_behind.store(claimed.len() == free, SeqCst);
        for record in claimed {
            match Task::read(record.clone()) {
                Ok(task) => {
                    self.announce(&task);
                    job::spawn(self, task, None);
                }
                Err(_) => self.set_aside(record).await?,
            }
        }
        Ok(())
    }

    /// Fails a task whose content is damaged, which would hold up its context for ever.
    async fn set_aside(&self, record: TaskRecord) -> Result<(), StoreError> {
        let (state, revision) = (TaskState::Failed, record.revision + 1);
        let failed = TaskRecord { state, revision, holder: String::new(), ..record };
        self.store.update(&failed, None, self.settings.lease).await.map(drop)
    }

    async fn keep_renewing(&self) {
        loop {
            sleep(self.tick()).await;
            let (ids, sessions): (Vec<_>, Vec<_>) = lock(&self.jobs)
                .iter()
                .map(|((id, _), session)| (id.clone(), session.clone()))
                .unzip();
            if ids.is_empty() {
                continue;
            }
            match self.noted(self.store.renew(&self.name, &ids, self.settings.lease).await) {
                Ok(held) => {
                    let lost = ids.iter().zip(sessions).filter(|(id, _)| !held.contains(id));
                    lost.for_each(|(_, session)| session.cancel());
                }
                Err(error) => tracing::warn!(%error, "cannot renew leases"),
            }
        }
    }

    async fn keep_pruning(&self) {
        let Some(retention) = self.settings.retention else { return };
        while let Some(before) = SystemTime::now().checked_sub(retention) {
            if let Err(error) = self.settings.store.0.prune(Some(&self.agent), before).await {
                tracing::warn!(%error, "cannot prune tasks");
            }
            sleep(retention.clamp(self.tick(), SLOWEST_PRUNING)).await;
        }
    }
}
