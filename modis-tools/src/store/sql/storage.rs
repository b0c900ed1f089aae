//! What concerns a whole database: which agents it has, and pruning.

use std::sync::Arc;
use std::time::SystemTime;

use super::SqlStore;
use super::schema::FINAL;
use super::statements::SqlTasks;
use crate::store::StoreError;
use crate::store::backend::{Backend, Storage, StoreFuture};
use crate::store::record::since_1970;

/// Pruning deletes this many tasks or conversations at a time, so that it never holds a lock for long.
const TASKS_AT_ONCE: usize = 1000;
const CONVERSATIONS_AT_ONCE: usize = 50;

impl Storage for SqlStore {
    fn of_agent(&self, name: &str) -> Arc<dyn Backend> {
        Arc::new(SqlTasks::new(self.clone(), name))
    }

    fn prune<'a>(&'a self, agent: Option<&'a str>, before: SystemTime) -> StoreFuture<'a, u64> {
        Box::pin(self.prune_of(agent, before))
    }
}

impl SqlStore {
    /// The number that stands for an agent in its rows. They are given out from 1, without gaps.
    pub(super) async fn number_of(&self, agent: &str) -> Result<i64, StoreError> {
        let find = "SELECT number FROM modis_agents WHERE name = $1";
        let add = "INSERT INTO modis_agents (number, name)
            SELECT coalesce(max(number), 0) + 1, $1 FROM modis_agents WHERE TRUE
            ON CONFLICT DO NOTHING";
        // Another agent that starts at the same moment may get the number first.
        loop {
            match self.query(find, vec![agent.into()]).await?.pop() {
                Some(mut row) => return row.integer(),
                None => self.query(add, vec![agent.into()]).await?,
            };
        }
    }

    async fn prune_of(&self, agent: Option<&str>, before: SystemTime) -> Result<u64, StoreError> {
        let agents = match agent {
            Some(name) => format!("agent = {}", self.number_of(name).await?),
            None => "TRUE".to_owned(),
        };
        let tasks = format!(
            "DELETE FROM modis_tasks WHERE number IN (
                 SELECT number FROM modis_tasks WHERE {FINAL} AND status_time < $1 AND {agents}
                 LIMIT {TASKS_AT_ONCE} {}) RETURNING number",
            self.0.phrases().skip_locked
        );
        let mut pruned = 0;
        loop {
            let batch = self.query(&tasks, vec![since_1970(before).into()]).await?.len();
            pruned += batch as u64;
            if batch < TASKS_AT_ONCE {
                break;
            }
        }
        // Apart from the tasks and after them: a task that has just read its predecessor is seen
        // here, and what an interrupted pruning left is found by the next.
        let conversations = format!(
            "DELETE FROM modis_history WHERE (context_id, owner, agent) IN (
                 SELECT context_id, owner, agent FROM modis_history AS piece
                 WHERE position = 1 AND {agents} AND NOT EXISTS (
                     SELECT 1 FROM modis_tasks WHERE context_id = piece.context_id
                         AND owner = piece.owner AND agent = piece.agent)
                 LIMIT {CONVERSATIONS_AT_ONCE}) RETURNING number"
        );
        while !self.query(&conversations, Vec::new()).await?.is_empty() {}
        Ok(pruned)
    }
}
