//! Finds the revision and the transport that a server speaks.

use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::Transport;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::child::ServerProcess;
use super::http::Courier;
use super::mend::Mender;
use super::pipes::{IGNORED_DISCOVERY, Pipes};
use super::routing::{Listener, RoutingTransport};
use super::sse::{Breakage, SseTransport};
use super::trouble::{Fault, Kind, Trouble};
use crate::io::text::message_with_causes;
use crate::mcp::ServerConfig;
use crate::mcp::auth::Auth;
use crate::mcp::config::ServerAddress;

/// The longest that discovery is waited for before the handshake is tried.
const MAX_PATIENCE: Duration = Duration::from_secs(8);

pub(super) type Service = RunningService<RoleClient, Listener>;
type Greeting = Result<Service, Box<ClientInitializeError>>;

/// How to reach a server.
pub(super) struct Route {
    pub(super) name: String,
    pub(super) config: ServerConfig,
    pub(super) auth: Option<Arc<Auth>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Revision {
    Any,
    Older,
    Newest,
}

/// One attempt to connect. What it has started outlasts it, should it time out.
pub(super) struct Attempt<'a> {
    route: &'a Route,
    pub(super) changed: Arc<Notify>,
    pub(super) breakage: Breakage,
    /// The process that was started last.
    pub(super) process: Option<ServerProcess>,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(route: &'a Route) -> Self {
        Self { route, changed: Arc::default(), breakage: Arc::default(), process: None }
    }

    /// Tries the newest revision first. Some older servers exit, answer outside the protocol or
    /// keep silent when asked for it, so those get a connection that opens with the handshake.
    pub(super) async fn run(&mut self, revision: Revision) -> Result<Service, Trouble> {
        let endpoint = &self.route.config.endpoint;
        if revision == Revision::Older || matches!(endpoint, ServerAddress::Sse(_)) {
            return self.with_handshake().await;
        }
        let preferred_versions = vec![ProtocolVersion::LATEST];
        if revision == Revision::Any {
            let either = ClientLifecycleMode::Auto {
                preferred_versions: preferred_versions.clone(),
                legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
            };
            // `Pipes` keeps a program's time, so that a slow start is not made twice.
            let is_program = matches!(endpoint, ServerAddress::Program(_));
            let patience = if is_program { Duration::MAX } else { self.patience() };
            match timeout(patience, self.connect(endpoint, either)).await {
                Ok(greeting) => match greeting? {
                    Ok(service) => return Ok(service),
                    Err(error) if matches!(fault(&error), Some(Fault::Denied(_))) => {
                        return Err(self.refusal(&error).await);
                    }
                    Err(error) if !was_hasty(&error) => return self.with_handshake().await,
                    Err(_) => {}
                },
                Err(_) => match self.with_handshake().await {
                    Err(Trouble { kind: Kind::Refused(_), .. }) => {}
                    outcome => return outcome,
                },
            }
        }
        // It may be slow, and speak only the newest revision.
        match self.connect(endpoint, ClientLifecycleMode::Discover { preferred_versions }).await? {
            Ok(service) => Ok(service),
            Err(_) if revision == Revision::Any => self.with_handshake().await,
            Err(error) => Err(self.refusal(&error).await),
        }
    }

    fn patience(&self) -> Duration {
        (self.route.config.time_limit() / 5).min(MAX_PATIENCE)
    }

    /// A server that has no streamable HTTP at its address is tried over HTTP+SSE.
    async fn with_handshake(&mut self) -> Result<Service, Trouble> {
        let endpoint = &self.route.config.endpoint;
        let error = match self.connect(endpoint, ClientLifecycleMode::Initialize).await? {
            Ok(service) => return Ok(service),
            Err(error) => error,
        };
        let trouble = self.refusal(&error).await;
        let stream = match (endpoint, fault(&error)) {
            (ServerAddress::Http(url), Some(Fault::Status(status, _)))
                if matches!(status.as_u16(), 400 | 404 | 405) =>
            {
                ServerAddress::Sse(url.clone())
            }
            _ => return Err(trouble),
        };
        let over_sse = match self.connect(&stream, ClientLifecycleMode::Initialize).await {
            Ok(Ok(service)) => return Ok(service),
            Ok(Err(error)) => self.refusal(&error).await,
            Err(trouble) => trouble,
        };
        if over_sse.kind == Kind::NeedsSignIn {
            return Err(over_sse);
        }
        Err(trouble.kind.because(format!(
            "it speaks neither transport at its `url`, which usually ends in /mcp or /sse. \
            Over HTTP+SSE, {}. Over streamable HTTP, {}",
            over_sse.reason, trouble.reason
        )))
    }

    /// Fails if there is nothing to greet. Otherwise gives the outcome of the greeting.
    async fn connect(
        &mut self,
        endpoint: &ServerAddress,
        mode: ClientLifecycleMode,
    ) -> Result<Greeting, Trouble> {
        let Route { name, config, auth } = self.route;
        let (listener, mender) = (Listener { changed: self.changed.clone() }, Mender::default());
        let courier = |url| Courier::new(url, config, auth.clone(), mender.clone());
        Ok(match endpoint {
            ServerAddress::Program(program) => {
                self.process = None;
                let (process, streams) = ServerProcess::start(name, program, config)?;
                self.process = Some(process);
                let patience =
                    matches!(mode, ClientLifecycleMode::Auto { .. }).then(|| self.patience());
                greet(listener, Pipes::new(streams, mender.clone(), patience), &mender, mode).await
            }
            ServerAddress::Http(url) => {
                greet(listener, courier(url)?.streamable(), &mender, mode).await
            }
            ServerAddress::Sse(url) => {
                let transport = SseTransport::open(courier(url)?, self.breakage.clone()).await?;
                greet(listener, transport, &mender, mode).await
            }
        })
    }

    async fn refusal(&self, error: &ClientInitializeError) -> Trouble {
        use ClientInitializeError::{ConnectionClosed, JsonRpcError, TransportError};

        match (error, &self.process, fault(error)) {
            (_, _, Some(fault)) => fault.trouble(),
            (ConnectionClosed(_) | TransportError { .. }, Some(process), _) => {
                process.ending().await.into()
            }
            (TransportError { error, .. }, ..) => message_with_causes(&*error.error).into(),
            (JsonRpcError(error), ..) => error.into(),
            (other, ..) => other.to_string().into(),
        }
    }
}

fn fault(error: &ClientInitializeError) -> Option<&Fault> {
    match error {
        ClientInitializeError::TransportError { error, .. } => Fault::within(error),
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => fault(fallback),
        _ => None,
    }
}

/// Whether the server refused the handshake, after we had stopped waiting for its discovery.
fn was_hasty(error: &ClientInitializeError) -> bool {
    use ClientInitializeError::{JsonRpcError, LegacyFallbackFailed};

    let LegacyFallbackFailed { discover, fallback } = error else { return false };
    matches!((&**discover, &**fallback), (JsonRpcError(first), JsonRpcError(_)) if first.message == IGNORED_DISCOVERY)
}

async fn greet(
    listener: Listener,
    transport: impl Transport<RoleClient> + 'static,
    mender: &Mender,
    mode: ClientLifecycleMode,
) -> Greeting {
    let transport = RoutingTransport::new(transport, mender.clone());
    Box::pin(listener.serve_with_lifecycle(transport, mode)).await.map_err(Box::new)
}
