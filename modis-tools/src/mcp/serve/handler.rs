//! What answers a client's requests, in three lifetimes: the server's [`Offer`], each caller's
//! [`Tenant`], and each connection's [`Handler`].

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Semaphore;

use super::McpServer;
use super::call::{self, Suspension};
use super::catalog::Catalog;
use crate::mcp::ANSWER_WAIT;
use crate::mcp::shelf::Shelf;
use crate::server::Caller;
use crate::{Session, ToolRegistry};

/// How long a session over HTTP outlasts its last request.
pub(super) const SESSION_LIFETIME: Duration = Duration::from_secs(60 * 60);
/// How many calls of one caller run at once. The others wait.
const MAX_RUNNING: usize = 64;
/// How many calls of one caller may be running or waiting. A further one is not started.
pub(super) const MAX_OPEN: usize = 4096;

pub(super) struct Offer {
    pub(super) registry: ToolRegistry,
    pub(super) catalog: Catalog,
    info: ServerConfig,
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
    pub(super) sessions: Shelf<Session>,
    pub(super) suspended: Shelf<Suspension>,
    pub(super) open: Semaphore,
    pub(super) running: Semaphore,
}

impl Tenant {
    pub(super) fn new(offer: Arc<Offer>, caller: Option<Caller>) -> Self {
        Self {
            offer,
            caller,
            sessions: Shelf::new(SESSION_LIFETIME),
            suspended: Shelf::new(ANSWER_WAIT),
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

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        self.tenant.offer.info.clone()
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.tenant.offer.catalog.get(name).cloned()
    }

    /// One page holds every tool, since many hosts never ask for a second.
    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
            return Err(ErrorData::invalid_params("This server gave no such cursor.", None));
        }
        let tools = self.tenant.offer.catalog.list(self.uses_session_handles(&context));
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        call::answer(self, request, &context).await
    }
}
