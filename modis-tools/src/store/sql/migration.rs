//! Bringing a store up to date, in one transaction: one that is interrupted leaves it as it was.

use serde_json::{Map, Value};

use super::row::{COLUMNS, Cell, Row};
use super::{Phrases, schema};
use crate::store::StoreError;
use crate::store::history::{History, Packed};

/// A transaction that no other migration runs beside. Its statements have no time limit.
pub(super) trait Transaction {
    async fn script(&self, sql: &str) -> Result<(), StoreError>;

    async fn rows(&self, sql: &str, parameters: Vec<Cell>) -> Result<Vec<Row>, StoreError>;
}

/// Gives the version that it found. A database without our tables has version 0.
pub(super) async fn migrate(
    transaction: &impl Transaction,
    phrases: &Phrases,
) -> Result<i64, StoreError> {
    let found = match transaction.rows(phrases.find_format, Vec::new()).await?.is_empty() {
        true => 0,
        false => {
            let row = transaction.rows("SELECT version FROM modis_format", Vec::new()).await?.pop();
            row.ok_or_else(|| StoreError::failed("it names no format version"))?.integer()?
        }
    };
    let tables = schema::TABLES.replace("{serial}", phrases.serial);
    match found {
        0 => transaction.script(&format!("{} {tables}", schema::FORMAT)).await?,
        1 => leave_format_1(transaction, &tables).await?,
        schema::VERSION => return Ok(found),
        ..0 => {
            return Err(StoreError::failed(format!("its format version, {found}, is not valid")));
        }
        _ => return Err(StoreError::NewerFormat { found, supported: schema::VERSION }),
    }
    transaction.script(&format!("UPDATE modis_format SET version = {}", schema::VERSION)).await?;
    Ok(found)
}

/// In format 1 a task named no agent, and its row held the whole conversation.
async fn leave_format_1(transaction: &impl Transaction, tables: &str) -> Result<(), StoreError> {
    let has_company = "EXISTS (
        SELECT 1 FROM modis_tasks_1 AS other
        WHERE other.context_id = task.context_id AND other.owner = task.owner
            AND other.number <> task.number)";
    // The tasks get the number that the first agent to use the store is given.
    let copy = format!(
        "ALTER TABLE modis_tasks RENAME TO modis_tasks_1;
         DROP INDEX modis_tasks_by_context;
         DROP INDEX modis_tasks_by_owner;
         DROP INDEX modis_tasks_active;
         DROP INDEX modis_tasks_final;
         CREATE INDEX modis_tasks_1_by_context ON modis_tasks_1 (context_id, owner, number);
         {tables}
         INSERT INTO modis_tasks (agent, {COLUMNS}, lease_until, packed_run)
         SELECT 1, {COLUMNS}, lease_until, CASE WHEN {has_company} THEN '' ELSE run END
         FROM modis_tasks_1 AS task ORDER BY number;"
    );
    transaction.script(&copy).await?;

    let in_conversations = format!(
        "SELECT id, context_id, owner FROM modis_tasks_1 AS task WHERE {has_company}
         ORDER BY context_id, owner, number"
    );
    let (mut conversation, mut history) = (None, History::default());
    for mut task in transaction.rows(&in_conversations, Vec::new()).await? {
        let (id, its_own) = (task.text()?, Some((task.text()?, task.text()?)));
        if conversation != its_own {
            (conversation, history) = (its_own, History::default());
        }
        repack(transaction, &id, &mut history).await?;
    }
    transaction.script("DROP TABLE modis_tasks_1").await
}

async fn repack(
    transaction: &impl Transaction,
    id: &str,
    history: &mut History,
) -> Result<(), StoreError> {
    let read = "SELECT run FROM modis_tasks_1 WHERE id = $1";
    let Some(mut row) = transaction.rows(read, vec![id.into()]).await?.pop() else {
        return Ok(());
    };
    let whole = row.text()?;
    let Packed { row, cut } = match serde_json::from_str::<Map<String, Value>>(&whole) {
        Ok(run) => history.pack(&run, None, true),
        // It has not begun, or is damaged. It stays as it is, and holds up no other.
        Err(_) => Packed { row: whole, cut: None },
    };
    if let Some(cut) = cut {
        let add = "INSERT INTO modis_history (agent, owner, context_id, position, id, parent, body)
            SELECT agent, owner, context_id, $2, $3, $4, $5 FROM modis_tasks WHERE id = $1";
        transaction
            .rows(add, [id.into()].into_iter().chain(Cell::of(&cut.piece)).collect())
            .await?;
        history.add(cut).map_err(StoreError::failed)?;
    }
    let write = "UPDATE modis_tasks SET packed_run = $2 WHERE id = $1";
    transaction.rows(write, vec![id.into(), Cell::Text(row)]).await.map(drop)
}
