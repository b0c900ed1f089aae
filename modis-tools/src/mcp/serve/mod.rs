//! Serves a registry to MCP hosts.
//!
//! [`McpServer`] runs a `handler` over `stdio` or `http`. The handler lists tools from the
//! `catalog` and hands each call to `call`, which sends its `progress` and turns a suspension into
//! an `elicitation`. `state` is what they share.

mod call;
mod catalog;
mod elicitation;
mod handler;
mod http;
mod progress;
mod state;
mod stdio;

use std::io;
use std::sync::Arc;

use axum::Router;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use self::state::{Handler, Offer, Tenant};
use crate::ToolRegistry;
use crate::server::{Access, ListenError, Server};

/// A registry as an MCP server. Its hooks and limits apply to every call.
///
/// Each client works in a [fork](crate::Session::fork) of the registry's session: it has the
/// host's values, and state of its own.
///
/// ```no_run
/// use modis_tools::mcp::McpServer;
/// use modis_tools::server::Access;
///
/// # async fn run(registry: modis_tools::ToolRegistry) -> Result<(), Box<dyn std::error::Error>> {
/// let server = McpServer::new(registry).with_name("orders");
/// server.serve_http("127.0.0.1:8080", &Access::new()).await?.run_until_interrupted().await;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct McpServer {
    registry: ToolRegistry,
    name: String,
    version: String,
    instructions: Option<String>,
    has_session_handles: bool,
    max_callers: usize,
}

/// Serving on stdio failed: the streams cannot be used, or the client does not speak MCP.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct McpServeError(Fault);

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("cannot take over stdin and stdout: {0}")]
    Streams(io::Error),
    #[error("the MCP connection did not start: {0}")]
    Handshake(String),
}

impl McpServer {
    /// A server of this registry's tools.
    pub fn new(registry: ToolRegistry) -> Self {
        Self {
            registry,
            name: env!("CARGO_PKG_NAME").to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            instructions: None,
            has_session_handles: true,
            max_callers: 10_000,
        }
    }

    /// Sets the name that hosts are told. The default is `modis-tools`.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets the version that hosts are told. The default is this crate's.
    pub fn with_version(self, version: impl Into<String>) -> Self {
        Self { version: version.into(), ..self }
    }

    /// Sets advice on using the tools, which hosts may put in the model's prompt.
    pub fn with_instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: Some(instructions.into()).filter(|text| !text.is_empty()), ..self }
    }

    /// Sets whether tools take a `_session` argument over stateless HTTP. On by default.
    ///
    /// Revision 2026-07-28 has no connections over HTTP. A call that leaves
    /// [state](crate::ToolContext::state) returns a handle, which later calls pass to find that
    /// state again. Without the argument, each call starts afresh.
    pub fn with_session_handles(self, has_session_handles: bool) -> Self {
        Self { has_session_handles, ..self }
    }

    /// Sets how many [callers](crate::server::Caller) may have a session, a handle or a call at one
    /// time. The default is 10,000. A further one gets HTTP 503 until another has nothing left here.
    pub fn with_max_callers(self, max_callers: usize) -> Self {
        Self { max_callers, ..self }
    }

    /// Serves on stdin and stdout until the host closes stdin.
    ///
    /// Meanwhile whatever else the process prints goes to stderr, so it cannot break the protocol.
    ///
    /// # Errors
    /// The streams cannot be used, or the client does not speak MCP.
    pub async fn serve_stdio(self) -> Result<(), McpServeError> {
        let (input, output, _restore) =
            stdio::take_over().map_err(|error| McpServeError(Fault::Streams(error)))?;
        let tenant = Tenant::new(Arc::new(Offer::new(self)), None);
        match Handler::new(Arc::new(tenant)).serve((input, output)).await {
            Ok(running) => _ = running.waiting().await,
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(error) => return Err(McpServeError(Fault::Handshake(error.to_string()))),
        }
        Ok(())
    }

    /// Serves streamable HTTP at `/mcp`, on an address such as `127.0.0.1:8080`.
    ///
    /// # Errors
    /// As [`Access::serve`].
    pub async fn serve_http(self, address: &str, access: &Access) -> Result<Server, ListenError> {
        Server::start(access.bind(address).await?, self.router(access))
    }

    /// A router with the one route `/mcp`, [guarded](Access::guard), to merge or nest in an app.
    /// Tools find who called them as the session's [`Caller`](crate::server::Caller) value.
    pub fn router<S: Clone + Send + Sync + 'static>(self, access: &Access) -> Router<S> {
        access.guard(http::router(Offer::new(self)))
    }
}
