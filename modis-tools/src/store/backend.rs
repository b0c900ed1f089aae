//! What each kind of store implements. It is no part of the API: only our tests and benchmarks, which
//! are other crates, use it from outside.
//!
//! Two rules let replicas share a store. A write names the revision that it replaces, so a writer
//! who has missed something changes nothing. And a replica works on a task under a lease, which
//! another may claim once it has run out.

use std::ops::RangeInclusive;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::StoreError;
pub use super::record::{Piece, TaskPage, TaskQuery, TaskRecord};

/// What a [`Backend`]'s methods return.
pub type StoreFuture<'a, T> = Pin<Box<dyn Future<Output = Result<T, StoreError>> + Send + 'a>>;

/// The tasks of any number of agents.
pub trait Storage: Send + Sync + 'static {
    /// The tasks of the agent with this name.
    fn of_agent(&self, name: &str) -> Arc<dyn Backend>;

    /// Deletes the tasks of one agent, or of all, that became [final](super::TaskState::is_final)
    /// before a time, and counts them. A conversation's pieces go with its last task.
    fn prune<'a>(&'a self, agent: Option<&'a str>, before: SystemTime) -> StoreFuture<'a, u64>;
}

/// One agent's tasks. Each method is atomic, and what it wrote is durable when it returns.
///
/// Where a record that is written has a [holder](TaskRecord::holder), its lease runs for `lease`
/// from now, by the store's clock.
pub trait Backend: Send + Sync + 'static {
    /// Adds a task, unless its owner has one with that message id: then it gives that one.
    fn insert<'a>(
        &'a self,
        task: &'a TaskRecord,
        lease: Duration,
    ) -> StoreFuture<'a, Option<TaskRecord>>;

    /// Replaces a task if the stored revision is one less than `task`'s, and says whether it was.
    /// The piece joins the task's conversation in the same write.
    fn update<'a>(
        &'a self,
        task: &'a TaskRecord,
        piece: Option<&'a Piece>,
        lease: Duration,
    ) -> StoreFuture<'a, bool>;

    /// The pieces of a task's conversation at these positions, of every branch and in any order.
    fn pieces<'a>(
        &'a self,
        task: &'a TaskRecord,
        positions: RangeInclusive<i64>,
    ) -> StoreFuture<'a, Vec<Piece>>;

    /// The task with this id.
    fn get<'a>(&'a self, id: &'a str) -> StoreFuture<'a, Option<TaskRecord>>;

    /// The task that was inserted last before this one, of the same owner and context.
    fn previous<'a>(&'a self, task: &'a TaskRecord) -> StoreFuture<'a, Option<TaskRecord>>;

    /// A page of one owner's tasks. Their [`run`](TaskRecord::run)s are left empty.
    fn list<'a>(&'a self, query: &'a TaskQuery) -> StoreFuture<'a, TaskPage>;

    /// Leases up to `limit` [active](super::TaskState::is_active) tasks to `holder`, the oldest first.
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
}
