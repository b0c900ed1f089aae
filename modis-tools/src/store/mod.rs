//! Where an [A2A server](crate::a2a::A2aServer) keeps its tasks: a [`TaskStore`] in memory, in SQLite
//! (feature `sqlite`) or in PostgreSQL (feature `postgres`).
//!
//! Inside, `backend` is the trait that `memory` and `sql` implement, and `record` what goes through
//! it. `open` chooses a database by its location.

#[doc(hidden)]
pub mod backend;
mod error;
mod memory;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod open;
mod record;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
mod state;

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use self::backend::Backend;
pub use self::error::StoreError;
use self::memory::MemoryStore;
pub(crate) use self::record::now;
pub use self::state::TaskState;

/// Storage for tasks. Clones share their tasks and connections.
///
/// Opening a database creates or migrates its tables, whose names start with `modis_`. They hold whole
/// conversations and people's answers, so keep them where only the host can read and write.
#[derive(Clone)]
pub struct TaskStore(Arc<dyn Backend>);

impl TaskStore {
    /// An empty store, which is lost when the process ends.
    pub fn memory() -> Self {
        Self::of(MemoryStore::default())
    }

    fn of(backend: impl Backend) -> Self {
        Self(Arc::new(backend))
    }

    /// Deletes the tasks that became [final](TaskState::is_final) before a time, and counts them.
    ///
    /// # Errors
    /// The database fails. Some of the tasks may have been deleted.
    pub async fn prune(&self, before: SystemTime) -> Result<u64, StoreError> {
        self.0.prune(before).await
    }

    /// No part of the API.
    #[doc(hidden)]
    pub fn backend(&self) -> &dyn Backend {
        &*self.0
    }
}

impl fmt::Debug for TaskStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TaskStore").finish_non_exhaustive()
    }
}
