//! Tasks in this process's memory.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::TaskState;
use super::backend::{Backend, Piece, Storage, StoreFuture, TaskPage, TaskQuery, TaskRecord};
use super::record::{millis, now, since_1970};
use crate::io::lock;

#[derive(Default)]
pub(super) struct MemoryStore(Mutex<HashMap<String, Arc<MemoryTasks>>>);

impl Storage for MemoryStore {
    fn of_agent(&self, name: &str) -> Arc<dyn Backend> {
        lock(&self.0).entry(name.to_owned()).or_default().clone()
    }

    fn prune<'a>(&'a self, agent: Option<&'a str>, before: SystemTime) -> StoreFuture<'a, u64> {
        Box::pin(async move {
            let all = lock(&self.0);
            let chosen = all.iter().filter(|(name, _)| agent.is_none_or(|agent| agent == *name));
            Ok(chosen.map(|(_, tasks)| lock(&tasks.0).prune(since_1970(before))).sum())
        })
    }
}

#[derive(Default)]
struct MemoryTasks(Mutex<Tables>);

/// Rows are numbered in the order of their insertion, and the other fields index them.
#[derive(Default)]
struct Tables {
    rows: HashMap<u64, Row>,
    inserted: u64,
    by_id: HashMap<String, u64>,
    by_message: HashMap<(String, String), u64>,
    by_context: HashMap<(String, String), Vec<u64>>,
    active: BTreeSet<u64>,
    pieces: HashMap<(String, String), Vec<Piece>>,
}

struct Row {
    task: TaskRecord,
    lease_until: i64,
}

impl MemoryTasks {
    fn with<'a, T: Send + 'a>(
        &'a self,
        work: impl FnOnce(&mut Tables) -> T + Send + 'a,
    ) -> StoreFuture<'a, T> {
        Box::pin(async move { Ok(work(&mut lock(&self.0))) })
    }
}

impl Backend for MemoryTasks {
    fn insert<'a>(
        &'a self,
        task: &'a TaskRecord,
        lease: Duration,
    ) -> StoreFuture<'a, Option<TaskRecord>> {
        self.with(move |tables| {
            if let Some(earlier) = tables.by_message.get(&message_key(task)) {
                return Some(tables.rows[earlier].task.clone());
            }
            tables.inserted += 1;
            let number = tables.inserted;
            tables.by_id.insert(task.id.clone(), number);
            tables.by_message.insert(message_key(task), number);
            tables.by_context.entry(task.conversation()).or_default().push(number);
            tables.write(number, task, lease);
            None
        })
    }

    fn update<'a>(
        &'a self,
        task: &'a TaskRecord,
        piece: Option<&'a Piece>,
        lease: Duration,
    ) -> StoreFuture<'a, bool> {
        self.with(move |tables| {
            let is_next = |number: &u64| tables.rows[number].task.revision + 1 == task.revision;
            let number = tables.by_id.get(&task.id).copied().filter(is_next);
            if let Some(piece) = piece.filter(|_| number.is_some()) {
                tables.pieces.entry(task.conversation()).or_default().push(piece.clone());
            }
            number.map(|number| tables.write(number, task, lease)).is_some()
        })
    }

    fn pieces<'a>(
        &'a self,
        task: &'a TaskRecord,
        positions: RangeInclusive<i64>,
    ) -> StoreFuture<'a, Vec<Piece>> {
        self.with(move |tables| {
            let all = tables.pieces.get(&task.conversation()).into_iter().flatten();
            all.filter(|piece| positions.contains(&piece.position)).cloned().collect()
        })
    }

    fn get<'a>(&'a self, id: &'a str) -> StoreFuture<'a, Option<TaskRecord>> {
        self.with(move |tables| Some(tables.rows[tables.by_id.get(id)?].task.clone()))
    }

    fn previous<'a>(&'a self, task: &'a TaskRecord) -> StoreFuture<'a, Option<TaskRecord>> {
        self.with(move |tables| {
            let own = tables.by_id.get(&task.id)?;
            let earlier =
                tables.by_context.get(&task.conversation())?.iter().rfind(|n| *n < own)?;
            Some(tables.rows[earlier].task.clone())
        })
    }

    fn list<'a>(&'a self, query: &'a TaskQuery) -> StoreFuture<'a, TaskPage> {
        self.with(move |tables| {
            let all = tables.rows.values().map(|row| &row.task);
            let mut found: Vec<_> = all.filter(|task| fits(task, query)).collect();
            let total = found.len() as u64;
            if let Some((time, id)) = &query.after {
                found.retain(|task| (task.status_time, &task.id) < (*time, id));
            }
            found.sort_unstable_by_key(|task| (task.status_time, &task.id));
            let without_run = |task: &TaskRecord| TaskRecord { run: String::new(), ..task.clone() };
            let tasks = found.into_iter().rev().take(query.limit).map(without_run).collect();
            TaskPage { tasks, total }
        })
    }

    fn claim<'a>(
        &'a self,
        holder: &'a str,
        except: &'a [String],
        limit: usize,
        lease: Duration,
    ) -> StoreFuture<'a, Vec<TaskRecord>> {
        self.with(move |tables| {
            let take = |number| {
                let mut task = tables.rows[&number].task.clone();
                task.takeovers += i64::from(!task.holder.is_empty());
                task.revision += 1;
                (task.state, task.holder) = (TaskState::Working, holder.to_owned());
                (number, task)
            };
            let claimed: Vec<_> = tables.due(except).take(limit).map(take).collect();
            claimed.iter().for_each(|(number, task)| tables.write(*number, task, lease));
            claimed.into_iter().map(|(_, task)| task).collect()
        })
    }

    fn renew<'a>(
        &'a self,
        holder: &'a str,
        ids: &'a [String],
        lease: Duration,
    ) -> StoreFuture<'a, Vec<String>> {
        self.with(move |tables| {
            let renew = |id: &String| {
                let row = tables.rows.get_mut(tables.by_id.get(id)?)?;
                (row.task.holder == holder).then(|| {
                    row.lease_until = now() + millis(lease);
                    id.clone()
                })
            };
            ids.iter().filter_map(renew).collect()
        })
    }

    fn waiting(&self) -> StoreFuture<'_, u64> {
        self.with(|tables| {
            tables.active.iter().filter(|n| tables.rows[n].task.holder.is_empty()).count() as u64
        })
    }
}

