//! The operations on one agent's tasks, each as a statement that both databases accept.
//! In a statement, `@agent` stands for the agent's number.

use std::ops::RangeInclusive;
use std::time::Duration;

use tokio::sync::OnceCell;

use super::row::{COLUMNS, Cell, Row};
use super::schema::ACTIVE;
use super::{Phrases, SqlStore};
use crate::store::StoreError;
use crate::store::backend::{Backend, Piece, StoreFuture, TaskPage, TaskQuery, TaskRecord};
use crate::store::record::millis;

/// The agent's active tasks, after `FROM`.
///
/// A limit that PostgreSQL cannot see makes it walk their index, and mark the tasks that have ended.
/// Its other plans read all of those again each time, until the next vacuum.
fn own_active() -> String {
    format!(
        "(SELECT number, agent, context_id, owner, holder FROM modis_tasks WHERE {ACTIVE}
          ORDER BY number LIMIT (SELECT {})) AS anyones WHERE agent = @agent",
        i64::MAX
    )
}

pub(super) struct SqlTasks {
    store: SqlStore,
    name: String,
    number: OnceCell<i64>,
}

impl Backend for SqlTasks {
    fn insert<'a>(
        &'a self,
        task: &'a TaskRecord,
        lease: Duration,
    ) -> StoreFuture<'a, Option<TaskRecord>> {
        Box::pin(async move {
            let sql = format!(
                "INSERT INTO modis_tasks (id, state, status_time, revision, holder, takeovers,
                     content, packed_run, lease_until, owner, context_id, message_id, agent)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, {}, $10, $11, $12, @agent)
                 ON CONFLICT (message_id, owner, agent) DO NOTHING RETURNING number",
                self.lease_until()
            );
            let mut values = changing_values(task, lease);
            values.extend([&*task.owner, &task.context_id, &task.message_id].map(Cell::from));
            if !self.run(None, &sql, values).await?.is_empty() {
                return Ok(None);
            }
            let earlier =
                self.find("owner = $1 AND message_id = $2", [&task.owner, &task.message_id]);
            let pruned = || StoreError::failed("the task of a repeated message was just pruned");
            earlier.await?.ok_or_else(pruned).map(Some)
        })
    }

    fn update<'a>(
        &'a self,
        task: &'a TaskRecord,
        piece: Option<&'a Piece>,
        lease: Duration,
    ) -> StoreFuture<'a, bool> {
        let is_next = "id = $1 AND revision = $4 - 1 AND agent = @agent";
        let sql = format!(
            "UPDATE modis_tasks SET state = $2, status_time = $3, revision = $4, holder = $5,
                 takeovers = $6, content = $7, packed_run = $8, lease_until = {}
             WHERE {is_next} RETURNING number",
            self.lease_until()
        );
        // A writer who loses a race may still add its piece, which nothing then continues.
        let add = format!(
            "INSERT INTO modis_history (agent, owner, context_id, position, id, parent, body)
             SELECT agent, owner, context_id, $10, $11, $12, $13 FROM modis_tasks WHERE {is_next}"
        );
        let mut values = changing_values(task, lease);
        values.extend(piece.into_iter().flat_map(Cell::of));
        Box::pin(
            async move { Ok(!self.run(piece.and(Some(&*add)), &sql, values).await?.is_empty()) },
        )
    }

    fn pieces<'a>(
        &'a self,
        task: &'a TaskRecord,
        positions: RangeInclusive<i64>,
    ) -> StoreFuture<'a, Vec<Piece>> {
        let sql = "SELECT position, id, parent, body FROM modis_history
            WHERE context_id = $1 AND owner = $2 AND agent = @agent AND position BETWEEN $3 AND $4";
        let mut values = Vec::from([&*task.context_id, &task.owner].map(Cell::from));
        values.extend([*positions.start(), *positions.end()].map(Cell::from));
        Box::pin(
            async move { self.run(None, sql, values).await?.into_iter().map(Row::piece).collect() },
        )
    }

    fn get<'a>(&'a self, id: &'a str) -> StoreFuture<'a, Option<TaskRecord>> {
        Box::pin(self.find("id = $1", [id]))
    }

    fn previous<'a>(&'a self, task: &'a TaskRecord) -> StoreFuture<'a, Option<TaskRecord>> {
        let condition = "owner = $1 AND context_id = $2
            AND number < (SELECT number FROM modis_tasks WHERE id = $3)
            ORDER BY context_id DESC, owner DESC, agent DESC, number DESC LIMIT 1";
        Box::pin(self.find(condition, [&task.owner, &task.context_id, &task.id]))
    }

    fn list<'a>(&'a self, query: &'a TaskQuery) -> StoreFuture<'a, TaskPage> {
        Box::pin(async move {
            let (condition, values) = filter(query);
            let total = self
                .count(&format!("modis_tasks WHERE agent = @agent AND {condition}"), values)
                .await?;

            let (condition, mut values) = filter(query);
            let (time, id) = query.after.as_ref().map_or((i64::MAX, ""), |(time, id)| (*time, id));
            let [at_time, at_id, at_limit] = [1, 2, 3].map(|offset| values.len() + offset);
            values.extend([time.into(), id.into(), count_cell(query.limit)]);
            let sql = format!(
                "SELECT {COLUMNS}, '' FROM modis_tasks
                 WHERE agent = @agent AND {condition} AND (status_time, id) < (${at_time}, ${at_id})
                 ORDER BY status_time DESC, id DESC LIMIT ${at_limit}"
            );
            Ok(TaskPage { tasks: self.tasks(sql, values).await?, total })
        })
    }

    fn claim<'a>(
        &'a self,
        holder: &'a str,
        except: &'a [String],
        limit: usize,
        lease: Duration,
    ) -> StoreFuture<'a, Vec<TaskRecord>> {
        let Phrases { now, skip_locked, listed, .. } = self.store.0.phrases();
        let active = own_active();
        // Whose turn it is depends on the active tasks alone, however long their conversations.
        // Without MATERIALIZED, PostgreSQL may run the selection again and exceed the limit.
        let sql = format!(
            "WITH active AS MATERIALIZED (
                 SELECT number, context_id, owner FROM {active}),
             due AS MATERIALIZED (
                 SELECT number FROM modis_tasks
                 WHERE {ACTIVE} AND lease_until <= {now} AND id NOT IN ({listed})
                     AND number IN (SELECT min(number) FROM active GROUP BY context_id, owner)
                 ORDER BY number LIMIT $4 {skip_locked})
             UPDATE modis_tasks SET state = 'working', revision = revision + 1,
                 takeovers = takeovers + CASE holder WHEN '' THEN 0 ELSE 1 END,
                 holder = $2, lease_until = {now} + $3
             WHERE number IN (SELECT number FROM due) RETURNING {COLUMNS}, packed_run"
        );
        let values =
            vec![list_cell(except), holder.into(), millis(lease).into(), count_cell(limit)];
        Box::pin(self.tasks(sql, values))
    }

    fn renew<'a>(
        &'a self,
        holder: &'a str,
        ids: &'a [String],
        lease: Duration,
    ) -> StoreFuture<'a, Vec<String>> {
        let Phrases { now, listed, .. } = self.store.0.phrases();
        let sql = format!(
            "UPDATE modis_tasks SET lease_until = {now} + $3
             WHERE id IN ({listed}) AND holder = $2 RETURNING id"
        );
        let values = vec![list_cell(ids), holder.into(), millis(lease).into()];
        Box::pin(async move {
            self.run(None, &sql, values).await?.into_iter().map(|mut row| row.text()).collect()
        })
    }

    fn waiting(&self) -> StoreFuture<'_, u64> {
        let waiting = own_active() + " AND holder = ''";
        Box::pin(async move { self.count(&waiting, Vec::new()).await })
    }
}

