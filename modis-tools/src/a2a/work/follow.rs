//! Following a task, wherever it runs.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast;
use tokio::time::{Instant, sleep_until};

use super::{Phase, Replica, Task, Update};

/// The store is asked soon at first, and then less and less often.
const FIRST_POLL: Duration = Duration::from_millis(100);
const SLOWEST_POLL: Duration = Duration::from_secs(1);

/// Hears of one task on this replica. Made before the task is read or stored, it misses nothing.
pub(super) struct Subscription {
    replica: Arc<Replica>,
    task_id: String,
    has_text: bool,
    /// Taken when it is dropped.
    updates: Option<broadcast::Receiver<Update>>,
}

pub(in crate::a2a) struct Follower {
    subscription: Subscription,
    task: Arc<Task>,
    /// Whether it has had every piece of the reply that the model is writing.
    is_in_step: bool,
    pause: Duration,
    next_poll: Instant,
}

impl Subscription {
    pub(super) fn new(replica: &Arc<Replica>, task_id: &str, has_text: bool) -> Self {
        let updates = Some(replica.hub.subscribe(task_id, has_text));
        Self { replica: replica.clone(), task_id: task_id.to_owned(), has_text, updates }
    }

    pub(super) fn starting_at(self, task: Task) -> Follower {
        Follower {
            subscription: self,
            task: Arc::new(task),
            is_in_step: false,
            pause: FIRST_POLL,
            next_poll: Instant::now() + FIRST_POLL,
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        if let Some(updates) = self.updates.take() {
            self.replica.hub.unsubscribe(&self.task_id, self.has_text, updates);
        }
    }
}

impl Follower {
    /// The task as it was last seen.
    pub(in crate::a2a) fn task(&self) -> &Task {
        &self.task
    }

    /// Waits until the task has ended or asks something, or this replica has stopped.
    pub(in crate::a2a) async fn settled(&mut self) {
        while self.task.record.state.is_active() && self.next().await.is_some() {}
    }

    /// The next change. `None` once this replica has stopped, or the task is gone.
    pub(in crate::a2a) async fn next(&mut self) -> Option<Update> {
        loop {
            let Subscription { replica, updates, .. } = &mut self.subscription;
            let updates = updates.as_mut()?;
            let heard = tokio::select! {
                biased;
                update = updates.recv() => Some(update),
                () = replica.reaches(Phase::Stopped) => return None,
                () = sleep_until(self.next_poll) => None,
            };
            let update = match heard {
                Some(Ok(update)) => update,
                Some(Err(_lagged)) => {
                    self.is_in_step = false;
                    continue;
                }
                None => Update::Status(self.poll().await?),
            };
            if self.takes(&update) {
                return Some(update);
            }
        }
    }

    /// Notes an update, and says whether it is news that makes sense after what came before.
    fn takes(&mut self, update: &Update) -> bool {
        match update {
            Update::Text { is_first, .. } => {
                self.is_in_step |= is_first;
                self.is_in_step && self.task.record.state.is_active()
            }
            Update::Status(task) => {
                let (old, new) = (&self.task.record, &task.record);
                let is_news = new.revision > old.revision
                    && (new.state, new.status_time) != (old.state, old.status_time);
                if is_news {
                    self.task = task.clone();
                }
                is_news
            }
        }
    }

    /// While the store fails, the task stays as it was last seen.
    async fn poll(&mut self) -> Option<Arc<Task>> {
        let stored = self.subscription.replica.store.get(&self.task.record.id).await;
        self.pause = SLOWEST_POLL.min(self.pause * 2);
        self.next_poll = Instant::now() + self.pause;
        match stored {
            Ok(record) => Task::read(record?).ok().map(Arc::new),
            Err(_) => Some(self.task.clone()),
        }
    }
}
