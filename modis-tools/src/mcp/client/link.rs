//! One connection to a server, over stdio or HTTP.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport, Transport};
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::{Mutex, Notify};
use tokio::time::{Instant, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use url::{Host, Url};

use super::child::ServerProcess;
use super::switchboard::{Listener, Switchboard};
use crate::mcp::ServerConfig;
use crate::mcp::config::Endpoint;
use crate::net;
use crate::tool::message_with_causes;

/// The most bytes in one message from a server.
pub(super) const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// How long a connection has to close in good order.
const CLOSE_WAIT: Duration = Duration::from_secs(2);
/// The most characters of a server's own words in an error.
const MAX_ERROR_CHARS: usize = 2_000;

type Service = RunningService<RoleClient, Listener>;

pub(super) struct Link {
    peer: Peer<RoleClient>,
    service: Mutex<Service>,
    process: Option<ServerProcess>,
    changed: Arc<Notify>,
    ended: CancellationToken,
    _end_on_drop: DropGuard,
}

enum OpenError {
    /// The server was reached, and may only have disliked the newest revision.
    Refused(String),
    Final(String),
}

impl Link {
    /// Tries the newest revision first. Some older servers exit, or answer outside the protocol,
    /// when asked for it, so those get a second connection that opens with the handshake.
    pub(super) async fn open(
        name: &str,
        config: &ServerConfig,
        limit: Duration,
    ) -> Result<Self, String> {
        let started = Instant::now();
        let newest = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let first = if config.uses_handshake { ClientLifecycleMode::Initialize } else { newest };
        let opened = match Self::attempt(name, config, first, started, limit).await {
            Err(OpenError::Refused(_)) if !config.uses_handshake => {
                Self::attempt(name, config, ClientLifecycleMode::Initialize, started, limit).await
            }
            opened => opened,
        };
        opened.map_err(|(OpenError::Refused(reason) | OpenError::Final(reason))| reason)
    }

    async fn attempt(
        name: &str,
        config: &ServerConfig,
        mode: ClientLifecycleMode,
        started: Instant,
        limit: Duration,
    ) -> Result<Self, OpenError> {
        let (changed, left) = (Arc::new(Notify::new()), limit.saturating_sub(started.elapsed()));
        let listener = Listener::new(changed.clone());
        let (process, opened) = match &config.endpoint {
            Endpoint::Program(program) => {
                let started = ServerProcess::start(name, program, config);
                let (process, transport) = started.map_err(OpenError::Final)?;
                (Some(process), timeout(left, greet(listener, transport, mode)).await)
            }
            Endpoint::Url(url) => {
                let transport = http_transport(url, config).map_err(OpenError::Final)?;
                (None, timeout(left, greet(listener, transport, mode)).await)
            }
        };
        let service = match opened {
            Ok(Ok(service)) => service,
            Ok(Err(error)) => {
                return Err(OpenError::Refused(refusal(&error, process.as_ref()).await));
            }
            Err(_) => {
                let said = process.as_ref().map(ServerProcess::last_words).unwrap_or_default();
                return Err(OpenError::Final(format!(
                    "it did not answer within {}{said}",
                    spelled(limit)
                )));
            }
        };
        let (peer, ended) = (service.peer().clone(), CancellationToken::new());
        let _end_on_drop = ended.clone().drop_guard();
        Ok(Self { peer, service: Mutex::new(service), process, changed, ended, _end_on_drop })
    }

    pub(super) fn peer(&self) -> &Peer<RoleClient> {
        &self.peer
    }

    pub(super) fn is_open(&self) -> bool {
        !self.peer.is_transport_closed()
    }

    /// Notified when the server says that its tools have changed.
    pub(super) fn changed(&self) -> Arc<Notify> {
        self.changed.clone()
    }

    pub(super) fn run_while_open(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(task));
    }

    pub(super) async fn close(&self) {
        self.ended.cancel();
        _ = self.service.lock().await.close_with_timeout(CLOSE_WAIT).await;
        if let Some(process) = &self.process {
            process.stop().await;
        }
    }

    /// Why a request failed, as a clause about the server.
    pub(super) async fn explain(&self, error: &ServiceError) -> String {
        match (error, &self.process) {
            (ServiceError::McpError(error), _) => {
                format!("it answered with error {}: {}", error.code.0, shortened(&error.message))
            }
            (ServiceError::TransportClosed | ServiceError::TransportSend(_), Some(process)) => {
                process.ending().await
            }
            (ServiceError::TransportSend(error), None) => transport_failure(error),
            (ServiceError::TransportClosed, None) => "the connection broke off".to_owned(),
            (ServiceError::ResponseTooLarge { .. }, _) => {
                format!("its answer is larger than the limit of {MAX_MESSAGE_BYTES} bytes")
            }
            (other, _) => shortened(&other.to_string()),
        }
    }
}