impl SqlTasks {
    pub(super) fn new(store: SqlStore, name: &str) -> Self {
        Self { store, name: name.to_owned(), number: OnceCell::new() }
    }

    async fn run(
        &self,
        write: Option<&str>,
        sql: &str,
        values: Vec<Cell>,
    ) -> Result<Vec<Row>, StoreError> {
        let agent = self.number.get_or_try_init(|| self.store.number_of(&self.name)).await?;
        let ours = |sql: &str| sql.replace("@agent", &agent.to_string());
        self.store.0.run(write.map(ours), ours(sql), values).await
    }

    /// When the lease in [`changing_values`] ends.
    fn lease_until(&self) -> String {
        format!("CASE $5 WHEN '' THEN 0 ELSE {} + $9 END", self.store.0.phrases().now)
    }

    async fn tasks(&self, sql: String, values: Vec<Cell>) -> Result<Vec<TaskRecord>, StoreError> {
        self.run(None, &sql, values).await?.into_iter().map(Row::task).collect()
    }

    async fn find<const N: usize>(
        &self,
        condition: &str,
        values: [&str; N],
    ) -> Result<Option<TaskRecord>, StoreError> {
        let sql = format!(
            "SELECT {COLUMNS}, packed_run FROM modis_tasks WHERE agent = @agent AND {condition}"
        );
        Ok(self.tasks(sql, values.map(Cell::from).into()).await?.pop())
    }

    async fn count(&self, rows: &str, values: Vec<Cell>) -> Result<u64, StoreError> {
        let sql = format!("SELECT count(*) FROM {rows}");
        let row = self.run(None, &sql, values).await?.pop();
        row.map_or(Ok(0), |mut row| Ok(row.integer()?.unsigned_abs()))
    }
}

/// `$1` to `$9` of an insert or an update.
fn changing_values(task: &TaskRecord, lease: Duration) -> Vec<Cell> {
    vec![
        task.id.as_str().into(),
        task.state.as_str().into(),
        task.status_time.into(),
        task.revision.into(),
        task.holder.as_str().into(),
        task.takeovers.into(),
        task.content.as_str().into(),
        task.run.as_str().into(),
        millis(lease).into(),
    ]
}

/// The condition for all pages of a query, and its parameters.
fn filter(query: &TaskQuery) -> (String, Vec<Cell>) {
    let tests = [
        ("owner =", Some(query.owner.as_str().into())),
        ("context_id =", query.context_id.as_deref().map(Cell::from)),
        ("state =", query.state.map(|state| state.as_str().into())),
        ("status_time >=", query.since.map(Cell::from)),
    ];
    let given = tests.into_iter().filter_map(|(test, value)| Some((test, value?)));
    let (tests, values): (Vec<_>, _) =
        given.zip(1..).map(|((test, value), at)| (format!("{test} ${at}"), value)).unzip();
    (tests.join(" AND "), values)
}

fn list_cell(ids: &[String]) -> Cell {
    Cell::Text(serde_json::json!(ids).to_string())
}

fn count_cell(count: usize) -> Cell {
    Cell::Integer(count.try_into().unwrap_or(i64::MAX))
}
