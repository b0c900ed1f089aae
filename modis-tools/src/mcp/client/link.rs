//! One connection to a server, over any transport.

use std::sync::Arc;
use std::time::Duration;

use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::{Mutex, Notify};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::MAX_MESSAGE_BYTES;
use super::attempt::{Attempt, Service};
use super::child::ServerProcess;
use super::http;
use super::sse::Breakage;
use crate::mcp::ServerConfig;

/// How long a connection has to close in good order.
const CLOSE_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Link {
    peer: Peer<RoleClient>,
    service: Mutex<Service>,
    process: Option<ServerProcess>,
    breakage: Breakage,
    changed: Arc<Notify>,
    ended: CancellationToken,
    _end_on_drop: DropGuard,
}

impl Link {
    pub(super) async fn open(
        name: &str,
        config: &ServerConfig,
        limit: Duration,
    ) -> Result<Self, String> {
        let mut attempt = Attempt::new(name, config);
        let opened = timeout(limit, attempt.run()).await;
        let Attempt { changed, breakage, process, .. } = attempt;
        let Ok(service) = opened else {
            let said = process.as_ref().map(ServerProcess::last_words).unwrap_or_default();
            return Err(format!("it did not answer within {}{said}", spelled(limit)));
        };
        let (service, ended) = (service?, CancellationToken::new());
        Ok(Self {
            peer: service.peer().clone(),
            service: Mutex::new(service),
            process,
            breakage,
            changed,
            _end_on_drop: ended.clone().drop_guard(),
            ended,
        })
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
                format!("it answered with error {}: {}", error.code.0, error.message)
            }
            (ServiceError::TransportClosed | ServiceError::TransportSend(_), Some(process)) => {
                process.ending().await
            }
            (ServiceError::TransportSend(error), None) => http::explain(&*error.error),
            (ServiceError::TransportClosed, None) => {
                self.breakage.get().map_or("the connection broke off", String::as_str).to_owned()
            }
            (ServiceError::ResponseTooLarge { .. }, _) => {
                format!("its answer is larger than the limit of {MAX_MESSAGE_BYTES} bytes")
            }
            (other, _) => other.to_string(),
        }
    }
}

/// A time limit for an error. Some programs' configs count seconds, so a tiny one names the unit.
pub(super) fn spelled(limit: Duration) -> String {
    let hint = if limit < Duration::from_secs(1) { " (`timeout` is in milliseconds)" } else { "" };
    format!("{limit:?}{hint}")
}
