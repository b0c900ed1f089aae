//! An agent at work behind a listener of the host's.

use std::fmt;

use axum::Router;

use crate::a2a::work::Worker;

/// An agent that runs its tasks, and whose routes the host serves. Dropping it interrupts the tasks,
/// and leaves them for another replica.
#[must_use = "dropping it stops its tasks"]
pub struct A2aService {
    pub(super) router: Router,
    pub(super) worker: Worker,
}

impl A2aService {
    /// Its routes, [guarded](crate::server::Access::guard), to serve or to merge into an app.
    pub fn router<S: Clone + Send + Sync + 'static>(&self) -> Router<S> {
        self.router.clone().with_state(())
    }

    /// Whether its store answered when it last looked for tasks, for the host's own health route.
    pub fn is_healthy(&self) -> bool {
        self.worker.health()()
    }

    /// Refuses new messages, and returns once no task runs here any more.
    ///
    /// Tasks have half of the [drain time](super::A2aServer::with_drain_timeout) to finish. In the
    /// other half they stop after their current step, and at its end they are interrupted. What
    /// is unfinished stays in the store, free for any replica to take.
    pub async fn drain(self) {
        self.worker.drain().await;
    }
}

impl fmt::Debug for A2aService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("A2aService").finish_non_exhaustive()
    }
}
