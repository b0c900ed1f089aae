//! What the server keeps, in three lifetimes: the server's [`Offer`], each caller's
//! [`Tenant`], and each connection's [`Handler`].

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use tokio::sync::Semaphore;

use super::McpServer;
use super::catalog::Catalog;
use crate::mcp::ANSWER_WAIT;
use crate::mcp::handles::HandleStore;
use crate::server::Caller;
use crate::{Answer, Pending, Session, ToolRegistry};

/// How long a session over HTTP outlasts its last request.
pub(super) const SESSION_LIFETIME: Duration = Duration::from_secs(60 * 60);
/// How many calls of one caller run at once. The others wait.
const MAX_RUNNING: usize = 64;
/// How many calls of one caller may be running or waiting. A further one is not started.
pub(super) const MAX_OPEN: usize = 4096;

pub(super) struct Offer {
    pub(super) registry: ToolRegistry,
    pub(super) catalog: Catalog,
    pub(super) info: ServerConfig,
    has_session_handles: bool,
    pub(super) max_callers: usize,
}

impl Offer {
    pub(super) fn new(server: McpServer) -> Self {
        let McpServer { registry, name, version, instructions, has_session_handles, max_callers } =
            server;
        let mut info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        info.server_info = Implementation::new(name, version);
        info.instructions = instructions;
        Self { catalog: Catalog::new(&registry), registry, info, has_session_handles, max_callers }
    }
}

/// All that the server keeps for one caller. No handle works for any other.
pub(super) struct Tenant {
    pub(super) offer: Arc<Offer>,
    /// `None` on stdio.
    caller: Option<Caller>,
    pub(super) sessions: HandleStore<Session>,
    pub(super) suspended: HandleStore<Suspension>,
    pub(super) open: Semaphore,
    pub(super) running: Semaphore,
}

impl Tenant {
    pub(super) fn new(offer: Arc<Offer>, caller: Option<Caller>) -> Self {
        Self {
            offer,
            caller,
            sessions: HandleStore::new(SESSION_LIFETIME),
            suspended: HandleStore::new(ANSWER_WAIT),
            open: Semaphore::new(MAX_OPEN),
            running: Semaphore::new(MAX_RUNNING),
        }
    }
}

/// One connection. Over stateless HTTP, that is one request.
pub(super) struct Handler {
    pub(super) tenant: Arc<Tenant>,
    session: OnceLock<Session>,
}

impl Handler {
    pub(super) fn new(tenant: Arc<Tenant>) -> Self {
        Self { tenant, session: OnceLock::new() }
    }

    pub(super) fn session(&self) -> &Session {
        self.session.get_or_init(|| {
            let session = self.tenant.offer.registry.session().fork();
            self.tenant.caller.iter().for_each(|caller| session.insert(caller.clone()));
            session
        })
    }

    pub(super) fn uses_session_handles(&self, context: &RequestContext<RoleServer>) -> bool {
        self.tenant.caller.is_some()
            && self.tenant.offer.has_session_handles
            && is_stateless(context)
    }
}

/// Whether the request is of revision 2026-07-28 or later.
pub(super) fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| !version.has_initialize())
}

/// A call that waits for the client to repeat it with an answer.
pub(super) struct Suspension {
    pub(super) pending: Pending,
    pub(super) conversation: Conversation,
}

pub(super) struct Conversation {
    pub(super) session: Session,
    /// Whether the session is lost after this call, unless the client is given a handle on it.
    pub(super) needs_handle: bool,
    /// How many of this call's questions have been answered.
    pub(super) answers: usize,
}

impl Conversation {
    pub(super) fn new(session: Session, needs_handle: bool) -> Self {
        Self { session, needs_handle, answers: 0 }
    }

    pub(super) fn answer(&mut self, pending: &Pending, answer: Answer) {
        self.session.answer(pending, answer);
        self.answers += 1;
    }
}
