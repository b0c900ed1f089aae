//! Serves a registry to MCP hosts.
//!
//! [`McpServer`] runs a `handler` over `stdio` or `http`. There a request gets its `tenant`, or hears
//! that the server is `protected`; `sessions` makes room for it, and `accept` picks its reply's form.
//!
//! The handler lists tools from the `catalog`, and the host's `offerings`, `skills` among them. It
//! hands each `call` on, which sends its `progress`, turns a suspension into an `elicitation`, and
//! ends in a `result`. `state` is what they share.

mod accept;
mod call;
mod catalog;
mod elicitation;
mod handler;
mod http;
mod offerings;
mod progress;
mod protected;
mod result;
mod sessions;
#[cfg(feature = "skills")]
mod skills;
mod state;
mod stdio;
mod tenant;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use axum::Router;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use self::offerings::{Prompt, Resource};
pub use self::protected::ProtectedResource;
use self::state::{Account, Handler, Offer};
use self::tenant::Admit;
pub use self::tenant::{Denial, IncomingRequest, Tenant};
use super::trace::Extract;
use crate::server::{Access, ListenError, Server};
use crate::{Tool, ToolRegistry};

/// The registry's own limit on arguments is lower, and the model is told of that one.
const MAX_REQUEST_BYTES: usize = 16 << 20;

/// A registry as an MCP server. Its hooks and limits apply to every call.
///
/// Each client works in a [fork](crate::Session::fork) of the registry's session: it has the
/// host's values, and state of its own. Clients are told when tools that the registry
/// [follows](ToolRegistry::follow) change.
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
#[doc = include_str!("rules.md")]
#[derive(Clone)]
#[must_use]
pub struct McpServer {
    registry: ToolRegistry,
    name: String,
    version: String,
    instructions: Option<String>,
    has_session_handles: bool,
    is_offered_only: bool,
    max_callers: usize,
    prompts: Vec<Prompt>,
    resources: Vec<Resource>,
    admit: Option<Admit>,
    protected: Option<ProtectedResource>,
    extract_trace: Option<Extract>,
}

impl fmt::Debug for McpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("McpServer");
        shown.field("name", &self.name).field("registry", &self.registry).finish_non_exhaustive()
    }
}

/// Serving on stdio failed: the streams cannot be used, or the client does not speak MCP.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct McpServeError(String);

impl McpServer {
    /// A server of this registry's tools.
    pub fn new(registry: ToolRegistry) -> Self {
        Self {
            registry,
            name: env!("CARGO_PKG_NAME").to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            instructions: None,
            has_session_handles: true,
            is_offered_only: false,
            max_callers: 10_000,
            prompts: Vec::new(),
            resources: Vec::new(),
            admit: None,
            protected: None,
            extract_trace: None,
        }
    }

    /// Sets the name that hosts are told. The default is `modis-tools`.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets whether only the [offered](ToolRegistry::offered) tools are listed, so that a host's model
    /// searches for the rest. Every tool stays callable. By default all are listed.
    pub fn with_offered_only(self, is_offered_only: bool) -> Self {
        Self { is_offered_only, ..self }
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

    /// Offers a prompt, written as a tool: it has the tool's name, description and parameters, and
    /// the tool's output is the user's message. It replaces any other of its name.
    ///
    /// It runs in the client's session, outside the registry and its hooks.
    pub fn with_prompt(self, tool: impl Tool) -> Self {
        self.offering(Prompt::new(tool.definition().name().to_owned(), tool))
    }

    fn offering(mut self, prompt: Prompt) -> Self {
        self.prompts.retain(|known| known.name != prompt.name);
        self.prompts.push(prompt);
        self
    }

    /// Offers a resource, whose content is a tool's output: its text, of the type `mime_type`, and
    /// its parts. It runs as a [prompt](Self::with_prompt) does.
    ///
    /// In `uri`, `{name}` stands for a parameter without `/`, and `{+name}` for any text. Both are
    /// percent-decoded, so treat them as any other argument that a model writes. An error of the kind
    /// `InvalidArguments` tells the client that there is no such resource.
    pub fn with_resource(mut self, uri: &str, mime_type: &str, tool: impl Tool) -> Self {
        let name = tool.definition().name().to_owned();
        self.resources.push(Resource::new(name, uri, mime_type, tool));
        self
    }

    /// Has `admit` say whom each HTTP request is from, and which values and tools it gets. It runs
    /// after the [`Access`] rules, for every request, so keep what is slow to look up.
    pub fn with_tenants<F>(
        self,
        admit: impl Fn(IncomingRequest) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Tenant, Denial>> + Send + 'static,
    {
        Self { admit: Some(Arc::new(move |request| Box::pin(admit(request)))), ..self }
    }

    /// Tells clients where to sign in. The function given to [`with_tenants`](Self::with_tenants)
    /// must check their tokens, audience included; without it, anonymous callers are refused.
    /// Such a server may listen beyond loopback.
    pub fn with_protected_resource(self, resource: ProtectedResource) -> Self {
        Self { protected: Some(resource), ..self }
    }

    /// Has `adopt` make the client's trace the parent of a request's span. It gets the span, and
    /// the request's `traceparent`, `tracestate` and `baggage`.
    ///
    /// ```text
    /// server.with_trace_context(|span, carrier| {
    ///     _ = span.set_parent(TraceContextPropagator::new().extract(carrier));
    /// })
    /// ```
    pub fn with_trace_context(
        self,
        adopt: impl Fn(&tracing::Span, &HashMap<String, String>) + Send + Sync + 'static,
    ) -> Self {
        Self { extract_trace: Some(Arc::new(adopt)), ..self }
    }

    /// Serves on stdin and stdout until the host closes stdin.
    ///
    /// Meanwhile whatever else the process prints goes to stderr, so it cannot break the protocol.
    ///
    /// # Errors
    /// The streams cannot be used, or the client does not speak MCP.
    pub async fn serve_stdio(self) -> Result<(), McpServeError> {
        let unusable = |error| McpServeError(format!("cannot take over stdin and stdout: {error}"));
        let (streams, _restore) = stdio::take_over().map_err(unusable)?;
        let mut handler = Handler::new(Arc::new(Account::new(Arc::new(Offer::new(self)), None)));
        handler.ended = streams.ended.clone();
        match handler.serve(streams).await {
            Ok(running) => _ = running.waiting().await,
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(error) => Err(McpServeError(format!("the MCP connection did not start: {error}")))?,
        }
        Ok(())
    }

    /// Serves streamable HTTP at `/mcp`, on an address such as `127.0.0.1:8080`.
    ///
    /// # Errors
    /// As [`Access::serve`].
    pub async fn serve_http(self, address: &str, access: &Access) -> Result<Server, ListenError> {
        let access = self.protected.iter().fold(access.clone(), |all, _| all.allow_anonymous());
        Server::start(access.bind(address).await?, self.router(&access))
    }

    /// A router with the route `/mcp`, [guarded](Access::guard), to merge or nest in an app.
    /// Tools find who called them as the session's [`Caller`](crate::server::Caller) value.
    pub fn router<S: Clone + Send + Sync + 'static>(self, access: &Access) -> Router<S> {
        let public = self.protected.as_ref().map(ProtectedResource::routes);
        public.into_iter().fold(access.guard(http::router(Offer::new(self))), Router::merge)
    }
}
