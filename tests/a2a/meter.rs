//! A store that counts the work which it is given: the time, and the bytes of runs and pieces.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use modis_tools::store::TaskStore;
use modis_tools::store::backend::{Backend, Piece, Storage, StoreFuture};
use modis_tools::store::backend::{TaskPage, TaskQuery, TaskRecord};

#[derive(Clone, Copy, Default)]
pub(crate) struct Work {
    pub(crate) time: Duration,
    pub(crate) bytes: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Meter(Arc<Mutex<Work>>);

impl Meter {
    pub(crate) fn around(&self, store: TaskStore) -> TaskStore {
        TaskStore(Arc::new(Metered(store, self.clone())))
    }

    /// The work since the last call of this.
    pub(crate) fn take(&self) -> Work {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    fn count<'a, T: 'a>(
        &'a self,
        work: StoreFuture<'a, T>,
        bytes: impl FnOnce(&T) -> usize + Send + 'a,
    ) -> StoreFuture<'a, T> {
        Box::pin(async move {
            let start = Instant::now();
            let outcome = work.await?;
            let mut total = self.0.lock().unwrap();
            total.time += start.elapsed();
            total.bytes += bytes(&outcome);
            Ok(outcome)
        })
    }
}

struct Metered<T>(T, Meter);

impl Storage for Metered<TaskStore> {
    fn of_agent(&self, name: &str) -> Arc<dyn Backend> {
        Arc::new(Metered(self.0.backend(name), self.1.clone()))
    }

    fn prune<'a>(&'a self, agent: Option<&'a str>, before: SystemTime) -> StoreFuture<'a, u64> {
        self.0.0.prune(agent, before)
    }
}

fn size<'a>(tasks: impl IntoIterator<Item = &'a TaskRecord>) -> usize {
    tasks.into_iter().map(|task| task.content.len() + task.run.len()).sum()
}

impl Backend for Metered<Arc<dyn Backend>> {
    fn insert<'a>(
        &'a self,
        task: &'a TaskRecord,
        lease: Duration,
    ) -> StoreFuture<'a, Option<TaskRecord>> {
        self.1.count(self.0.insert(task, lease), move |_| size([task]))
    }

    fn update<'a>(
        &'a self,
        task: &'a TaskRecord,
        piece: Option<&'a Piece>,
        lease: Duration,
    ) -> StoreFuture<'a, bool> {
        let bytes = size([task]) + piece.map_or(0, |piece| piece.body.len());
        self.1.count(self.0.update(task, piece, lease), move |_| bytes)
    }

    fn pieces<'a>(
        &'a self,
        task: &'a TaskRecord,
        positions: RangeInclusive<i64>,
    ) -> StoreFuture<'a, Vec<Piece>> {
        self.1.count(self.0.pieces(task, positions), |all| all.iter().map(|it| it.body.len()).sum())
    }

    /// Not counted: a waiting caller polls by the clock, for a row that was counted when written.
    fn get<'a>(&'a self, id: &'a str) -> StoreFuture<'a, Option<TaskRecord>> {
        self.0.get(id)
    }

    fn previous<'a>(&'a self, task: &'a TaskRecord) -> StoreFuture<'a, Option<TaskRecord>> {
        self.1.count(self.0.previous(task), |task| size(task))
    }

    fn list<'a>(&'a self, query: &'a TaskQuery) -> StoreFuture<'a, TaskPage> {
        self.1.count(self.0.list(query), |page| size(&page.tasks))
    }

    fn claim<'a>(
        &'a self,
        holder: &'a str,
        except: &'a [String],
        limit: usize,
        lease: Duration,
    ) -> StoreFuture<'a, Vec<TaskRecord>> {
        self.1.count(self.0.claim(holder, except, limit, lease), |tasks| size(tasks))
    }

    fn renew<'a>(
        &'a self,
        holder: &'a str,
        ids: &'a [String],
        lease: Duration,
    ) -> StoreFuture<'a, Vec<String>> {
        self.1.count(self.0.renew(holder, ids, lease), |_| 0)
    }

    fn waiting(&self) -> StoreFuture<'_, u64> {
        self.1.count(self.0.waiting(), |_| 0)
    }
}
