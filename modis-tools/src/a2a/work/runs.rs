//! Reading and writing a task's run, and the histories that spare a replica from reading a whole
//! conversation at each turn.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Instant;

use serde_json::Value;

use super::Replica;
use crate::agent::Run;
use crate::io::lock;
use crate::store::backend::{Piece, TaskRecord};
use crate::store::history::{History, Packed, ReadError};

/// Past either of these, the histories that were used longest ago are forgotten.
const MAX_KEPT: usize = 1024;
const MAX_KEPT_BYTES: usize = 32 << 20;

/// By owner and context, with when each was last used. One that is out of date does no harm.
#[derive(Default)]
pub(super) struct Histories(Mutex<HashMap<(String, String), (History, Instant)>>);

impl Histories {
    pub(super) fn take(&self, task: &TaskRecord) -> History {
        lock(&self.0).remove(&task.conversation()).map(|(history, _)| history).unwrap_or_default()
    }

    pub(super) fn keep(&self, task: &TaskRecord, history: History) {
        if !(1..=MAX_KEPT_BYTES).contains(&history.bytes()) {
            return;
        }
        let mut kept = lock(&self.0);
        kept.insert(task.conversation(), (history, Instant::now()));
        let mut bytes: usize = kept.values().map(|(history, _)| history.bytes()).sum();
        while bytes > MAX_KEPT_BYTES || kept.len() > MAX_KEPT {
            let oldest = kept.iter().min_by_key(|(_, (_, used))| *used).map(|(key, _)| key.clone());
            let Some((history, _)) = oldest.and_then(|key| kept.remove(&key)) else { return };
            bytes -= history.bytes();
        }
    }
}

impl Replica {
    /// `None` before the task's first step.
    pub(super) async fn read_run(
        &self,
        task: &TaskRecord,
        history: &mut History,
    ) -> Result<Option<Run>, ReadError> {
        if task.run.is_empty() {
            return Ok(None);
        }
        Ok(Some(serde_json::from_value(history.read(&*self.store, task).await?)?))
    }
}

/// Puts a run into a task's row. Gives the piece to store with it, and the history after that.
pub(super) fn pack(
    run: &Run,
    history: &History,
    is_cut: bool,
    task: &mut TaskRecord,
) -> Option<(Piece, History)> {
    let Ok(Value::Object(fields)) = serde_json::to_value(run) else {
        unreachable!("a run is a JSON object")
    };
    let Packed { row, cut } = history.pack(fields, is_cut);
    task.run = row;
    cut
}
