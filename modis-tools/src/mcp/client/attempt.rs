//! Finds the revision and the transport that a server speaks.

use std::sync::Arc;

use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::Transport;
use tokio::sync::Notify;

use super::child::ServerProcess;
use super::http::{self, Target};
use super::routing::{Listener, RoutingTransport};
use super::sse::{Breakage, SseTransport};
use crate::mcp::ServerConfig;
use crate::mcp::config::ServerAddress;

pub(super) type Service = RunningService<RoleClient, Listener>;
type Greeting = Result<Service, Box<ClientInitializeError>>;

/// One attempt to connect. What it has started outlasts it, should it time out.
pub(super) struct Attempt<'a> {
    name: &'a str,
    config: &'a ServerConfig,
    pub(super) changed: Arc<Notify>,
    pub(super) breakage: Breakage,
    /// The process that was started last.
    pub(super) process: Option<ServerProcess>,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(name: &'a str, config: &'a ServerConfig) -> Self {
        Self { name, config, changed: Arc::default(), breakage: Arc::default(), process: None }
    }

    /// Tries the newest revision first. Some older servers exit, or answer outside the protocol,
    /// when asked for it, so those get a second connection that opens with the handshake. Older
    /// ones yet get a third, over HTTP+SSE.
    pub(super) async fn run(&mut self) -> Result<Service, String> {
        let config = self.config;
        if !config.uses_handshake && !matches!(config.endpoint, ServerAddress::Sse(_)) {
            let newest = ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::LATEST],
                legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
            };
            if let Ok(service) = self.connect(&config.endpoint, newest).await? {
                return Ok(service);
            }
        }
        let error = match self.connect(&config.endpoint, ClientLifecycleMode::Initialize).await? {
            Ok(service) => return Ok(service),
            Err(error) => error,
        };
        let reason = self.refusal(&error).await;
        let url = match (&config.endpoint, &*error) {
            (ServerAddress::Http(url), ClientInitializeError::TransportError { error, .. })
                if http::is_not_streamable(error) =>
            {
                url.clone()
            }
            _ => return Err(reason),
        };
        let over_sse =
            match self.connect(&ServerAddress::Sse(url), ClientLifecycleMode::Initialize).await {
                Ok(Ok(service)) => return Ok(service),
                Ok(Err(error)) => self.refusal(&error).await,
                Err(reason) => reason,
            };
        Err(format!(
            "it speaks neither transport at its `url`, which usually ends in /mcp or /sse. \
            Over HTTP+SSE, {over_sse}. Over streamable HTTP, {reason}"
        ))
    }

    /// Fails if there is nothing to greet. Otherwise gives the outcome of the greeting.
    async fn connect(
        &mut self,
        endpoint: &ServerAddress,
        mode: ClientLifecycleMode,
    ) -> Result<Greeting, String> {
        let listener = Listener::new(self.changed.clone());
        Ok(match endpoint {
            ServerAddress::Program(program) => {
                self.process = None;
                let (process, pipes) = ServerProcess::start(self.name, program, self.config)?;
                self.process = Some(process);
                greet(listener, pipes, mode).await
            }
            ServerAddress::Http(url) => {
                greet(listener, Target::new(url, self.config)?.streamable(), mode).await
            }
            ServerAddress::Sse(url) => {
                let target = Target::new(url, self.config)?;
                let transport = SseTransport::open(target, self.breakage.clone()).await?;
                greet(listener, transport, mode).await
            }
        })
    }

    async fn refusal(&self, error: &ClientInitializeError) -> String {
        use ClientInitializeError::{ConnectionClosed, TransportError};

        match (error, &self.process) {
            (ConnectionClosed(_) | TransportError { .. }, Some(process)) => process.ending().await,
            (TransportError { error, .. }, None) => http::explain(&*error.error),
            (other, _) => other.to_string(),
        }
    }
}

async fn greet(
    listener: Listener,
    transport: impl Transport<RoleClient> + 'static,
    mode: ClientLifecycleMode,
) -> Greeting {
    Box::pin(listener.serve_with_lifecycle(RoutingTransport::new(transport), mode))
        .await
        .map_err(Box::new)
}