async fn greet(
    listener: Listener,
    transport: impl Transport<RoleClient> + 'static,
    mode: ClientLifecycleMode,
) -> Result<Service, Box<ClientInitializeError>> {
    Box::pin(listener.serve_with_lifecycle(Switchboard::new(transport), mode))
        .await
        .map_err(Box::new)
}

async fn refusal(mut error: &ClientInitializeError, process: Option<&ServerProcess>) -> String {
    use ClientInitializeError::{ConnectionClosed, LegacyFallbackFailed, TransportError};

    while let LegacyFallbackFailed { fallback, .. } = error {
        error = fallback;
    }
    match (error, process) {
        (ConnectionClosed(_) | TransportError { .. }, Some(process)) => process.ending().await,
        (TransportError { error, .. }, None) if is_wrong_address(error) => format!(
            "{}; `url` must be the server's streamable HTTP address, which usually ends in /mcp \
            (the older `sse` transport is not supported)",
            transport_failure(error)
        ),
        (TransportError { error, .. }, None) => transport_failure(error),
        (other, _) => shortened(&other.to_string()),
    }
}

fn is_wrong_address(error: &DynamicTransportError) -> bool {
    matches!(
        error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>(),
        Some(StreamableHttpError::UnexpectedServerResponse(text))
            if text.starts_with("HTTP 404") || text.starts_with("HTTP 405")
    )
}

/// A time limit for an error. Some programs' configs count seconds, so a tiny one names the unit.
pub(super) fn spelled(limit: Duration) -> String {
    let hint = if limit < Duration::from_secs(1) { " (`timeout` is in milliseconds)" } else { "" };
    format!("{limit:?}{hint}")
}

fn transport_failure(error: &DynamicTransportError) -> String {
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::AuthRequired(_)) => {
            "it refused the credentials (HTTP 401); `headers` must hold a valid token, as OAuth is not supported".to_owned()
        }
        // The error's own text is its URL, which may hold a key.
        Some(StreamableHttpError::Client(error)) => {
            let cause = error.source().map_or("no cause is known".to_owned(), message_with_causes);
            format!("the request failed: {cause}")
        }
        _ => shortened(&message_with_causes(&*error.error)),
    }
}

fn shortened(text: &str) -> String {
    text.chars().take(MAX_ERROR_CHARS).collect()
}

fn http_transport(
    url: &str,
    config: &ServerConfig,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
    let mut client = net::builder().redirect(net::same_origin_redirects());
    if is_loopback(url) {
        client = client.no_proxy();
    }
    // Without an end to the retries, a call to a server that has gone would wait out its time.
    let mut retries = ExponentialBackoff::default();
    (retries.max_times, retries.base_duration) = (Some(3), Duration::from_millis(250));

    let mut settings = StreamableHttpClientTransportConfig::with_uri(url)
        .custom_headers(headers(config)?)
        .max_concurrent_requests(64)
        .max_sse_event_size(MAX_MESSAGE_BYTES)
        .max_json_response_size(MAX_MESSAGE_BYTES);
    settings.retry_config = Arc::new(retries);
    Ok(StreamableHttpClientTransport::with_client(client.build().map_err(net::describe)?, settings))
}

fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    })
}

fn headers(config: &ServerConfig) -> Result<HashMap<HeaderName, HeaderValue>, String> {
    let header = |(name, value): (&String, &String)| {
        let unfit = || format!("the header `{}` is not valid in HTTP", name.escape_debug());
        let mut value = HeaderValue::from_str(value.trim()).map_err(|_| unfit())?;
        value.set_sensitive(true);
        Ok((HeaderName::try_from(name).map_err(|_| unfit())?, value))
    };
    // Configs often spell out these two, which the transport sets itself.
    let is_ours = |name: &str| ["accept", "content-type"].contains(&name.to_lowercase().as_str());
    config.headers().iter().filter(|(name, _)| !is_ours(name)).map(header).collect()
}
