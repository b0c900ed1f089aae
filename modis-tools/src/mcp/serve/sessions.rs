//! One caller's sessions of the older revisions. Many clients leave without closing theirs, so the
//! one that has been idle longest makes room for a new one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{SessionId, SessionManager};

use super::state::SESSION_LIFETIME;
use crate::io::lock;

pub(super) const MAX_SESSIONS: usize = 1024;
/// How long a session keeps a reply for a client that reconnects, which is told to after 3 s.
const REPLY_LIFETIME: Duration = Duration::from_secs(5);

pub(super) struct Sessions {
    pub(super) manager: Arc<LocalSessionManager>,
    /// When each was last used. Each of its open requests holds a clone.
    last_used: Mutex<HashMap<SessionId, Arc<Mutex<Instant>>>>,
    /// Every request that may be about to open a session holds a clone.
    opening: Arc<()>,
}

/// Keeps a session from being closed to make room.
pub(super) struct InUse(Arc<Mutex<Instant>>);

impl Drop for InUse {
    fn drop(&mut self) {
        *lock(&self.0) = Instant::now();
    }
}

fn now() -> Arc<Mutex<Instant>> {
    Arc::new(Mutex::new(Instant::now()))
}

impl Sessions {
    pub(super) fn new() -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(SESSION_LIFETIME);
        manager.session_config.completed_cache_ttl = REPLY_LIFETIME;
        Self { manager: Arc::new(manager), last_used: Mutex::default(), opening: Arc::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.manager.sessions.try_read().is_ok_and(|sessions| sessions.is_empty())
    }

    pub(super) async fn enter(&self, id: &str) -> Option<InUse> {
        let id = self.manager.sessions.read().await.get_key_value(id)?.0.clone();
        Some(InUse(lock(&self.last_used).entry(id).or_insert_with(now).clone()))
    }

    /// A place for one more, to hold until it is open. There is none while all are in use.
    pub(super) async fn reserve(&self) -> Option<Arc<()>> {
        let place = self.opening.clone();
        let idlest = {
            let open = self.manager.sessions.read().await;
            let mut last_used = lock(&self.last_used);
            last_used.retain(|id, _| open.contains_key(id));
            for id in open.keys() {
                last_used.entry(id.clone()).or_insert_with(now);
            }
            // Those that are being opened count too, so that a burst cannot pass the limit.
            if open.len() + Arc::strong_count(&self.opening) - 1 <= MAX_SESSIONS {
                return Some(place);
            }
            let idle = last_used.iter().filter(|(_, time)| Arc::strong_count(time) == 1);
            let (id, time) = idle.min_by_key(|(_, time)| *lock(time))?;
            (id.clone(), InUse(time.clone()))
        };
        _ = self.manager.close_session(&idlest.0).await;
        Some(place)
    }
}
