//! The session of each context, which holds its tools' own state.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Instant;

use crate::io::lock;
use crate::server::Caller;
use crate::store::backend::TaskRecord;
use crate::{Session, ToolRegistry};

/// At twice this many, all but the most recently used are forgotten.
const KEPT: usize = 1024;

/// By owner and context, with when each was last used.
#[derive(Default)]
pub(super) struct Sessions(Mutex<HashMap<(String, String), (Session, Instant)>>);

impl Sessions {
    pub(super) fn of(&self, task: &TaskRecord, registry: &ToolRegistry) -> Session {
        let mut sessions = lock(&self.0);
        if sessions.len() >= 2 * KEPT {
            let mut times: Vec<_> = sessions.values().map(|(_, used)| *used).collect();
            let median = *times.select_nth_unstable(KEPT).1;
            sessions.retain(|_, (_, used)| *used >= median);
        }
        let (session, used) = sessions.entry(task.conversation()).or_insert_with(|| {
            let session = registry.session().fork();
            let owner = Some(&task.owner).filter(|name| !name.is_empty());
            session.insert(owner.map(Caller::new).unwrap_or_default());
            (session, Instant::now())
        });
        *used = Instant::now();
        session.clone()
    }
}
