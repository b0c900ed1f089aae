//! What the server keeps, in three lifetimes: the server's [`Offer`], each caller's
//! [`Account`], and each connection's [`Handler`].

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use axum::http::request::Parts;
use rmcp::RoleServer;
use rmcp::model::{Extensions, Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;

use super::{McpServer, Tenant};
use crate::io::lock;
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
    pub(super) server: McpServer,
    pub(super) info: ServerConfig,
    /// Clients keep a stream open to hear of changes, which is spared where there can be none.
    pub(super) may_change: bool,
}

impl Offer {
    pub(super) fn new(server: McpServer) -> Self {
        let may_change = server.registry.follows_any() || server.admit.is_some();
        let mut capabilities = ServerCapabilities::default();
        capabilities.tools.get_or_insert_default().list_changed = may_change.then_some(true);
        capabilities.prompts = (!server.prompts.is_empty()).then(Default::default);
        capabilities.resources = (!server.resources.is_empty()).then(Default::default);
        let mut info = ServerConfig::new(capabilities);
        info.server_info = Implementation::new(&server.name, &server.version);
        info.instructions = server.instructions.clone();
        Self { server, info, may_change }
    }

    /// The tools that a request may use now.
    pub(super) fn registry(&self, tenant: Option<&Tenant>) -> ToolRegistry {
        let own = tenant.and_then(|tenant| tenant.registry.as_ref());
        own.unwrap_or(&self.server.registry).latest()
    }
}

/// All that the server keeps for one caller. No handle works for any other.
pub(super) struct Account {
    pub(super) offer: Arc<Offer>,
    /// `None` on stdio.
    caller: Option<Caller>,
    pub(super) sessions: HandleStore<Session>,
    pub(super) suspended: HandleStore<Suspension>,
    pub(super) open: Semaphore,
    pub(super) running: Semaphore,
    /// The tools of its last request. rmcp checks headers against a schema without saying for whom.
    last_registry: Mutex<Option<ToolRegistry>>,
}

impl Account {
    pub(super) fn new(offer: Arc<Offer>, caller: Option<Caller>) -> Self {
        Self {
            offer,
            caller,
            sessions: HandleStore::new(SESSION_LIFETIME),
            suspended: HandleStore::new(ANSWER_WAIT),
            open: Semaphore::new(MAX_OPEN),
            running: Semaphore::new(MAX_RUNNING),
            last_registry: Mutex::default(),
        }
    }

    pub(super) fn note_tenant(&self, tenant: Option<&Tenant>) {
        *lock(&self.last_registry) = tenant.and_then(|tenant| tenant.registry.clone());
    }

    pub(super) fn last_registry(&self) -> ToolRegistry {
        lock(&self.last_registry).as_ref().unwrap_or(&self.offer.server.registry).latest()
    }
}

/// One connection. Over stateless HTTP, that is one request.
pub(super) struct Handler {
    pub(super) account: Arc<Account>,
    session: Mutex<Option<Session>>,
    /// The tools of its last request, once it is told of changes.
    pub(super) shown: OnceLock<watch::Sender<ToolRegistry>>,
    /// Cancelled once the client will say no more.
    pub(super) ended: CancellationToken,
}

impl Handler {
    pub(super) fn new(account: Arc<Account>) -> Self {
        let ended = CancellationToken::new();
        Self { account, session: Mutex::default(), shown: OnceLock::new(), ended }
    }

    pub(super) fn registry(&self, request: &Extensions) -> ToolRegistry {
        let tenant = from_http(request);
        let registry = self.account.offer.registry(tenant);
        if let (Some(_), Some(shown)) = (tenant, self.shown.get()) {
            shown.send_replace(registry.clone());
        }
        registry
    }

    /// The connection's session, with the values of the request's tenant.
    pub(super) fn session(&self, request: &Extensions) -> Session {
        let mut kept = lock(&self.session);
        kept.take_if(|session| !furnish(session, request));
        let start = || {
            let session = self.account.offer.registry(from_http(request)).session().fork();
            self.account.caller.iter().for_each(|caller| session.insert(caller.clone()));
            furnish(&session, request);
            session
        };
        kept.get_or_insert_with(start).clone()
    }

    pub(super) fn uses_session_handles(&self, context: &RequestContext<RoleServer>) -> bool {
        self.account.caller.is_some()
            && self.account.offer.server.has_session_handles
            && is_stateless(context)
    }
}

/// What was left in the HTTP request that carried a message.
pub(super) fn from_http<T: Send + Sync + 'static>(request: &Extensions) -> Option<&T> {
    request.get::<Parts>()?.extensions.get()
}

/// Gives a session the values of the request's tenant, and says whether the request may use it.
pub(super) fn furnish(session: &Session, request: &Extensions) -> bool {
    from_http::<Tenant>(request).is_none_or(|tenant| tenant.furnish(session))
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
    pub(super) fn answer(&mut self, pending: &Pending, answer: Answer) {
        self.session.answer(pending, answer);
        self.answers += 1;
    }
}
