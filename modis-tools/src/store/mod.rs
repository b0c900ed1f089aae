//! Where an [A2A server](crate::a2a::A2aServer) keeps its tasks.
//!
//! A [`TaskStore`] holds [`TaskRecord`]s. [`MemoryStore`] lasts as long as the process; `SqlStore`
//! keeps them in SQLite (feature `sqlite`) or PostgreSQL (feature `postgres`).
//!
//! Two rules let replicas share a store. A write names the revision that it replaces, so a writer
//! who has missed something changes nothing. And a replica works on a task under a lease, which
//! another may claim once it has run out.

mod memory;
mod record;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;

use std::error::Error;
use std::pin::Pin;
use std::time::{Duration, SystemTime};

pub use self::memory::MemoryStore;
pub(crate) use self::record::now;
pub use self::record::{TaskPage, TaskQuery, TaskRecord, TaskState};
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub use self::sql::SqlStore;

/// What a [`TaskStore`]'s methods return: write `Box::pin(async move { .. })`.
pub type StoreFuture<'a, T> = Pin<Box<dyn Future<Output = Result<T, StoreError>> + Send + 'a>>;

/// Storage for tasks. Each method is atomic, and what it wrote is durable when it returns.
///
/// Where a record that is written has a [holder](TaskRecord::holder), its lease runs for `lease`
/// from now, by the store's clock.
pub trait TaskStore: Send + Sync + 'static {
    /// Adds a task, unless its owner has one with that message id: then it gives that one.
    fn insert<'a>(
        &'a self,
        task: &'a TaskRecord,
        lease: Duration,
    ) -> StoreFuture<'a, Option<TaskRecord>>;

    /// Replaces a task if the stored revision is one less than `task`'s, and says whether it was.
    fn update<'a>(&'a self, task: &'a TaskRecord, lease: Duration) -> StoreFuture<'a, bool>;

    /// The task with this id.
    fn get<'a>(&'a self, id: &'a str) -> StoreFuture<'a, Option<TaskRecord>>;

    /// The task that was inserted last before this one, of the same owner and context.
    fn previous<'a>(&'a self, task: &'a TaskRecord) -> StoreFuture<'a, Option<TaskRecord>>;

    /// A page of one owner's tasks. Their [`run`](TaskRecord::run)s are left empty.
    fn list<'a>(&'a self, query: &'a TaskQuery) -> StoreFuture<'a, TaskPage>;

    /// Leases up to `limit` [active](TaskState::is_active) tasks to `holder`, the oldest first.
    ///
    /// It passes over the ids in `except`, and a task whose lease still runs or whose context has an
    /// earlier active task.
    ///
    /// Each task becomes `Working` and gets a new revision. If it had a holder, that is a takeover.
    fn claim<'a>(
        &'a self,
        holder: &'a str,
        except: &'a [String],
        limit: usize,
        lease: Duration,
    ) -> StoreFuture<'a, Vec<TaskRecord>>;

    /// Extends the leases of those of `ids` that `holder` still holds, and gives their ids.
    fn renew<'a>(
        &'a self,
        holder: &'a str,
        ids: &'a [String],
        lease: Duration,
    ) -> StoreFuture<'a, Vec<String>>;

    /// How many active tasks have no holder.
    fn waiting(&self) -> StoreFuture<'_, u64>;

    /// Deletes the tasks that became [final](TaskState::is_final) before a time, and counts them.
    fn prune(&self, before: SystemTime) -> StoreFuture<'_, u64>;
}

/// A store could not be opened, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// A later release has migrated the store.
    #[error(
        "the task store has format version {found}; this release of modis-tools reads up to version {supported}"
    )]
    #[non_exhaustive]
    NewerFormat {
        /// The store's version.
        found: i64,
        /// The newest that this release knows.
        supported: i64,
    },
    /// The store could not be opened.
    #[error("cannot open the task store {location}: {reason}")]
    #[non_exhaustive]
    Open {
        /// Which store, without its password.
        location: String,
        /// Why not.
        reason: String,
    },
    /// An operation failed. If it was a write, it may still have been made.
    #[error("the task store failed: {0}")]
    #[non_exhaustive]
    Failed(String),
}

impl StoreError {
    /// A failed operation, for a store of your own.
    pub fn failed(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Failed(crate::tool::message_with_causes(&*cause.into()))
    }
}
