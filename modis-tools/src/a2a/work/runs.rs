//! Reading and writing a task's run, and the histories that spare a replica from reading a whole
//! conversation at each turn.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Instant;

use super::Replica;
use crate::agent::Run;
use crate::io::lock;
use crate::store::backend::TaskRecord;
use crate::store::history::{Cut, History, MAX_LOOSE_BYTES, Packed, ReadError};

/// Past either of these, the histories that were used longest ago are forgotten.
const MAX_KEPT: usize = 1024;
const MAX_KEPT_BYTES: usize = 32 << 20;

/// One that is out of date does no harm.
#[derive(Default)]
pub(super) struct Histories(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// By owner and context, with when each was last used.
    all: HashMap<(String, String), (History, Instant)>,
    bytes: usize,
}

impl Kept {
    fn remove(&mut self, key: &(String, String)) -> History {
        let history = self.all.remove(key).map(|(history, _)| history).unwrap_or_default();
        self.bytes -= history.bytes();
        history
    }
}

impl Histories {
    pub(super) fn take(&self, task: &TaskRecord) -> History {
        lock(&self.0).remove(&task.conversation())
    }

    pub(super) fn keep(&self, task: &TaskRecord, history: History) {
        if !(1..=MAX_KEPT_BYTES).contains(&history.bytes()) {
            return;
        }
        let (mut kept, key) = (lock(&self.0), task.conversation());
        kept.remove(&key);
        if kept.all.len() == MAX_KEPT || kept.bytes + history.bytes() > MAX_KEPT_BYTES {
            let mut by_age: Vec<_> = kept.all.iter().map(|(key, it)| (it.1, key.clone())).collect();
            by_age.sort_unstable();
            // A quarter go at once, so that few tasks pay for the sorting.
            for (nth, (_, oldest)) in by_age.iter().enumerate() {
                if nth < by_age.len() / 4 || kept.bytes + history.bytes() > MAX_KEPT_BYTES {
                    kept.remove(oldest);
                }
            }
        }
        kept.bytes += history.bytes();
        kept.all.insert(key, (history, Instant::now()));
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
        Ok(Some(Run::from_stored(history.read(&*self.store, task).await?)?))
    }
}

/// Puts a run into a task's row, and gives the piece to store with it.
pub(super) fn pack(
    run: &Run,
    history: &History,
    is_cut: bool,
    task: &mut TaskRecord,
) -> Option<Cut> {
    // The first steps of a conversation have nothing to leave out.
    if history.bytes() == 0 && !is_cut {
        task.run = serde_json::to_string(run).expect("a run is JSON");
        if task.run.len() <= MAX_LOOSE_BYTES {
            return None;
        }
    }
    let (rest, messages) = run.to_stored_parts();
    let Packed { row, cut } = history.pack(&rest, Some(messages), is_cut);
    task.run = row;
    cut
}