impl Tables {
    fn prune(&mut self, before: i64) -> u64 {
        let Self { rows, by_id, by_message, by_context, pieces, .. } = self;
        let stored = rows.len();
        rows.retain(|_, row| !row.task.state.is_final() || row.task.status_time >= before);
        by_id.retain(|_, number| rows.contains_key(number));
        by_message.retain(|_, number| rows.contains_key(number));
        by_context.retain(|_, numbers| {
            numbers.retain(|number| rows.contains_key(number));
            !numbers.is_empty()
        });
        pieces.retain(|conversation, _| by_context.contains_key(conversation));
        // Or the tables would stay as large as the busiest moment made them.
        let room = 2 * rows.len();
        rows.shrink_to(room);
        by_id.shrink_to(room);
        by_message.shrink_to(room);
        by_context.shrink_to(room);
        pieces.shrink_to(room);
        (stored - rows.len()) as u64
    }

    fn write(&mut self, number: u64, task: &TaskRecord, lease: Duration) {
        match task.state.is_active() {
            true => self.active.insert(number),
            false => self.active.remove(&number),
        };
        let lease_until = if task.holder.is_empty() { 0 } else { now() + millis(lease) };
        self.rows.insert(number, Row { task: task.clone(), lease_until });
    }

    /// The rows that may be claimed, the oldest first.
    fn due(&self, except: &[String]) -> impl Iterator<Item = u64> {
        let (now, mut contexts) = (now(), HashSet::new());
        self.active.iter().copied().filter(move |number| {
            let Row { task, lease_until } = &self.rows[number];
            contexts.insert((&task.owner, &task.context_id))
                && *lease_until <= now
                && !except.contains(&task.id)
        })
    }
}

fn message_key(task: &TaskRecord) -> (String, String) {
    (task.owner.clone(), task.message_id.clone())
}

fn fits(task: &TaskRecord, query: &TaskQuery) -> bool {
    task.owner == query.owner
        && query.context_id.as_ref().is_none_or(|id| *id == task.context_id)
        && query.state.is_none_or(|state| state == task.state)
        && query.since.is_none_or(|since| since <= task.status_time)
}
