//! The tables, and the steps from each version of them to the next.

use super::Phrases;
use crate::store::StoreError;

/// Statements must spell these as the indexes do, or the indexes are not used.
pub(super) const ACTIVE: &str = "state IN ('submitted', 'working')";
pub(super) const FINAL: &str = "state IN ('completed', 'failed', 'canceled')";

pub(super) const READ_VERSION: &str = "SELECT version FROM modis_format";

/// Step N takes a store from version N to N + 1. A step that has been released never changes.
/// The JSON in the rows belongs to the format too, so a change to it needs a step.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE modis_format (version BIGINT NOT NULL);
    INSERT INTO modis_format VALUES (0);
    CREATE TABLE modis_tasks (
        number {serial},
        id TEXT NOT NULL UNIQUE,
        owner TEXT NOT NULL,
        context_id TEXT NOT NULL,
        message_id TEXT NOT NULL,
        state TEXT NOT NULL,
        status_time BIGINT NOT NULL,
        revision BIGINT NOT NULL,
        holder TEXT NOT NULL,
        lease_until BIGINT NOT NULL,
        takeovers BIGINT NOT NULL,
        content TEXT NOT NULL,
        run TEXT NOT NULL,
        UNIQUE (message_id, owner)
    );
    CREATE INDEX modis_tasks_by_context ON modis_tasks (context_id, owner, number);
    CREATE INDEX modis_tasks_by_owner ON modis_tasks (owner, status_time, id);
    CREATE INDEX modis_tasks_active ON modis_tasks (number)
        WHERE state IN ('submitted', 'working');
    CREATE INDEX modis_tasks_final ON modis_tasks (status_time)
        WHERE state IN ('completed', 'failed', 'canceled');
"];

/// The script that brings a store up to date, to be run in the transaction that read its version.
/// A database without our tables has version 0.
pub(super) fn migration(found: i64, phrases: &Phrases) -> Result<String, StoreError> {
    let supported = MIGRATIONS.len() as i64;
    let done = usize::try_from(found)
        .map_err(|_| StoreError::failed(format!("its format version, {found}, is not valid")))?;
    match MIGRATIONS.get(done..) {
        None => Err(StoreError::NewerFormat { found, supported }),
        Some([]) => Ok(String::new()),
        Some(steps) => {
            let steps = steps.concat().replace("{serial}", phrases.serial);
            Ok(format!("{steps} UPDATE modis_format SET version = {supported};"))
        }
    }
}
