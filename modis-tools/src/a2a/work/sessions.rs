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

pub(super) struct Sessions {
    /// By owner and context, with when each was last used.
    all: Mutex<HashMap<(String, String), (Session, Instant)>>,
    has_several_callers: bool,
}

impl Sessions {
    pub(super) fn new(has_several_callers: bool) -> Self {
        Self { all: Mutex::default(), has_several_callers }
    }

    pub(super) fn of(&self, task: &TaskRecord, registry: &ToolRegistry) -> Session {
        let mut sessions = lock(&self.all);
        if sessions.len() >= 2 * KEPT {
            let mut times: Vec<_> = sessions.values().map(|(_, used)| *used).collect();
            let median = *times.select_nth_unstable(KEPT).1;
            sessions.retain(|_, (_, used)| *used >= median);
        }
        let (session, used) = sessions.entry(task.conversation()).or_insert_with(|| {
            let session = registry.session().fork();
            let owner = Some(&task.owner).filter(|name| !name.is_empty());
            let caller = owner.map(|name| Caller::new(name).with_company(self.has_several_callers));
            session.insert(caller.unwrap_or_default());
            (session, Instant::now())
        });
        *used = Instant::now();
        session.clone()
    }
}
