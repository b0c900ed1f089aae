//! Where an [A2A server](crate::a2a::A2aServer) keeps its tasks: a [`TaskStore`] in memory, in SQLite
//! (feature `sqlite`) or in PostgreSQL (feature `postgres`).
//!
//! Inside, `backend` has the traits that `memory` and `sql` implement, and `record` what goes through
//! them. `history` keeps runs from repeating their conversation. `home` is where the command keeps
//! a store by default.

#[doc(hidden)]
pub mod backend;
mod error;
pub(crate) mod history;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod home;
mod memory;
mod record;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
mod state;

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use self::backend::{Backend, Storage};
pub use self::error::StoreError;
use self::memory::MemoryStore;
pub(crate) use self::record::now;
pub use self::state::TaskState;

/// Storage for the tasks of one or more agents, each of which sees only its own. Clones share their
/// tasks and connections.
///
/// Opening a database creates or migrates its tables, whose names start with `modis_`. They hold whole
/// conversations and people's answers, so keep them where only the host can read and write. A newer
/// format is refused, but only on opening: stop older replicas before a newer release opens a store.
#[derive(Clone)]
pub struct TaskStore(#[doc(hidden)] pub Arc<dyn Storage>);

impl TaskStore {
    /// An empty store, which is lost when the process ends.
    pub fn memory() -> Self {
        Self(Arc::new(MemoryStore::default()))
    }

    /// Deletes every agent's tasks that became [final](TaskState::is_final) before a time, and counts
    /// them. A conversation's messages go with its last task.
    ///
    /// # Errors
    /// The database fails. Some of the tasks may have been deleted.
    pub async fn prune(&self, before: SystemTime) -> Result<u64, StoreError> {
        self.0.prune(None, before).await
    }

    /// No part of the API.
    #[doc(hidden)]
    pub fn backend(&self, agent: &str) -> Arc<dyn Backend> {
        self.0.of_agent(agent)
    }
}

impl fmt::Debug for TaskStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TaskStore").finish_non_exhaustive()
    }
}
